package saltutil

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type runnerArgs struct {
	Name       string        `arg:"name,required" doc:"The runner, such as mine.get."`
	Arg        []value.Value `arg:"arg" doc:"Its positional arguments."`
	Kwarg      *value.Map    `arg:"kwarg" doc:"Its named arguments."`
	FullReturn bool          `arg:"full_return" default:"false" doc:"Return a mapping with fun, return and success."`
	SaltEnv    string        `arg:"saltenv" doc:"Passed on to the runner."`
	JID        string        `arg:"jid,unsupported" doc:"The id of the runner's job."`
	More       *value.Map    `arg:"**" doc:"More named arguments."`
}

var runner = decl.Action[runnerArgs, value.Value]{
	Name:   "saltutil.runner",
	Doc:    "Call a runner. It works only on the master: in pillar, orchestrations and reactors.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a runnerArgs) (value.Value, error) {
		named := a.Kwarg.Clone()
		named.Update(a.More)
		if a.SaltEnv != "" {
			named.Set("saltenv", value.String(a.SaltEnv))
		}
		result, err := onMaster(ctx, w, "runner", a.Name, value.Args{Positional: a.Arg, Named: named})
		if err != nil || !a.FullReturn {
			return result.Value, err
		}
		return value.MapOf("fun", "runner."+a.Name, "return", result.Value, "success", result.Retcode == 0), nil
	},
}

type wheelArgs struct {
	Name  string        `arg:"name,required" doc:"The wheel function, such as key.list_all."`
	Arg   []value.Value `arg:"*" doc:"Its positional arguments."`
	Kwarg *value.Map    `arg:"**" doc:"Its named arguments."`
}

var wheel = decl.Action[wheelArgs, value.Value]{
	Name:   "saltutil.wheel",
	Doc:    "Call a wheel function, and return a mapping with fun, return and success. It works only on the master.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a wheelArgs) (value.Value, error) {
		result, err := onMaster(ctx, w, "wheel", a.Name, value.Args{Positional: a.Arg, Named: a.Kwarg})
		return value.MapOf("fun", "wheel."+a.Name, "return", result.Value, "success", result.Retcode == 0), err
	},
}

func onMaster(ctx context.Context, w decl.Writer, kind, name string, args value.Args) (decl.Result, error) {
	if w.Runners == nil {
		return decl.Result{}, fmt.Errorf("saltutil.%s works only on the master, in pillar, orchestrations and reactors; elsewhere use salt-run", kind)
	}
	return w.Runners.Call(ctx, kind+"."+name, args)
}
