package extpillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// gitTree is the commit that one remote gives one minion.
type gitTree struct {
	pillarenv string
	files     decl.Roots
}

// git compiles each remote's top file in turn. It fetches nothing: the commits are among
// the pillar roots, and so a run sees one snapshot of both, and its reads of them are recorded.
func git(ctx context.Context, q pillar.Query) (*value.Map, error) {
	remotes, err := q.Env.Config.GitPillarRemotes(q.Settings)
	if err != nil {
		return nil, err
	}
	var trees []gitTree
	for _, remote := range remotes {
		pillarenv, ref := gitEnv(remote, q.Request)
		if q.Request.PillarEnv != "" && q.Request.PillarEnv != pillarenv {
			continue
		}
		tree := gitTree{pillarenv, q.Env.Roots(files.GitPillarEnv(remote, ref))}
		if remote.Branch == config.AnyBranch && remote.Fallback != "" {
			if listed, err := tree.files.List(ctx, ""); err != nil {
				return nil, err
			} else if len(listed) == 0 {
				tree.files = q.Env.Roots(files.GitPillarEnv(remote, remote.Fallback))
			}
		}
		trees = append(trees, tree)
	}
	merged := value.NewMap()
	for i, tree := range trees {
		layers := overlay{tree.pillarenv, []decl.Roots{tree.files}}
		for j, other := range trees {
			if q.Env.Config.GitPillarIncludes && j != i && other.pillarenv == tree.pillarenv {
				layers.roots = append(layers.roots, other.files)
			}
		}
		q.Merge(merged, q.CompileTree(ctx, layers, tree.pillarenv))
	}
	return merged, nil
}

// gitEnv returns the pillar environment that a remote serves for a request, and the ref that it serves it from.
func gitEnv(r *config.GitRemote, request decl.PillarRequest) (pillarenv, ref string) {
	if ref = r.Branch; ref == config.AnyBranch {
		if ref = cmp.Or(request.PillarEnv, request.SaltEnv, "base"); ref == "base" {
			ref = r.Base
		}
	}
	if pillarenv = ref; ref == r.Base && (r.Branch != config.AnyBranch || request.PillarEnv != ref) {
		pillarenv = "base"
	}
	if r.Branch == config.AnyBranch {
		ref = cmp.Or(r.AllSaltEnvs, ref)
	}
	return cmp.Or(r.Env, pillarenv), ref
}

// overlay is one environment made of many trees. The first that has a path wins.
type overlay struct {
	pillarenv string
	roots     []decl.Roots
}

func first[T any](ctx context.Context, o overlay, saltenv, path string, get func(decl.Roots, context.Context, string) (T, error)) (none T, _ error) {
	if saltenv == o.pillarenv {
		for _, roots := range o.roots {
			if found, err := get(roots, ctx, path); !errors.Is(err, fs.ErrNotExist) {
				return found, err
			}
		}
	}
	return none, fmt.Errorf("%s is not in the git pillar's environment '%s': %w", path, saltenv, fs.ErrNotExist)
}

func (o overlay) Envs(context.Context) ([]string, error) { return []string{o.pillarenv}, nil }

func (o overlay) Stat(ctx context.Context, saltenv, path string) (decl.File, error) {
	return first(ctx, o, saltenv, path, decl.Roots.Stat)
}

func (o overlay) Open(ctx context.Context, saltenv, path string) (io.ReadCloser, error) {
	return first(ctx, o, saltenv, path, decl.Roots.Open)
}

func (o overlay) Hash(ctx context.Context, saltenv, path string) (string, error) {
	return first(ctx, o, saltenv, path, decl.Roots.Hash)
}

func (o overlay) Locate(ctx context.Context, saltenv, path string) (string, error) {
	return first(ctx, o, saltenv, path, decl.Roots.Locate)
}

func (o overlay) List(ctx context.Context, saltenv, dir string) (all []decl.File, _ error) {
	if saltenv != o.pillarenv {
		return nil, nil
	}
	for _, roots := range o.roots {
		listed, err := roots.List(ctx, dir)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	slices.SortStableFunc(all, func(a, b decl.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b decl.File) bool { return a.Path == b.Path }), nil
}
