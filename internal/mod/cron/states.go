package cron

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

type ownerArg struct {
	User conffile.Word `arg:"user" default:"root" doc:"Whose crontab it is."`
}

// plan words the outcome of a change to the job or variable called name.
func (a ownerArg) plan(ctx context.Context, h decl.Reader, c change, noun, name string) (decl.Plan, error) {
	subject := noun + " " + name
	_, result, err := c.try(ctx, h, a.User)
	if err != nil {
		return decl.Plan{}, err
	}
	step := decl.Step{
		Changes: value.MapOf(string(a.User), name), Forecast: value.NewMap(),
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			_, err := c.apply(ctx, w, a.User)
			return err
		},
	}
	switch result {
	case alreadyPresent:
		return decl.Satisfied("%s already present", subject), nil
	case alreadyAbsent:
		return decl.Plan{Comment: subject + " already absent", DryComment: subject + " is absent"}, nil
	case added:
		step.Would, step.Did = subject+" is set to be added", fmt.Sprintf("%s added to %s's crontab", subject, a.User)
	case updated:
		step.Would, step.Did = subject+" is set to be updated", subject+" updated"
	case removed:
		step.Would, step.Did = subject+" is set to be removed", fmt.Sprintf("%s removed from %s's crontab", subject, a.User)
	}
	return decl.Steps(step), nil
}

type absentArgs struct {
	Name conffile.Line `arg:"name,required" doc:"The command."`
	ownerArg
	Identifier decl.Opt[conffile.Line] `arg:"identifier" doc:"What the job is found by. By default, the name."`
	Special    conffile.Word           `arg:"special" doc:"A time such as @reboot."`
}

func (a absentArgs) job() job {
	j := job{when: []conffile.Word{a.Special}, command: a.Name, identifier: a.Identifier.Value}
	if !a.Identifier.Given || j.identifier == "False" {
		j.identifier = a.Name
	}
	return j
}

type presentArgs struct {
	absentArgs
	timeArgs
	Comment   decl.Opt[string] `arg:"comment" doc:"A comment above the job."`
	Commented bool             `arg:"commented" doc:"Disable the job."`
}

var present = decl.State[presentArgs]{
	Name: "cron.present", Doc: "Ensure that a user's crontab has a job.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		j := a.job()
		if j.comment, j.disabled = a.Comment, a.Commented; a.Special == "" {
			j.when = a.when()
		}
		c, err := j.set()
		if err != nil {
			return decl.Plan{}, err
		}
		return a.plan(ctx, h, c, "Cron", strings.TrimSpace(string(a.Name)))
	},
}

var absent = decl.State[absentArgs]{
	Name: "cron.absent", Doc: "Ensure that a user's crontab lacks a job.",
	Plan: func(ctx context.Context, h decl.Reader, a absentArgs) (decl.Plan, error) {
		return a.plan(ctx, h, a.job().remove, "Cron", strings.TrimSpace(string(a.Name)))
	},
}

type envArgs struct {
	Name conffile.Word `arg:"name,required" doc:"The variable."`
	ownerArg
}

type envPresentArgs struct {
	envArgs
	Value conffile.Line `arg:"value" doc:"Its value."`
}

var envPresent = decl.State[envPresentArgs]{
	Name: "cron.env_present", Doc: "Ensure that a user's crontab sets a variable.",
	Plan: func(ctx context.Context, h decl.Reader, a envPresentArgs) (decl.Plan, error) {
		c, err := setVariable(a.Name, a.Value)
		if err != nil {
			return decl.Plan{}, err
		}
		return a.plan(ctx, h, c, "Cron env", string(a.Name))
	},
}

var envAbsent = decl.State[envArgs]{
	Name: "cron.env_absent", Doc: "Ensure that a user's crontab does not set a variable.",
	Plan: func(ctx context.Context, h decl.Reader, a envArgs) (decl.Plan, error) {
		return a.plan(ctx, h, removeVariable(a.Name), "Cron env", string(a.Name))
	},
}
