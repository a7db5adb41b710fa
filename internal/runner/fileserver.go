package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// backends is a choice of the file server's backends, which must come down to the only one.
type backends struct{}

// Parse implements decl.Parser.
func (*backends) Parse(v value.Value) error {
	var names words
	err := names.Parse(v)
	for _, name := range names {
		if name == "-roots" || name != "roots" && !strings.HasPrefix(name, "-") {
			return fmt.Errorf("'%s' is not supported: the only backend is roots", name)
		}
	}
	return err
}

type backendArgs struct {
	Backend backends `arg:"backend" doc:"The backends to use, of which there is only roots."`
}

type fileListArgs struct {
	SaltEnv string `arg:"saltenv" default:"base" doc:"The environment."`
	backendArgs
}

type lockArgs struct {
	backendArgs
	Remote string `arg:"remote" doc:"Has no effect, because roots has no remotes."`
}

type listCacheArgs struct {
	SaltEnvs words `arg:"saltenv" doc:"The environments; by default all."`
	backendArgs
}

func (s *Services) fileserverModule() decl.Module {
	return decl.Module{Name: "fileserver", Defs: []decl.Def{
		&decl.Query[backendArgs, []string]{
			Name: "fileserver.envs", Doc: "List the environments.",
			Run: func(ctx context.Context, h decl.Reader, _ backendArgs) ([]string, error) { return h.Files.Envs(ctx) },
		},
		listing("fileserver.file_list", "List an environment's files.", func(files []decl.File) value.Value {
			return paths(files, func(f decl.File) bool { return !f.Dir })
		}),
		listing("fileserver.dir_list", "List an environment's directories.", func(files []decl.File) value.Value {
			return paths(files, func(f decl.File) bool { return f.Dir })
		}),
		listing("fileserver.empty_dir_list", "List an environment's empty directories.", emptyDirs),
		listing("fileserver.symlink_list", "Map an environment's symbolic links to what they point to.", symlinks),
		&decl.Query[backendArgs, bool]{
			Name: "fileserver.update", Doc: "Read the file roots now. Every job sees their present content even without this.",
			Run: func(ctx context.Context, _ decl.Reader, _ backendArgs) (bool, error) {
				_, err := s.Files.Current(ctx)
				return true, err
			},
		},
		&decl.Query[listCacheArgs, *value.Map]{
			Name: "fileserver.clear_file_list_cache", Doc: "Read the file roots now, and list the environments that are up to date.", Run: s.rescan,
		},
		nothingToDo[backendArgs]("fileserver.clear_cache", "No cache was cleared"),
		nothingToDo[lockArgs]("fileserver.clear_lock", "No locks were removed"),
		nothingToDo[lockArgs]("fileserver.lock", "No locks were set"),
	}}
}

func listing(name, doc string, show func([]decl.File) value.Value) decl.Def {
	return &decl.Query[fileListArgs, value.Value]{
		Name: name, Doc: doc,
		Run: func(ctx context.Context, h decl.Reader, a fileListArgs) (value.Value, error) {
			files, err := h.Files.List(ctx, a.SaltEnv, "")
			if errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
			return show(files), err
		},
	}
}

func paths(files []decl.File, wanted func(decl.File) bool) value.Value {
	listed := value.ListOf()
	for _, f := range files {
		if wanted(f) {
			listed.Append(value.String(f.Path))
		}
	}
	return listed
}

func emptyDirs(files []decl.File) value.Value {
	parents := map[string]bool{}
	for _, f := range files {
		parents[path.Dir(f.Path)] = true
	}
	return paths(files, func(f decl.File) bool { return f.Dir && !parents[f.Path] })
}

func symlinks(files []decl.File) value.Value {
	links := value.NewMap()
	for _, f := range files {
		if f.Link != "" {
			links.Set(f.Path, value.String(f.Link))
		}
	}
	return links
}

func (s *Services) rescan(ctx context.Context, _ decl.Reader, a listCacheArgs) (*value.Map, error) {
	snapshot, err := s.Files.Current(ctx)
	if err != nil {
		return nil, err
	}
	envs := slices.DeleteFunc(slices.Clone(snapshot.Envs()), func(env string) bool { return !a.SaltEnvs.admit(value.String(env)) })
	if len(envs) == 0 {
		return value.NewMap(), nil
	}
	return value.MapOf("roots", envs), nil
}

// nothingToDo declares a runner that Salt, too, applies only to remote backends.
func nothingToDo[A any](name, answer string) decl.Def {
	return &decl.Query[A, string]{
		Name: name, Doc: "Do nothing, because roots has no cache and no locks.",
		Run: func(context.Context, decl.Reader, A) (string, error) { return answer, nil },
	}
}
