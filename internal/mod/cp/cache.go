package cp

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type cacheFileArgs struct {
	addressArgs
	SourceHash string `arg:"source_hash" doc:"The hash that the file must have. A cached copy that has it is not downloaded again."`
	VerifySSL  bool   `arg:"verify_ssl" default:"true" doc:"Check the certificate of an https source."`
	UseETag    bool   `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

var cacheFile = decl.Action[cacheFileArgs, value.Value]{
	Name: "cp.cache_file",
	Doc:  "Put a file in the minion's cache. Return its path there, or False if it is missing.",
	Run: func(ctx context.Context, w decl.Writer, a cacheFileArgs) (value.Value, error) {
		return cache(ctx, w.Reader(), a.Path, source.Options{SaltEnv: a.SaltEnv, Hash: a.SourceHash, InsecureTLS: !a.VerifySSL, UseETag: a.UseETag})
	},
}

func cache(ctx context.Context, h decl.Reader, address string, o source.Options) (value.Value, error) {
	path, err := source.Cache(ctx, h, address, o)
	return orElse(value.String(path), value.Bool(false), err)
}

type cacheFilesArgs struct {
	Paths []string `arg:"paths,required" doc:"The addresses, as a list or separated by commas."`
	envArg
}

var cacheFiles = decl.Action[cacheFilesArgs, []value.Value]{
	Name: "cp.cache_files",
	Doc:  "Do cp.cache_file for several files.",
	Run: func(ctx context.Context, w decl.Writer, a cacheFilesArgs) (paths []value.Value, _ error) {
		if len(a.Paths) == 1 {
			a.Paths = strings.Split(a.Paths[0], ",")
		}
		for _, address := range a.Paths {
			path, err := cache(ctx, w.Reader(), address, source.Options{SaltEnv: a.SaltEnv})
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
		return paths, nil
	},
}

type cacheDirArgs struct {
	addressArgs
	IncludeEmpty bool            `arg:"include_empty" doc:"Create empty directories too."`
	IncludePat   source.Patterns `arg:"include_pat" doc:"Cache only these: globs, or regular expressions after E@."`
	ExcludePat   source.Patterns `arg:"exclude_pat" doc:"Do not cache these."`
}

var cacheDir = decl.Action[cacheDirArgs, []string]{
	Name: "cp.cache_dir",
	Doc:  "Put a salt:// directory in the minion's cache, and return the paths there.",
	Run: func(ctx context.Context, w decl.Writer, a cacheDirArgs) (paths []string, _ error) {
		from, files, err := a.tree(ctx, w.Reader())
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			selected, err := source.Selected(file.Path, a.IncludePat, a.ExcludePat)
			switch entry := from.Sibling(file.Path); {
			case selected && !file.Dir:
				var path string
				path, err = source.Cache(ctx, w.Reader(), entry.String(), source.Options{})
				paths = append(paths, path)
			case selected && a.IncludeEmpty:
				err = w.MkdirAll(entry.CachePath(w.Reader()), 0o700)
			}
			if err != nil {
				return nil, err
			}
		}
		return paths, nil
	},
}

func (a addressArgs) tree(ctx context.Context, h decl.Reader) (source.Address, []decl.File, error) {
	from, err := source.Parse(h, a.Path, a.SaltEnv)
	if err != nil || from.Kind != source.Salt {
		return from, nil, fmt.Errorf("%s is not a salt:// address", from)
	}
	files, err := h.Roots(from.SaltEnv).List(ctx, from.Path)
	return from, files, err
}

var cacheMaster = decl.Action[envArg, []string]{
	Name: "cp.cache_master",
	Doc:  "Put a whole environment in the minion's cache.",
	Run: func(ctx context.Context, w decl.Writer, a envArg) ([]string, error) {
		return cacheDir.Run(ctx, w, cacheDirArgs{addressArgs: addressArgs{pathArg{"salt://"}, a}})
	},
}

var cacheLocalFile = decl.Action[pathArg, value.Value]{
	Name: "cp.cache_local_file",
	Doc:  "Put a file of this machine in the minion's cache, and return its path there.",
	Run: func(_ context.Context, w decl.Writer, a pathArg) (value.Value, error) {
		from, err := source.Parse(w.Reader(), a.Path, "")
		if err != nil || from.Kind != source.Local {
			return nil, fmt.Errorf("%s is not a local path", from)
		}
		path, err := from.Keep(w.Reader(), from.Path)
		return orElse(value.String(path), value.String(""), err)
	},
}

type cacheDestArgs struct {
	URL string `arg:"url,required" doc:"The address of the source."`
	envArg
}

var cacheDest = decl.Query[cacheDestArgs, string]{
	Name: "cp.cache_dest",
	Doc:  "Return where the minion's cache would keep a file.",
	Run: func(_ context.Context, h decl.Reader, a cacheDestArgs) (string, error) {
		from, err := source.Parse(h, a.URL, a.SaltEnv)
		if err != nil || from.Kind == source.Local {
			return from.Path, err
		}
		return from.CachePath(h), nil
	},
}

var isCached = decl.Query[addressArgs, string]{
	Name: "cp.is_cached",
	Doc:  "Return a file's path in the minion's cache, or an empty text.",
	Run: func(_ context.Context, h decl.Reader, a addressArgs) (string, error) {
		from, err := source.Parse(h, a.Path, a.SaltEnv)
		if err != nil || !h.Exists(from.CachePath(h)) {
			return "", err
		}
		return from.CachePath(h), nil
	},
}

var listMinion = decl.Query[envArg, []string]{
	Name: "cp.list_minion",
	Doc:  "List the cached salt:// files of an environment.",
	Run: func(_ context.Context, h decl.Reader, a envArg) (paths []string, _ error) {
		top, err := source.Parse(h, "salt://", a.SaltEnv)
		if err != nil {
			return nil, err
		}
		err = h.WalkDir(top.CachePath(h), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, path)
			}
			return err
		})
		if host.IsAbsent(err) {
			return paths, nil
		}
		return paths, err
	},
}
