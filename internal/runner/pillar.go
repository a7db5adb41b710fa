package runner

import (
	"cmp"
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

type showPillarArgs struct {
	Minion    string     `arg:"minion" default:"*" doc:"The minion's id; by default the pillar that every minion gets."`
	SaltEnv   string     `arg:"saltenv" doc:"The environment of the states."`
	PillarEnv string     `arg:"pillarenv" doc:"The only pillar environment to use."`
	Grains    *value.Map `arg:"**" doc:"Grains to set over the minion's own."`
}

type showTopArgs struct {
	Minion  string `arg:"minion" doc:"The minion's id; by default the first that is accepted."`
	SaltEnv string `arg:"saltenv" default:"base" doc:"Has no effect, because every environment's top file is merged."`
}

type pillarCacheArgs struct {
	Minion string     `arg:"minion" default:"*" doc:"A target."`
	Other  *value.Map `arg:"**" doc:"The environments."`
}

func (s *Services) pillarModule() decl.Module {
	return decl.Module{Name: "pillar", Defs: []decl.Def{
		&decl.Query[showPillarArgs, decl.Result]{Name: "pillar.show_pillar", Doc: "Compile a minion's pillar from its stored grains.", Run: s.showPillar},
		&decl.Query[showTopArgs, *value.Map]{Name: "pillar.show_top", Doc: "Return the pillar's top file as it renders for a minion.", Run: s.showTop},
		&decl.Query[pillarCacheArgs, bool]{
			Name: "pillar.clear_pillar_cache", Doc: "Return False, because Brine always compiles pillar afresh.",
			Traits: decl.Traits{Aliases: []string{"pillar.show_pillar_cache"}},
			Run:    func(context.Context, decl.Reader, pillarCacheArgs) (bool, error) { return false, nil },
		},
	}}
}

// grainsOf gives a minion that is not known only a name.
func (s *Services) grainsOf(id string) (*value.Map, error) {
	grains, err := s.Roster.Grains(id)
	return cmp.Or(grains, value.MapOf("fqdn", id)), err
}

func (s *Services) showPillar(ctx context.Context, _ decl.Reader, a showPillarArgs) (result decl.Result, _ error) {
	grains, err := s.grainsOf(a.Minion)
	if err != nil {
		return result, err
	}
	grains.Update(a.Grains)
	compiled, err := s.Roster.CompilePillar(ctx, a.Minion, grains, decl.PillarRequest{SaltEnv: a.SaltEnv, PillarEnv: a.PillarEnv})
	if result.Value = compiled; compiled.Has(pillar.ErrorsKey) {
		result.Retcode = job.RetcodeError
	}
	return result, err
}

func (s *Services) showTop(ctx context.Context, _ decl.Reader, a showTopArgs) (*value.Map, error) {
	if a.Minion == "" {
		accepted, err := s.Ledger.Accepted()
		if err != nil {
			return nil, err
		}
		a.Minion = append(accepted, s.Config.ID)[0]
	}
	grains, err := s.grainsOf(a.Minion)
	if err != nil {
		return nil, err
	}
	return s.Roster.PillarTop(ctx, a.Minion, grains)
}
