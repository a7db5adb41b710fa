package state

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/converge"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

type pushArgs struct {
	Revision int      `arg:"revision" doc:"The revision that this run is for."`
	Diff     bool     `arg:"diff" default:"true" doc:"Run the SLS files that hold a changed state."`
	SLS      []string `arg:"sls" doc:"SLS files to run in any case."`
	All      bool     `arg:"all" doc:"Run every state, changed or not."`
	Scope    string   `arg:"scope" default:"affected" doc:"With highstate, run everything once anything is to run."`
	Hold     []string `arg:"hold" doc:"Globs for the SLS files that must not run."`
	Canary   bool     `arg:"canary" default:"true" doc:"Run whatever changed. Otherwise, run only if all of it is proven."`
	Proven   []string `arg:"proven" doc:"The SLS files that have succeeded on a canary."`
	Test     bool     `arg:"test" doc:"Only report what would change, with the pillar's secrets hidden."`
	Queue    bool     `arg:"queue" doc:"Wait for other state runs to end, instead of failing."`
}

var push = decl.Action[pushArgs, decl.Result]{
	Name: "state.auto_apply", Doc: "Apply what differs in the highstate from how it last succeeded. A master sends this.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a pushArgs) (decl.Result, error) {
		common := commonArgs{assigned: a.Diff}
		if a.Test {
			common.Test = decl.Some(true)
		}
		var pillars *value.Map
		result, err := common.within(ctx, w.Env, func(s *session) (_ decl.Result, err error) {
			s.syncs = !a.Test // a plan may be of files that nobody has saved
			if pillars, err = a.pillarsToMask(ctx, s); err != nil {
				return decl.Result{}, err
			}
			return a.run(ctx, s, pillars)
		})
		if faults, ok := result.Value.(*value.List); ok {
			result.Value = converge.Secrets(w.Env, pillars).HideValue(faults)
		}
		return result, err
	},
}

// pillarsToMask adds the saved pillar for a plan, whose diffs also show what a checkout would remove.
func (a pushArgs) pillarsToMask(ctx context.Context, s *session) (*value.Map, error) {
	pillar, err := s.env.Pillar(ctx)
	if err != nil || !a.Test {
		return value.CopyQuietly(pillar), err
	}
	saved, err := s.env.Node.Pillar(ctx)
	return value.MapOf("proposed", value.CopyQuietly(pillar), "saved", saved), err
}

func (a pushArgs) run(ctx context.Context, s *session, pillars *value.Map) (decl.Result, error) {
	g, named, err := a.compile(ctx, s)
	if err != nil {
		if hidden := s.tracked.Hide(err.Error()); hidden != err.Error() { // it may quote a rendered line
			err = &refusal{compileFailed, []string{hidden}}
		}
		return decl.Result{}, err
	}
	p := converge.Push{
		Diff: a.Diff, SLS: named, All: a.All, Everything: a.Scope == "highstate", Hold: a.Hold, Canary: a.Canary, Proven: a.Proven, Plan: a.Test,
	}
	disabled, err := apply.Disabled(ctx, s.env)
	if err != nil {
		return decl.Result{}, err
	}
	// The operator of this minion has asked that nothing be applied.
	if slices.Contains(disabled, "highstate") || s.run.Dry && !a.Test {
		p.Hold = []string{"*"}
	}
	results, err := s.tracked.Push(ctx, s.env, g, s.run, p)
	if a.Test {
		converge.Mask(results, converge.Secrets(s.env, pillars))
	} else if len(results) > 0 {
		// So that pillar.get, the schedule and pillar targets agree with what was applied.
		if err := s.env.Node.Refresh(ctx, decl.RefreshPillar); err != nil {
			s.env.Log.Warn("cannot refresh the pillar after an auto-apply", "error", err)
		}
	}
	if results.Failed() {
		return decl.Result{Value: results.Value(), Retcode: statesFailed}, err
	}
	return decl.Result{Value: results.Value()}, err
}

// compile loads the whole highstate also for a few SLS files, so that the others' extend
// and requisites count. It also returns those few, with all that they include.
func (a pushArgs) compile(ctx context.Context, s *session) (_ *compile.Graph, named []string, _ error) {
	refs, err := s.syncedMatches(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	var more []top.Ref
	for _, name := range a.SLS {
		ref := top.Ref{SaltEnv: s.env.SaltEnv, SLS: name}
		if i := slices.IndexFunc(refs, func(assigned top.Ref) bool { return assigned.SLS == name }); i >= 0 {
			ref = refs[i]
		}
		more = append(more, ref)
	}
	alone, err := compile.Load(ctx, s.env.Fork(), more)
	if err != nil {
		return nil, nil, err
	}
	for _, block := range alone.Data.All() {
		if block, ok := block.(*value.Map); ok && !slices.Contains(named, block.Text("__sls__")) {
			named = append(named, block.Text("__sls__"))
		}
	}
	high, err := compile.Load(ctx, s.env, append(refs, more...))
	if err != nil {
		return nil, nil, err
	}
	g, err := s.graph(high)
	return g, named, err
}
