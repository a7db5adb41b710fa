package orch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type loader func(context.Context, *decl.Env) (*compile.High, error)

func (a orchestrateArgs) load(ctx context.Context, env *decl.Env) (*compile.High, error) {
	var refs []top.Ref
	for _, name := range commaList(a.Mods) {
		refs = append(refs, top.Ref{SaltEnv: env.SaltEnv, SLS: name})
	}
	if len(refs) == 0 {
		return nil, errors.New("name the SLS files to run")
	}
	return compile.Load(ctx, env, refs)
}

func (o options) pillarRequest(ctx context.Context, env *decl.Env) (decl.PillarRequest, error) {
	override, err := o.Pillar.Open(ctx, env, o.PillarEnc)
	return decl.PillarRequest{PillarEnv: o.PillarEnv, Override: override}, err
}

func render(ctx context.Context, env *decl.Env, o options, load loader) (*compile.High, error) {
	request, err := o.pillarRequest(ctx, env)
	if err != nil {
		return nil, err
	}
	own, err := env.Node.CompilePillar(ctx, request)
	if err != nil {
		return nil, err
	}
	if faults := pillar.Errors(own); len(faults) > 0 {
		return nil, fmt.Errorf("Pillar failed to render with the following messages:\n%s", strings.Join(faults, "\n"))
	}
	env.SetPillar(own)
	return load(ctx, env)
}

func (o options) graph(env *decl.Env, high *compile.High) (*compile.Graph, error) {
	if listed := o.Exclude; listed != nil {
		if text, ok := listed.(value.String); ok {
			listed = value.Strings(value.CommaList(text))
		}
		exclusions, err := compile.ParseExclusions(listed)
		if err != nil {
			return nil, err
		}
		high.Exclude(exclusions...)
	}
	return high.Graph(env.Config.DisabledRequisites)
}

// plan renders the orchestration and stores it, or else takes it up as it was stored.
func (r *run) plan(ctx context.Context, env *decl.Env, o options, load loader) (*compile.Graph, error) {
	label := "plan/" + string(r.jid)
	var sealed []byte
	err := sqldb.Outlast(ctx, func() (err error) {
		sealed, err = r.Ledger.Plan(r.jid)
		return err
	})
	if err != nil {
		return nil, err
	}
	if sealed != nil {
		packed, err1 := r.Sealer.Open(label, sealed)
		stored, err2 := wire.UnpackMap(packed, wire.MaxUnpacked)
		if err := errors.Join(err1, err2); err != nil {
			return nil, fmt.Errorf("the orchestration cannot resume, because its stored plan cannot be read: %w", err)
		}
		env.SetPillar(stored.Map("pillar"))
		r.keepSecrets(stored)
		high, err := compile.LoadData(env, stored.Map("high"))
		if err != nil {
			return nil, err
		}
		return o.graph(env, high)
	}
	high, err := render(ctx, env, o, load)
	if err != nil {
		return nil, err
	}
	own, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	stored := value.MapOf("high", high.Data, "pillar", own)
	stored.Set("secrets", value.Strings(r.Config.Secrets.In(stored)))
	r.keepSecrets(stored)
	packed, err := wire.Pack(stored)
	if err != nil {
		return nil, err
	}
	graph, err := o.graph(env, high)
	if err != nil {
		return nil, err
	}
	return graph, r.Persist(ctx, "cannot store an orchestration", func() error { return r.Ledger.PutPlan(ctx, r.jid, r.Sealer.Seal(label, packed)) })
}

// keepSecrets takes the secrets from the plan, because a master that resumes it may not have decrypted them.
func (r *run) keepSecrets(plan *value.Map) {
	r.secrets.AddValue(plan.Get("secrets"))
	r.Config.Secrets.AddValue(plan.Get("secrets"))
}
