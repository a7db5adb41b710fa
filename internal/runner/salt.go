package runner

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func (s *Services) saltModule() decl.Module {
	return decl.Module{Name: "salt", Defs: []decl.Def{
		&decl.Action[cmdArgs, decl.Result]{Name: "salt.cmd", Doc: "Run an execution function on the master's own machine.", Run: s.cmd},
		&decl.Action[executeArgs, *value.Map]{
			Name: "salt.execute", Doc: "Run an execution function on minions. One that does not return shows as False.", Run: s.execute,
		},
	}}
}

type cmdArgs struct {
	Function string `arg:"fun,required" doc:"The function."`
	anyArgs
	WithPillar bool `arg:"with_pillar" doc:"Compile the master's own pillar for the function."`
}

func (s *Services) cmd(ctx context.Context, w decl.Writer, a cmdArgs) (decl.Result, error) {
	env, release, err := s.LocalEnv(w.JID, s.Modules)
	if err != nil {
		return decl.Result{}, err
	}
	defer release()
	if env.Log = w.Log; !a.WithPillar {
		env.SetPillar(value.NewMap())
	}
	return env.Call(ctx, decl.FromCommandLine, a.Function, value.Args{Positional: a.Positional, Named: a.Named})
}

type executeArgs struct {
	Target     value.Value   `arg:"tgt,required" doc:"The minions to run on."`
	Function   string        `arg:"fun,required" doc:"The function."`
	Positional []value.Value `arg:"arg" doc:"Its positional arguments."`
	Timeout    float64       `arg:"timeout" doc:"Seconds for the job to reach a minion."`
	TargetType string        `arg:"tgt_type" default:"glob" doc:"The kind of target."`
	Returner   value.Value   `arg:"ret" doc:"Returners that get each result from its minion."`
	JID        string        `arg:"jid,unsupported" doc:"The job's id."`
	Named      *value.Map    `arg:"kwarg" doc:"Its named arguments."`
}

func (s *Services) execute(ctx context.Context, w decl.Writer, a executeArgs) (*value.Map, error) {
	targets, err := s.Execute(ctx, Command{
		Requester: RequesterOf(w.Env).Within(a.Timeout), Target: a.Target, TargetType: a.TargetType,
		Function: a.Function, Args: InlineNames(value.Args{Positional: a.Positional, Named: a.Named}), Returners: Returners{Names: a.Returner},
	})
	returns := value.NewMap()
	for _, target := range targets {
		returned := value.Value(value.Bool(false))
		if target.GetReturned() {
			returned = wire.Readable(target.GetResult().GetValue())
		}
		returns.Set(target.GetMinion(), returned)
	}
	return returns, err
}
