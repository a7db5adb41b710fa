package archive

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type fetchArgs struct {
	SaltEnv string `arg:"saltenv" doc:"The environment of a salt:// address."`
	Hash    string `arg:"source_hash" doc:"The archive's hash, which saves a download."`
	UseETag bool   `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

type listArgs struct {
	Name    string    `arg:"name,required" doc:"The archive's address."`
	Format  format    `arg:"archive_format" doc:"tar, zip or rar; by default as the name says."`
	Options cmd.Words `arg:"options" doc:"A command that decompresses the archive to its standard output."`
	Strip   int       `arg:"strip_components" doc:"Drop this many leading parts of each name."`
	Clean   bool      `arg:"clean" doc:"Remove the download from the cache afterwards."`
	Verbose bool      `arg:"verbose" doc:"Sort the names by their type."`
	fetchArgs
}

func (a listArgs) entries(ctx context.Context, h decl.Reader) (listing, error) {
	from, err := locate(ctx, h, a.Name, a.Format, source.Options{SaltEnv: a.SaltEnv, Hash: a.Hash, UseETag: a.UseETag})
	if err != nil {
		return nil, err
	}
	from.decompressor = a.Options
	entries, err := from.entries(ctx, h)
	if err == nil && a.Clean {
		err = from.Forget(h)
	}
	return entries.strip(a.Strip), err
}

var list = decl.Query[listArgs, value.Value]{
	Name:   "archive.list",
	Doc:    "List the paths in an archive.",
	Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a listArgs) (value.Value, error) {
		entries, err := a.entries(ctx, h)
		c := entries.contents()
		if a.Verbose {
			return value.Of(c), err
		}
		return value.Strings(slices.Sorted(slices.Values(slices.Concat(c.Dirs, c.Files, c.Links)))), err
	},
}

type isEncryptedArgs struct {
	Name  string `arg:"name,required" doc:"The zip file's address."`
	Clean bool   `arg:"clean" doc:"Remove the download from the cache afterwards."`
	fetchArgs
}

var isEncrypted = decl.Query[isEncryptedArgs, bool]{
	Name:   "archive.is_encrypted",
	Doc:    "Report whether a zip file needs a password.",
	Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a isEncryptedArgs) (bool, error) {
		entries, err := listArgs{Name: a.Name, Format: zipFormat, Clean: a.Clean, fetchArgs: a.fetchArgs}.entries(ctx, h)
		return entries.encrypted(), err
	},
}

type unzipArgs struct {
	cmdUnzipArgs
	ExtractPerms bool `arg:"extract_perms" default:"true" doc:"Keep the modes in the file."`
}

var unzipFunction = decl.Action[unzipArgs, []string]{
	Name: "archive.unzip",
	Doc:  "Extract a zip file. With options or runas, it uses the unzip program.",
	Run: func(ctx context.Context, w decl.Writer, a unzipArgs) (names []string, err error) {
		if a.RunAs != "" || len(a.Options) > 0 {
			a.Options = append(a.Options, program.If(len(a.Options) == 0, "-o")...)
			return cmdUnzip(ctx, w, a.cmdUnzipArgs)
		}
		f := file{a.File, zipFormat, a.Password}
		if err := vet(ctx, w.Reader(), f, options{}, a.Dest); err != nil {
			return nil, err
		}
		if err := w.MkdirAll(a.Dest, 0o777); err != nil {
			return nil, err
		}
		excluded := func(name string) bool {
			return slices.ContainsFunc(a.Excludes, func(pattern string) bool { return glob.Match(pattern, name) })
		}
		err = withStage(w, filepath.Clean(a.Dest), func(s stage) error {
			if names, err = s.unpack(ctx, f, a.ExtractPerms, excluded); err != nil {
				return err
			}
			return s.install(".", replaceAll)
		})
		return a.Trim.announce(names), err
	},
}

type zipArgs struct {
	cmdZipArgs
	Zip64 bool `arg:"zip64" doc:"Allow a large archive, as Brine always does."`
}

var zipFunction = decl.Action[zipArgs, []string]{
	Name: "archive.zip",
	Doc:  "Create a zip file. With runas, it uses the zip program.",
	Run: func(ctx context.Context, w decl.Writer, a zipArgs) (names []string, err error) {
		if a.RunAs != "" {
			return cmdZip(ctx, w, a.cmdZipArgs)
		}
		h := w.Writer.Reader
		for _, name := range expand(h, a.Dir, a.Sources) {
			if filepath.IsAbs(name) == (a.Dir != "") {
				return nil, errors.New("sources must be relative if cwd is given, and absolute otherwise")
			}
			err := h.WalkDir(filepath.Join(a.Dir, name), func(path string, found fs.DirEntry, err error) error {
				if relative, _ := filepath.Rel(cmp.Or(a.Dir, "/"), path); err == nil && relative != "." && path != filepath.Clean(a.File) {
					names = append(names, marked(relative, found.IsDir()))
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		packed, pipe := io.Pipe()
		defer packed.Close()
		go func() { pipe.CloseWithError(writeZip(h, pipe, cmp.Or(a.Dir, "/"), names)) }()
		return names, w.WriteFile(a.File, packed, host.Attributes{})
	},
}

func writeZip(h host.Reader, out io.Writer, dir string, names []string) error {
	packer := zip.NewWriter(out)
	for _, name := range names {
		if err := addToZip(h, packer, filepath.Join(dir, name), name); err != nil {
			return err
		}
	}
	return packer.Close()
}

// addToZip follows a link to a file, as zip does, and stores any other link.
func addToZip(h host.Reader, packer *zip.Writer, path, name string) error {
	info, err := h.Stat(path)
	if err != nil || !info.IsRegular() {
		info, err = h.Lstat(path)
	}
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.Modified}
	header.SetMode(info.Type | fs.FileMode(info.Perm).Perm())
	out, err := packer.CreateHeader(header)
	switch {
	case err != nil || info.IsDir():
		return err
	case info.IsSymlink():
		target, err := h.Readlink(path)
		_, written := io.WriteString(out, target)
		return cmp.Or(err, written)
	case !info.IsRegular():
		return fmt.Errorf("%s is a special file, which a zip file cannot hold", path)
	}
	content, err := h.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(out, content)
	return err
}
