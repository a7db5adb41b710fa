package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/value"
)

// backends is a choice among the file server's backends. A name after a minus is left out.
type backends struct{ wanted, unwanted []string }

// Parse implements decl.Parser.
func (b *backends) Parse(v value.Value) error {
	for _, word := range value.CommaList(v) {
		name, unwanted := strings.CutPrefix(word, "-")
		if name == "git" {
			name = "gitfs"
		}
		switch {
		case unwanted:
			b.unwanted = append(b.unwanted, name)
		case name == "roots" || name == "gitfs":
			b.wanted = append(b.wanted, name)
		default:
			return fmt.Errorf("'%s' is not supported: the backends are roots and gitfs", name)
		}
	}
	return nil
}

// among returns the chosen ones of those that are configured.
func (b *backends) among(c *config.Master) []string {
	return slices.DeleteFunc(c.Backends(), func(name string) bool {
		if len(b.wanted) > 0 {
			return !slices.Contains(b.wanted, name)
		}
		return slices.Contains(b.unwanted, name)
	})
}

// serve returns the files of some backends.
func (s *Services) serve(ctx context.Context, chosen ...string) (*files.Local, error) {
	var roots []config.Root
	var commits *gitfs.View
	if slices.Contains(chosen, "roots") {
		roots = s.Config.FileRoots
	}
	if slices.Contains(chosen, "gitfs") {
		commits = s.Files.Git.View(ctx)
	}
	return gitfs.Serve(roots, &s.Config.Minion, commits)
}

func (s *Services) envsOf(ctx context.Context, chosen ...string) ([]string, error) {
	served, err := s.serve(ctx, chosen...)
	if err != nil {
		return nil, err
	}
	defer served.Close()
	envs, err := served.Envs(ctx)
	slices.Sort(envs)
	return envs, err
}

type backendArgs struct {
	Backend backends `arg:"backend" doc:"The backends to use, or with a minus those to leave out; by default all."`
}

type fileListArgs struct {
	SaltEnv string `arg:"saltenv" default:"base" doc:"The environment."`
	backendArgs
}

type lockArgs struct {
	backendArgs
	Remote string `arg:"remote" doc:"Has no effect, because no lock outlasts its fetch."`
}

type listCacheArgs struct {
	SaltEnvs words `arg:"saltenv" doc:"The environments; by default all."`
	backendArgs
}

func (s *Services) fileserverModule() decl.Module {
	return decl.Module{Name: "fileserver", Defs: []decl.Def{
		&decl.Query[backendArgs, []string]{
			Name: "fileserver.envs", Doc: "List the environments.",
			Run: func(ctx context.Context, _ decl.Reader, a backendArgs) ([]string, error) {
				return s.envsOf(ctx, a.Backend.among(s.Config)...)
			},
		},
		s.listing("fileserver.file_list", "List an environment's files.", func(files []decl.File) value.Value {
			return paths(files, func(f decl.File) bool { return !f.Dir })
		}),
		s.listing("fileserver.dir_list", "List an environment's directories.", func(files []decl.File) value.Value {
			return paths(files, func(f decl.File) bool { return f.Dir })
		}),
		s.listing("fileserver.empty_dir_list", "List an environment's empty directories.", emptyDirs),
		s.listing("fileserver.symlink_list", "Map an environment's symbolic links to what they point to.", symlinks),
		&decl.Query[updateArgs, bool]{
			Name: "fileserver.update", Doc: "Fetch the git remotes now. Every job sees the file roots' present content even without this.", Run: s.updateFiles,
		},
		&decl.Query[listCacheArgs, *value.Map]{
			Name: "fileserver.clear_file_list_cache", Doc: "Read the file roots now, and list the environments that are up to date.", Run: s.rescan,
		},
		&decl.Query[backendArgs, value.Value]{
			Name: "fileserver.clear_cache", Doc: "Delete the history that was fetched from the git remotes. Their last good commits are still served.", Run: s.clearCache,
		},
		lockRunner("fileserver.clear_lock", "No locks were removed"),
		lockRunner("fileserver.lock", "No locks were set"),
	}}
}

func (s *Services) listing(name, doc string, show func([]decl.File) value.Value) decl.Def {
	return &decl.Query[fileListArgs, value.Value]{
		Name: name, Doc: doc,
		Run: func(ctx context.Context, _ decl.Reader, a fileListArgs) (value.Value, error) {
			served, err := s.serve(ctx, a.Backend.among(s.Config)...)
			if err != nil {
				return nil, err
			}
			defer served.Close()
			files, err := served.List(ctx, a.SaltEnv, "")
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
	if _, err := s.Files.Current(ctx); err != nil {
		return nil, err
	}
	fresh := value.NewMap()
	for _, backend := range a.Backend.among(s.Config) {
		envs, err := s.envsOf(ctx, backend)
		if err != nil {
			return nil, err
		}
		if envs = slices.DeleteFunc(envs, func(env string) bool { return !a.SaltEnvs.admit(value.String(env)) }); len(envs) > 0 {
			fresh.Set(backend, value.Strings(envs))
		}
	}
	return fresh, nil
}

// lockRunner declares one of Salt's runners for lock files, which Brine does not have.
func lockRunner(name, answer string) decl.Def {
	return &decl.Query[lockArgs, string]{
		Name: name, Doc: "Do nothing, because no lock outlasts its fetch.",
		Run: func(context.Context, decl.Reader, lockArgs) (string, error) { return answer, nil },
	}
}
