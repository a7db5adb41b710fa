package orch

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type masterArgs struct {
	Name  string        `arg:"name,required" doc:"The function."`
	Arg   []value.Value `arg:"arg" doc:"Its positional arguments."`
	Kwarg *value.Map    `arg:"kwarg" doc:"Its named arguments."`
	Other *value.Map    `arg:"**" doc:"More named arguments."`
}

var runnerStep = decl.State[masterArgs]{
	Name: "salt.runner", Doc: "Run a runner function on the master.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a masterArgs) (decl.Plan, error) { return a.plan("Runner"), nil },
}

var wheelStep = decl.State[masterArgs]{
	Name: "salt.wheel", Doc: "Run a wheel function on the master.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a masterArgs) (decl.Plan, error) { return a.plan("Wheel"), nil },
}

func (a masterArgs) plan(kind string) decl.Plan {
	subject := fmt.Sprintf("%s function '%s'", kind, a.Name)
	return decl.Steps(decl.Step{
		Would: subject + " would be executed.",
		Did:   subject + " executed.",
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			r := decl.Shared[run](w.Env)
			targets, err := r.await(ctx, w, report, runner.UntilLost, func() (ledger.Order, error) {
				args := value.Args{Positional: a.Arg, Named: a.Kwarg.Clone()}
				args.Named.Update(a.Other)
				spec, err := r.NewJob(r.requester, strings.ToLower(kind)+"."+a.Name, args)
				return r.Order(spec), err
			})
			if err != nil {
				return err
			}
			result := targets[0].GetResult()
			report.Changes = value.MapOf("return", wire.Readable(result.GetValue()))
			if result.Outcome().State != job.Succeeded {
				return fmt.Errorf("%s failed.", subject)
			}
			return nil
		},
	})
}
