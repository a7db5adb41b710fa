package roster

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// CompilePillar compiles one minion's pillar. It sets the id grain, which a minion cannot choose for itself.
func (r *Roster) CompilePillar(ctx context.Context, id string, grains *value.Map, request decl.PillarRequest) (*value.Map, error) {
	if err := r.compiles.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.compiles.Release(1)
	roots, err := files.NewLocal(r.config.PillarRoots, &r.config.Minion)
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	grains.Set("id", value.String(id))
	as := r.config.Minion
	as.ID, as.FileClient, as.Opts = id, "remote", as.Opts.Clone()
	as.Opts.Update(value.MapOf("id", id, "grains", grains))
	env := decl.NewEnv(decl.Services{
		Config: &as, Registry: r.registry, Node: subject{grains}, Files: roots, Log: r.log.With("minion", id),
	})
	return pillar.Compile(ctx, env, request, r.config.PillarSafeRenderError)
}

// subject is the minion whose pillar is being compiled, as that pillar's templates see it.
type subject struct{ grains *value.Map }

var errInPillar = errors.New("this cannot be done while the pillar is being compiled")

func (s subject) Grains(context.Context) (*value.Map, error)    { return s.grains, nil }
func (subject) Pillar(context.Context) (*value.Map, error)      { return value.NewMap(), nil }
func (subject) Refresh(context.Context, decl.Refreshable) error { return errInPillar }

func (subject) CompilePillar(context.Context, decl.PillarRequest) (*value.Map, error) {
	return nil, errInPillar
}
