package saltutil

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

type syncArgs struct {
	SaltEnvs []string `arg:"saltenv" doc:"The environments to look in, as a list or with commas; by default those that the top file gives the minion, or base."`
	Refresh  bool     `arg:"refresh" default:"true" doc:"Refresh the grains afterwards, and for all, grains and pillar the pillar too."`
	Filter
	CleanCache bool `arg:"clean_pillar_cache" default:"false" doc:"Has no effect, because Brine always compiles afresh."`
}

type syncStateArgs struct {
	Name string `arg:"name" doc:"Any text."`
	syncArgs
}

// syncer is one of Salt's sync functions.
type syncer struct {
	name  string
	kinds []string
}

func syncDefs() []decl.Def {
	kinds := python.SaltKinds()
	defs := slices.Concat(syncer{"all", kinds}.defs(), syncer{"outputters", []string{"output"}}.defs())
	for _, kind := range kinds {
		defs = append(defs, syncer{kind, []string{kind}}.defs()...)
	}
	return defs
}

func (s syncer) defs() []decl.Def {
	const doc = "Copy the tree's Python extensions to the minion, and list those that changed."
	name := "saltutil.sync_" + s.name
	return []decl.Def{
		&decl.Action[syncArgs, value.Value]{Name: name, Doc: doc, Traits: decl.Traits{Place: decl.InDaemon}, Run: s.run},
		&decl.State[syncStateArgs]{Name: name, Doc: doc, Always: true, Plan: s.plan},
	}
}

func (s syncer) run(ctx context.Context, w decl.Writer, a syncArgs) (value.Value, error) {
	synced, err := s.sync(ctx, w, a)
	if len(s.kinds) == 1 {
		return synced.Get(s.kinds[0]), err
	}
	return synced, err
}

func (s syncer) plan(_ context.Context, _ decl.Reader, a syncStateArgs) (decl.Plan, error) {
	return decl.Steps(decl.Step{
		Would: "saltutil.sync_" + s.name + " would have been run", Did: "No updates to sync",
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			synced, err := s.sync(ctx, w, a.syncArgs)
			report.Changes = value.NewMap()
			for kind, written := range synced.Fields() {
				switch {
				case !value.Truthy(written):
				case len(s.kinds) == 1:
					report.Changes.Set(s.name, written)
					report.Comment = "Updated " + s.name + "."
				default:
					report.Changes.Set(kind, written)
					report.Comment = "Sync performed"
				}
			}
			return err
		},
	}), nil
}

func (s syncer) sync(ctx context.Context, w decl.Writer, a syncArgs) (*value.Map, error) {
	kinds := s.kinds
	if len(kinds) > 1 && !w.Config.Masterless() {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return kind == "pillar" })
	}
	if len(a.SaltEnvs) == 0 {
		a.SaltEnvs = assignedSaltEnvs(ctx, w.Env)
	}
	synced, err := Sync(ctx, w.Env, kinds, a.SaltEnvs, a.Filter)
	if err == nil && a.Refresh {
		err = reloadGrains(ctx, w, slices.Contains(kinds, "grains") || slices.Contains(kinds, "pillar") || slices.Contains(kinds, "beacons"))
	}
	return synced, err
}

// assignedSaltEnvs bears with a top file that does not render, because it may need what is about to be synced.
func assignedSaltEnvs(ctx context.Context, env *decl.Env) []string {
	refs, err := top.NewTree(env).States(ctx, env.Config.StateTop, env.Config.SaltEnv)
	if err != nil {
		env.Log.Warn("the top file does not render, so only the default environment is synced", "error", err)
	}
	if err != nil || len(refs) == 0 {
		return []string{env.SaltEnv}
	}
	return SaltEnvsOf(refs)
}
