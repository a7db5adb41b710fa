package cp

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// destination returns the path for a file called name: dest, or a path in it if it is a directory.
func destination(h host.Reader, dest, name string) string {
	if info, err := h.Stat(dest); strings.HasSuffix(dest, "/") || err == nil && info.IsDir() {
		return filepath.Join(dest, path.Base(name))
	}
	return dest
}

// store replaces the file that dest leads to. It gives False if the directory is missing and may not be created.
func store(w decl.Writer, dest string, makeDirs bool, content io.Reader, attrs host.Attributes) (value.Value, error) {
	if dir := filepath.Dir(dest); !makeDirs && !w.Exists(dir) {
		return value.Bool(false), nil
	} else if err := w.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return value.String(dest), w.WriteFile(w.Followed(dest), content, attrs)
}

// deliver copies a source to dest, or to the cache if dest is "".
func deliver(ctx context.Context, w decl.Writer, address, dest string, makeDirs bool, o source.Options) (value.Value, error) {
	if dest == "" {
		return cache(ctx, w.Reader(), address, o)
	}
	from, err := source.Parse(w.Reader(), address, o.SaltEnv)
	if err != nil {
		return nil, err
	}
	content, err := source.Open(ctx, w.Reader(), address, o)
	if err != nil && from.Kind != source.HTTP {
		return orElse(nil, value.String(""), err)
	} else if err != nil {
		return nil, err
	}
	defer content.Close()
	return store(w, destination(w.Writer.Reader, dest, from.Path), makeDirs, content, host.Attributes{})
}

type routeArgs struct {
	pathArg
	Dest string `arg:"dest,required" doc:"Where it goes on this machine."`
	envArg
}

type transferArgs struct {
	Template  string      `arg:"template" doc:"The engine that renders path and dest themselves."`
	Gzip      value.Value `arg:"gzip" doc:"Has no effect: the transport decides on compression."`
	Variables *value.Map  `arg:"**" doc:"Variables for that rendering."`
}

func (a transferArgs) renderNames(ctx context.Context, env *decl.Env, route *routeArgs) (err error) {
	for _, name := range []*string{&route.Path, &route.Dest} {
		if a.Template != "" && err == nil {
			*name, err = render.Text(ctx, env, a.Template, render.Source{SaltEnv: route.SaltEnv, Text: *name}, a.Variables)
		}
	}
	return err
}

type getFileArgs struct {
	routeArgs
	MakeDirs bool `arg:"makedirs" doc:"Create missing parent directories."`
	transferArgs
}

var getFile = decl.Action[getFileArgs, value.Value]{
	Name: "cp.get_file",
	Doc:  "Copy a file to this machine. Return its path, or an empty text if the source is missing.",
	Run: func(ctx context.Context, w decl.Writer, a getFileArgs) (value.Value, error) {
		if err := a.renderNames(ctx, w.Env, &a.routeArgs); err != nil {
			return nil, err
		}
		return deliver(ctx, w, a.Path, a.Dest, a.MakeDirs, source.Options{SaltEnv: a.SaltEnv})
	},
}

type getDirArgs struct {
	routeArgs
	transferArgs
}

var getDir = decl.Action[getDirArgs, []value.Value]{
	Name: "cp.get_dir",
	Doc:  "Copy a salt:// directory into dest, and return the paths of its files.",
	Run: func(ctx context.Context, w decl.Writer, a getDirArgs) (copied []value.Value, _ error) {
		if err := a.renderNames(ctx, w.Env, &a.routeArgs); err != nil {
			return nil, err
		}
		from, files, err := addressArgs{a.pathArg, a.envArg}.tree(ctx, w.Reader())
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			dest := filepath.Join(a.Dest, strings.TrimPrefix(file.Path, path.Dir(from.Path)+"/"))
			if file.Dir {
				err = w.MkdirAll(dest, 0o777)
			} else {
				_, err = deliver(ctx, w, from.Sibling(file.Path).String(), dest, true, source.Options{})
				copied = append(copied, value.String(dest))
			}
			if err != nil {
				return nil, err
			}
		}
		return copied, nil
	},
}

type getURLArgs struct {
	pathArg
	Dest decl.Opt[string] `arg:"dest" doc:"Where it goes; by default the cache. With None, the content is returned."`
	envArg
	MakeDirs   bool   `arg:"makedirs" doc:"Create missing parent directories."`
	SourceHash string `arg:"source_hash" doc:"The hash that the file must have."`
}

var getURL = decl.Action[getURLArgs, value.Value]{
	Name: "cp.get_url",
	Doc:  "Download a file, and return its path.",
	Run: func(ctx context.Context, w decl.Writer, a getURLArgs) (value.Value, error) {
		o := source.Options{SaltEnv: a.SaltEnv, Hash: a.SourceHash}
		if a.Dest.Given && !a.Dest.Set {
			return readText(ctx, w.Reader(), a.Path, o)
		}
		return deliver(ctx, w, a.Path, a.Dest.Value, a.MakeDirs, o)
	},
}

func readText(ctx context.Context, h decl.Reader, address string, o source.Options) (value.Value, error) {
	text, err := source.Read(ctx, h, address, o)
	return orElse(value.String(text), value.Bool(false), err)
}

var getFileStr = decl.Query[addressArgs, value.Value]{
	Name: "cp.get_file_str",
	Doc:  "Return the content of a file, or False if it is missing.",
	Run: func(ctx context.Context, h decl.Reader, a addressArgs) (value.Value, error) {
		return readText(ctx, h, a.Path, source.Options{SaltEnv: a.SaltEnv})
	},
}

type getTemplateArgs struct {
	pathArg
	Dest     string `arg:"dest,required" doc:"Where it goes on this machine; if empty, the cache."`
	Template string `arg:"template" default:"jinja" doc:"The engine."`
	envArg
	MakeDirs  bool       `arg:"makedirs" doc:"Create missing parent directories."`
	Variables *value.Map `arg:"**" doc:"Variables for the template, also as a mapping called context."`
}

var getTemplate = decl.Action[getTemplateArgs, value.Value]{
	Name: "cp.get_template",
	Doc:  "Render a template into a private file. Return its path, or an empty text if the source is missing.",
	Run: func(ctx context.Context, w decl.Writer, a getTemplateArgs) (value.Value, error) {
		from, err := source.Parse(w.Reader(), a.Path, a.SaltEnv)
		if err != nil {
			return nil, err
		}
		template, err := source.Read(ctx, w.Reader(), a.Path, source.Options{SaltEnv: a.SaltEnv})
		if err != nil {
			return orElse(nil, value.String(""), err)
		}
		a.Variables.Update(a.Variables.Map("context").Clone())
		text, err := render.Text(ctx, w.Env, a.Template, render.Source{SaltEnv: from.SaltEnv, Path: from.Path, Text: string(template)}, a.Variables)
		if err != nil {
			return nil, err
		}
		if a.Dest == "" {
			cache, name := w.Cache(w.Config.CacheDir), path.Join("extrn_files", path.Clean("/"+from.SaltEnv), path.Clean("/"+from.Path))
			return value.String(cache.Path(name)), cache.Put(name, strings.NewReader(text))
		}
		dest := destination(w.Writer.Reader, a.Dest, from.Path)
		return store(w, dest, a.MakeDirs, strings.NewReader(text), host.Attributes{Perm: new(host.Perm(0o600))})
	},
}
