package orch

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type stateArgs struct {
	fleetArgs
	Highstate  bool           `arg:"highstate" doc:"Apply the highstate."`
	SLS        []string       `arg:"sls" doc:"The SLS names to apply."`
	Top        string         `arg:"top" doc:"Apply what this top file gives."`
	SaltEnv    value.Value    `arg:"saltenv" doc:"The environment of the SLS files."`
	Test       decl.Opt[bool] `arg:"test" doc:"Only report what would change, or with False apply even in a dry run."`
	Pillar     value.Value    `arg:"pillar" doc:"Data to merge over the minions' pillar."`
	PillarEnv  value.Value    `arg:"pillarenv" doc:"The only pillar environment to use."`
	Exclude    value.Value    `arg:"exclude" doc:"States to leave out."`
	Queue      value.Value    `arg:"queue" doc:"Wait behind other state runs; a number limits how many."`
	Concurrent value.Value    `arg:"concurrent" doc:"Run even while another state run does."`
	AllowFail  int            `arg:"allow_fail" doc:"How many minions may fail."`
}

var stateStep = decl.State[stateArgs]{
	Name: "salt.state", Doc: "Apply states on minions.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a stateArgs) (decl.Plan, error) {
		if !a.Highstate && a.Top == "" && len(a.SLS) == 0 {
			return decl.Plan{}, errors.New("No highstate or sls specified, no execution made")
		}
		return decl.Steps(decl.Step{
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				return a.apply(ctx, w, report, a.Test)
			},
			Rehearse: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				return a.apply(ctx, w, report, decl.Some(a.Test.Or(true)))
			},
		}), nil
	},
}

func (a stateArgs) call(test decl.Opt[bool]) (function string, args value.Args) {
	args.Named = a.Kwarg.Clone()
	given := value.MapOf("saltenv", a.SaltEnv, "pillar", a.Pillar, "pillarenv", a.PillarEnv, "exclude", a.Exclude,
		"queue", a.Queue, "concurrent", a.Concurrent)
	for name, v := range given.Fields() {
		if v != nil {
			args.Named.Set(name, v)
		}
	}
	if test.Set {
		args.Named.Set("test", value.Bool(test.Value))
	}
	switch {
	case a.Highstate:
		return "state.highstate", args
	case a.Top != "":
		args.Positional = []value.Value{value.String(a.Top)}
		return "state.top", args
	}
	args.Positional = []value.Value{value.String(strings.Join(a.SLS, ","))}
	return "state.sls", args
}

func (a stateArgs) apply(ctx context.Context, w decl.Writer, report *decl.Report, test decl.Opt[bool]) error {
	function, args := a.call(test)
	targets, err := a.send(ctx, w, report, function, args)
	if err != nil {
		return err
	}
	t := a.newTally(targets)
	var unchanged []string
	for _, target := range targets {
		minion, returned := target.GetMinion(), wire.Readable(target.GetResult().GetValue())
		switch {
		case !target.GetReturned():
			t.miss(target)
		case target.GetResult().Outcome().State != job.Succeeded:
			t.fail(minion, returned)
		case hasChanges(returned):
			t.returns.Set(minion, returned)
		default:
			unchanged = append(unchanged, minion)
		}
	}
	failed := len(t.failures) > a.AllowFail
	sentences := []string{"Run failed on minions: " + strings.Join(t.failures, ", ")}
	if !failed {
		sentences = []string{"States ran successfully."}
		if t.returns.Len() > 0 {
			sentences = append(sentences, "Updating "+t.listed()+".")
		}
		if len(unchanged) > 0 {
			sentences = append(sentences, "No changes made to "+strings.Join(unchanged, ", ")+".")
		}
	}
	err = t.conclude(report, failed, sentences...)
	if report.Verdict = decl.Succeeded; report.Changes.Len() > 0 {
		report.Changes = value.MapOf("out", "highstate", "ret", t.returns)
		if value.Truthy(args.Named.Get("test")) {
			report.Verdict = decl.Pending
		}
	}
	return err
}

func hasChanges(states value.Value) bool {
	byTag, _ := states.(*value.Map)
	for _, state := range byTag.All() {
		if result, _ := state.(*value.Map); value.Truthy(result.Get("changes")) {
			return true
		}
	}
	return false
}
