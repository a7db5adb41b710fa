package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/extpillar"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// CompilePillar compiles one minion's pillar. It sets the id grain, which a minion cannot choose for itself.
func (r *Roster) CompilePillar(ctx context.Context, id string, grains *value.Map, request decl.PillarRequest) (*value.Map, error) {
	compiled, _, err := r.CompilePillarFrom(ctx, nil, nil, id, grains, request)
	return compiled, err
}

// CompilePillarFrom is CompilePillar from a snapshot of the pillar roots, unless that is nil. It records what it read in reads.
// The secrets are only those that this compile decrypted and that the pillar shows, so the minion may be told them.
func (r *Roster) CompilePillarFrom(
	ctx context.Context, snapshot decl.Files, reads *decl.ReadSet, id string, grains *value.Map, request decl.PillarRequest,
) (compiled *value.Map, secrets []string, err error) {
	err = r.withRoots(ctx, id, grains, func(roots decl.Files) (err error) {
		env, release := r.envFor(ctx, id, grains, cmp.Or(snapshot, roots))
		defer release()
		env.Reads = reads
		compiled, err = r.compile(ctx, env, request)
		secrets = render.Secrets(env).In(compiled)
		return err
	})
	return compiled, secrets, err
}

func (r *Roster) compile(ctx context.Context, env *decl.Env, request decl.PillarRequest) (*value.Map, error) {
	return pillar.Compile(ctx, env, request, pillar.Options{SafeErrors: r.config.PillarSafeRenderError, External: &r.External})
}

// MasterTops returns the states that master_tops gives a minion, or nil if that is not set.
func (r *Roster) MasterTops(ctx context.Context, id string) (*value.Map, error) {
	if r.config.MasterTops.Len() == 0 {
		return nil, nil
	}
	if err := r.compiles.acquire(ctx, id); err != nil {
		return nil, err
	}
	defer r.compiles.release(id)
	tops, err := extpillar.Tops(ctx, &r.config.Minion, id)
	if err != nil && r.config.PillarSafeRenderError {
		r.log.Error(err.Error(), "minion", id)
		return nil, errors.New("master_tops failed. Please see master log for details.")
	}
	return tops, err
}

// PillarTop returns the pillar's top file as it renders for one minion.
func (r *Roster) PillarTop(ctx context.Context, id string, grains *value.Map) (rendered *value.Map, err error) {
	err = r.withRoots(ctx, id, grains, func(roots decl.Files) (err error) {
		env, release := r.envFor(ctx, id, grains, roots)
		defer release()
		rendered, err = top.NewTree(env).PillarTop(ctx, r.config.PillarEnv)
		return err
	})
	return rendered, err
}

// withRoots sets the id grain, and lends one of the minion's compile slots and the pillar roots as they are now.
func (r *Roster) withRoots(ctx context.Context, id string, grains *value.Map, use func(decl.Files) error) error {
	if err := r.compiles.acquire(ctx, id); err != nil {
		return err
	}
	defer r.compiles.release(id)
	roots, err := gitfs.Serve(r.config.PillarRoots, &r.config.Minion, r.Git.View(ctx))
	if err != nil {
		return err
	}
	defer roots.Close()
	roots.Escapes = &r.escapes
	grains.Set("id", value.String(id))
	return use(roots)
}

func (r *Roster) envFor(ctx context.Context, id string, grains *value.Map, roots decl.Files) (_ *decl.Env, release func()) {
	as := r.config.Minion
	as.ID, as.FileClient, as.Opts = id, "remote", as.Opts.Clone()
	as.Opts.Update(value.MapOf("id", id, "grains", grains))
	env := decl.NewEnv(decl.Services{
		Config: &as, Registry: r.registry, Node: subject{grains}, Files: roots, Log: r.log.With("minion", id),
		Runners: fromPillar{r, id}, Mine: r.mineInPillar(id, grains),
	})
	r.templates.LendTo(env)
	return env, r.Python.Attach(ctx, env, python.Modules)
}

// maxNesting bounds pillars that call a runner which compiles a pillar, and so on.
const maxNesting = 3

type nestingKey struct{}

// fromPillar calls runners for one pillar's templates.
type fromPillar struct {
	*Roster
	minion string
}

// Call gives up the compile's slot meanwhile: the runner may compile a pillar, or wait for a minion that needs one.
func (p fromPillar) Call(ctx context.Context, function string, args value.Args) (decl.Result, error) {
	depth, _ := ctx.Value(nestingKey{}).(int)
	if depth >= maxNesting {
		return decl.Result{}, fmt.Errorf("pillars and runners have called each other more than %d deep", maxNesting)
	}
	p.compiles.release(p.minion)
	defer func() { _ = p.compiles.acquire(context.WithoutCancel(ctx), p.minion) }() // only a cancelled context fails
	return p.Runners.Call(context.WithValue(ctx, nestingKey{}, depth+1), function, args)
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
