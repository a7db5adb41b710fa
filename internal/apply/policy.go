package apply

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// DisabledGrain lists the SLS names and state functions that state.disable has turned off.
const DisabledGrain = "state_runs_disabled"

const conditionsSetting = "global_state_conditions"

// A policy is what the minion forbids, whatever the tree says.
type policy struct {
	disabled []string
	unmet    map[string]bool // the modules, or "*", whose global conditions do not hold
}

// Disabled returns what DisabledGrain lists.
func Disabled(ctx context.Context, env *decl.Env) ([]string, error) {
	grains, err := env.Grains(ctx)
	return value.Texts(grains.Get(DisabledGrain)), err
}

func loadPolicy(ctx context.Context, env *decl.Env) (p policy, err error) {
	if p.disabled, err = Disabled(ctx, env); err != nil {
		return p, err
	}
	p.unmet = map[string]bool{}
	for module, conditions := range env.Config.Opts.Map(conditionsSetting).Fields() {
		for _, condition := range value.Listed(conditions) {
			met, err := matches(ctx, env, condition)
			if err != nil {
				return p, env.Config.Errorf(conditionsSetting, "%w", err)
			}
			p.unmet[module] = p.unmet[module] || !met
		}
	}
	return p, nil
}

func matches(ctx context.Context, env *decl.Env, expression value.Value) (bool, error) {
	t, err := target.Parse(expression, target.Compound, target.Options{Nodegroups: env.Config.Nodegroups})
	if err != nil {
		return false, err
	}
	minion := target.Minion{ID: env.Config.ID}
	if minion.Grains, err = env.Grains(ctx); err != nil {
		return false, err
	}
	minion.Pillar, err = env.Pillar(ctx)
	return t.Match(minion) == target.Yes, err
}

// refusal returns the outcome of a state that may not run, or nil.
func (p policy) refusal(s *compile.State) *decl.Outcome {
	for _, pattern := range p.disabled {
		if glob.Match(pattern, s.FullFunction()) {
			return new(outcome(decl.Failed, fmt.Sprintf(
				`The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, s.FullFunction(), pattern)))
		}
	}
	if p.unmet["*"] || p.unmet[s.Module] {
		return new(outcome(decl.Pending, "Failed to meet global state conditions. State not called."))
	}
	return nil
}
