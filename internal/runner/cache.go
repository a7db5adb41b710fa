package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

type targetArgs struct {
	Target     value.Value `arg:"tgt,required" doc:"The minions."`
	TargetType string      `arg:"tgt_type" default:"glob" doc:"The kind of target."`
}

type optionalTargetArgs struct {
	Target     value.Value `arg:"tgt" doc:"The minions."`
	TargetType string      `arg:"tgt_type" default:"glob" doc:"The kind of target."`
}

func (s *Services) cacheModule() decl.Module {
	return decl.Module{Name: "cache", Defs: []decl.Def{
		&decl.Query[targetArgs, *value.Map]{
			Name: "cache.grains", Doc: "Return the grains that the master holds for the minions.",
			Run: func(_ context.Context, _ decl.Reader, a targetArgs) (*value.Map, error) {
				return s.facts(a, func(m target.Minion) *value.Map { return m.Grains })
			},
		},
		&decl.Query[optionalTargetArgs, *value.Map]{
			Name: "cache.pillar", Doc: "Return the pillar, as last refreshed, of the minions, by default all.",
			Run: func(_ context.Context, _ decl.Reader, a optionalTargetArgs) (*value.Map, error) {
				if a.Target == nil {
					a = optionalTargetArgs{value.String("*"), "glob"}
				}
				return s.facts(targetArgs(a), func(m target.Minion) *value.Map { return m.Pillar })
			},
		},
		s.clearing("cache.clear_grains", "Forget the minions' grains, so that no target matches them by grain until they refresh.",
			func(ctx context.Context, minions []string) error {
				return s.Ledger.ForgetFacts(ctx, minions, true, false)
			}),
		s.clearing("cache.clear_pillar", "Forget the minions' pillar, so that no target matches them by pillar until they refresh.",
			func(ctx context.Context, minions []string) error {
				return s.Ledger.ForgetFacts(ctx, minions, false, true)
			}),
		s.clearing("cache.clear_all", "Forget the minions' grains, pillar and mine entries, until they refresh them.",
			func(ctx context.Context, minions []string) error {
				return errors.Join(s.Ledger.ForgetFacts(ctx, minions, true, true), s.Ledger.ClearMine(ctx, minions, ""))
			}),
	}}
}

// resolve lists the accepted minions that match a target, sorted.
func (s *Services) resolve(expr value.Value, kind string) ([]string, error) {
	parsed, err := s.Roster.Parse(expr, target.Kind(cmp.Or(kind, "glob")), "")
	if err != nil {
		return nil, err
	}
	return s.Roster.Resolve(parsed)
}

func (s *Services) facts(a targetArgs, pick func(target.Minion) *value.Map) (*value.Map, error) {
	minions, err := s.resolve(a.Target, a.TargetType)
	found := value.NewMap()
	for _, id := range minions {
		minion, err := s.Roster.Minion(id)
		if err != nil {
			return nil, err
		}
		found.Set(id, cmp.Or(pick(minion), value.NewMap()))
	}
	return found, err
}

// clearing declares a runner that forgets something of the targeted minions. Without a target it does nothing, and returns False.
func (s *Services) clearing(name, doc string, forget func(context.Context, []string) error) decl.Def {
	return &decl.Action[optionalTargetArgs, bool]{
		Name: name, Doc: doc,
		Run: func(ctx context.Context, _ decl.Writer, a optionalTargetArgs) (bool, error) {
			if a.Target == nil {
				return false, nil
			}
			minions, err := s.resolve(a.Target, a.TargetType)
			if err != nil {
				return false, err
			}
			return true, forget(ctx, minions)
		},
	}
}
