package runner

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/mine"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type updateMineArgs struct {
	targetArgs
	Clear     bool       `arg:"clear" default:"false" doc:"Drop every other entry."`
	Functions *value.Map `arg:"mine_functions" doc:"The functions to call instead of the configured ones."`
}

type clearMineEntryArgs struct {
	targetArgs
	Name string `arg:"clear_mine_func_flag,required,alias=clear_mine_func" doc:"The entry's name."`
}

func (s *Services) mineModule() decl.Module {
	return decl.Module{Name: "mine", Defs: []decl.Def{
		&decl.Query[mine.Query, *value.Map]{
			Name: "mine.get", Doc: "Return a mapping of minions to what they have published under a name, whatever its allow_tgt.",
			Run: func(ctx context.Context, h decl.Reader, q mine.Query) (*value.Map, error) {
				return q.Answer(ctx, h.Env, "")
			},
		},
		&decl.Action[updateMineArgs, decl.Result]{Name: "mine.update", Doc: "Run mine.update on minions.", Run: s.updateMine},
		&decl.Query[targetArgs, *value.Map]{Name: "cache.mine", Doc: "Return all the mine entries of minions.", Run: s.listMine},
		s.clearing("cache.clear_mine", "Drop the mine entries of minions from this master, until they make them anew.",
			func(ctx context.Context, minions []string) error { return s.Ledger.ClearMine(ctx, minions, "") }),
		&decl.Action[clearMineEntryArgs, bool]{
			Name: "cache.clear_mine_func", Doc: "Drop one mine entry of minions from this master, until they make it anew.",
			Run: func(ctx context.Context, _ decl.Writer, a clearMineEntryArgs) (bool, error) {
				if a.Name == "" {
					return false, errors.New("clear_mine_func_flag must name an entry")
				}
				minions, err := s.resolve(a.Target, a.TargetType)
				if err != nil {
					return false, err
				}
				return true, s.Ledger.ClearMine(ctx, minions, a.Name)
			},
		},
	}}
}

func (s *Services) updateMine(ctx context.Context, w decl.Writer, a updateMineArgs) (decl.Result, error) {
	targets, err := s.Execute(ctx, Command{
		Requester: RequesterOf(w.Env), Target: a.Target, TargetType: a.TargetType, Function: "mine.update",
		Args: value.Args{Named: value.MapOf("clear", a.Clear, "mine_functions", a.Functions.Clone())},
	})
	returns, retcode := value.NewMap(), 0
	for _, t := range targets {
		if t.GetReturned() {
			returns.Set(t.GetMinion(), wire.Readable(t.GetResult().GetValue()))
		} else {
			w.Log.Warn("a minion has not updated its mine", "minion", t.GetMinion(), "state", t.GetResult().GetState())
		}
		if !t.GetReturned() || t.GetResult().GetRetcode() != 0 {
			retcode = 1
		}
	}
	return decl.Result{Value: returns, Retcode: retcode}, err
}

func (s *Services) listMine(_ context.Context, _ decl.Reader, a targetArgs) (*value.Map, error) {
	minions, err := s.resolve(a.Target, a.TargetType)
	if err != nil {
		return nil, err
	}
	all := value.NewMap()
	for _, minion := range minions {
		findings, err := s.Ledger.MineOf(minion)
		if err != nil {
			return nil, err
		}
		entries := value.NewMap()
		for _, finding := range findings {
			entries.Set(finding.GetName(), wire.Readable(finding.GetValue()))
		}
		all.Set(minion, entries)
	}
	return all, nil
}
