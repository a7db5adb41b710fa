package orch

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type functionArgs struct {
	fleetArgs
	Arg          value.Value `arg:"arg" doc:"Positional arguments for the function."`
	FailFunction string      `arg:"fail_function" doc:"A function on the master that gets each return, and says whether it is a success."`
}

var functionStep = decl.State[functionArgs]{
	Name: "salt.function", Doc: "Run an execution function on minions.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a functionArgs) (decl.Plan, error) {
		return decl.Steps(decl.Step{
			Would: fmt.Sprintf("Function %s would be executed on target %s", a.Name, value.Str(a.Target)),
			Do:    a.run,
		}), nil
	},
}

func (a functionArgs) run(ctx context.Context, w decl.Writer, report *decl.Report) error {
	positional, isList := value.Items(a.Arg)
	if !isList && a.Arg != nil {
		positional = value.Strings(strings.Fields(value.Str(a.Arg))).Items
	}
	targets, err := a.send(ctx, w, report, a.Name, runner.InlineNames(value.Args{Positional: positional, Named: a.Kwarg}))
	if err != nil {
		return err
	}
	t := a.newTally(targets)
	for _, target := range targets {
		if !target.GetReturned() {
			t.miss(target)
			continue
		}
		returned := wire.Readable(target.GetResult().GetValue())
		good := target.GetResult().Outcome().State == job.Succeeded && returned != value.Bool(false)
		if good && a.FailFunction != "" {
			verdict, err := w.Call(ctx, decl.FromState, a.FailFunction, value.Positional(returned))
			if err != nil {
				return fmt.Errorf("fail_function: %w", err)
			}
			good = value.Truthy(verdict.Value)
		}
		if t.returns.Set(target.GetMinion(), returned); !good {
			t.fail(target.GetMinion(), returned)
		}
	}
	verdict := "Function ran successfully."
	if len(t.failures) > 0 {
		verdict = fmt.Sprintf("Running function %s failed on minions: %s", a.Name, strings.Join(t.failures, ", "))
	}
	return t.conclude(report, len(t.failures) > 0, verdict, fmt.Sprintf("Function %s ran on %s.", a.Name, t.listed()))
}
