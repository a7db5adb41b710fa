package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type listArgs struct {
	BaseDirs value.Value `arg:"basedir" doc:"For dnf: the folders of .repo files; by default those of reposdir."`
	Others   *value.Map  `arg:"**" doc:"Without effect."`
}

var listRepos = decl.Query[listArgs, *value.Map]{
	Name: "pkg.list_repos", Doc: "Describe every repository: apt's by address, and dnf's by id.",
	Run: func(ctx context.Context, h decl.Reader, a listArgs) (*value.Map, error) {
		b, err := backendOf(ctx, h)
		if err != nil {
			return nil, err
		}
		return b.list(h, settings{BaseDirs: a.BaseDirs})
	},
}

type repoArgs struct {
	Repo string   `arg:"repo,required" doc:"For apt, the source as a line of sources.list, or ppa:owner/name. For dnf, the id, or copr:owner/name."`
	Rest []string `arg:"*" doc:"For dnf: basedir."`
	settings
}

func (a *repoArgs) backend(ctx context.Context, h decl.Reader) (backend, error) {
	if len(a.Rest) > 0 {
		a.BaseDirs = value.Strings(a.Rest)
	}
	return backendOf(ctx, h)
}

var getRepo = decl.Query[repoArgs, *value.Map]{
	Name: "pkg.get_repo", Doc: "Describe a repository. One that is not there gives an empty mapping.",
	Run: func(ctx context.Context, h decl.Reader, a repoArgs) (*value.Map, error) {
		b, err := a.backend(ctx, h)
		if err != nil {
			return nil, err
		}
		found, err := b.get(h, a.Repo, a.settings)
		return cmp.Or(found, value.NewMap()), err
	},
}

var modRepo = decl.Action[repoArgs, *value.Map]{
	Name: "pkg.mod_repo", Doc: "Change a repository, or create it.",
	Run: func(ctx context.Context, w decl.Writer, a repoArgs) (*value.Map, error) {
		b, err := a.backend(ctx, w.Reader())
		if err = cmp.Or(err, a.check()); err != nil {
			return nil, err
		}
		plan := func(h decl.Reader) (change, error) { return b.configure(h, a.Repo, a.settings, false) }
		c, err := plan(w.Reader())
		if err != nil {
			return nil, err
		}
		if c, err = commit(ctx, w, c, plan); err != nil {
			return nil, err
		}
		result := value.MapOf(a.Repo, c.after)
		if _, isYum := b.(yum); isYum {
			file, _ := c.after.Delete("file")
			result = value.MapOf(value.Str(file), result)
		}
		return result, b.changed(ctx, w, a.settings)
	},
}

var delRepo = decl.Action[repoArgs, string]{
	Name: "pkg.del_repo", Doc: "Remove a repository, and its file if that holds no other.",
	Run: func(ctx context.Context, w decl.Writer, a repoArgs) (string, error) {
		b, err := a.backend(ctx, w.Reader())
		if err != nil {
			return "", err
		}
		plan := func(h decl.Reader) (change, error) { return b.remove(h, a.Repo, a.settings) }
		c, err := plan(w.Reader())
		if err != nil || c.before == nil {
			return "", cmp.Or(err, fmt.Errorf("the repository %s does not exist", a.Repo))
		}
		if c, err = commit(ctx, w, c, plan); err != nil {
			return "", err
		}
		var lines []string
		for _, path := range slices.Sorted(maps.Keys(c.files)) {
			if w.Exists(path) {
				lines = append(lines, fmt.Sprintf("Repo '%s' has been removed from %s.", a.Repo, path))
			} else {
				lines = append(lines, fmt.Sprintf("File %s containing repo '%s' has been removed.", path, a.Repo))
			}
		}
		return strings.Join(lines, "\n"), b.changed(ctx, w, a.settings)
	},
}
