package cmd

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// judging says how a command's outcome becomes a state's.
type judging struct {
	Stateful      stateful `arg:"stateful" doc:"The command reports its own changes. A list with test_name gives the command for a dry run."`
	IgnoreTimeout bool     `arg:"ignore_timeout" default:"false" doc:"Succeed even if the command is killed by its timeout."`
}

// task is what a cmd state does.
type task struct {
	judging
	options
	name       string
	would, did string
	forecast   *value.Map
	execute    func(ctx context.Context, w decl.Writer, name string) (outcome, error)
}

func (t task) plan() decl.Plan {
	step := decl.Step{Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		return t.perform(ctx, w, t.name, report)
	}}
	if !t.Stateful.on {
		step.Would, step.Did, step.Forecast = t.would, t.did, t.forecast
	}
	if t.Stateful.testName != "" {
		step.Rehearse = func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			err := t.perform(ctx, w, t.Stateful.testName, report)
			if report.Changes.Len() == 0 {
				report.Verdict = decl.Succeeded
			}
			return err
		}
	}
	return decl.Steps(step)
}

func (t task) perform(ctx context.Context, w decl.Writer, name string, report *decl.Report) error {
	r, err := t.execute(ctx, w, name)
	if err != nil {
		return err
	}
	if r.timedOut && t.IgnoreTimeout {
		r.Code = 0
	}
	report.Changes = t.shown(r).all()
	if t.Stateful.on && !r.timedOut {
		if err := t.reinterpret(r, report); err != nil {
			return err
		}
	}
	switch {
	case r.Code == 0:
		return nil
	case r.timedOut:
		return errors.New(t.did + ", and was killed by its timeout")
	}
	return errors.New(cmp.Or(report.Comment, t.did))
}

// inState sets the defaults that states have: they use a shell, which the shell grain names.
func (o *options) inState(ctx context.Context, h decl.Reader) error {
	o.UseShell = decl.Some(o.UseShell.Or(true))
	if o.Shell != "" {
		return nil
	}
	grains, err := h.Grains(ctx)
	o.Shell = grains.Text("shell")
	return err
}

type runStateArgs struct {
	Name string `arg:"name,required" doc:"The command."`
	options
	judging
}

func planRun(ctx context.Context, h decl.Reader, a runStateArgs) (decl.Plan, error) {
	err := a.inState(ctx, h)
	return task{
		judging: a.judging, options: a.options, name: a.Name, forecast: value.MapOf("cmd", a.Name),
		would: `Command "` + a.Name + `" would have been executed`, did: `Command "` + a.Name + `" run`,
		execute: func(ctx context.Context, w decl.Writer, name string) (outcome, error) {
			return a.executeTemplate(ctx, w, line{text: name}, nil)
		},
	}.plan(), err
}

func planNothing[A any](context.Context, decl.Reader, A) (decl.Plan, error) { return decl.Plan{}, nil }

var runState = decl.State[runStateArgs]{
	Name: "cmd.run", Doc: "Run a command.", Always: true, Plan: planRun, Watch: planRun,
}

var waitState = decl.State[runStateArgs]{
	Name: "cmd.wait", Aliases: []string{"cmd.watch"}, Doc: "Run a command only when something that it watches has changed.",
	Plan: planNothing[runStateArgs], Watch: planRun,
}

type scriptStateArgs struct {
	Name   string `arg:"name,required" doc:"The script's address, or with source any word; further words are arguments."`
	Source string `arg:"source" doc:"The script's address: salt://, http(s):// or a local path."`
	scriptOptions
	judging
	Variables *value.Map `arg:"**,warn" doc:"Further variables for the template."`
}

func planScript(ctx context.Context, h decl.Reader, a scriptStateArgs) (decl.Plan, error) {
	err := a.inState(ctx, h)
	return task{
		judging: a.judging, options: a.options, name: a.Name,
		would: "Command '" + a.Name + "' would have been executed", did: "Command '" + a.Name + "' run",
		execute: func(ctx context.Context, w decl.Writer, name string) (outcome, error) {
			o := a.scriptOptions
			first, rest, _ := strings.Cut(name, " ")
			if o.Args.text == "" {
				o.Args = line{text: rest}
			}
			return o.executeScript(ctx, w, cmp.Or(a.Source, first), a.Variables)
		},
	}.plan(), err
}

var scriptState = decl.State[scriptStateArgs]{
	Name: "cmd.script", Doc: "Fetch a script and run it.", Always: true, Plan: planScript, Watch: planScript,
}

var waitScriptState = decl.State[scriptStateArgs]{
	Name: "cmd.wait_script", Doc: "Fetch a script and run it only when something that it watches has changed.",
	Plan: planNothing[scriptStateArgs], Watch: planScript,
}
