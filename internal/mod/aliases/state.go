package aliases

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type absentArgs struct {
	Name string `arg:"name,required" doc:"The alias."`
}

type presentArgs struct {
	absentArgs
	Target target `arg:"target,required" doc:"The address, or a list of them."`
}

var present = decl.State[presentArgs]{
	Name: "alias.present",
	Doc:  "Ensure that a mail alias has a target.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		f, err := load(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		if _, err := f.with(a.Name, a.Target.text); err != nil || f.target(a.Name) == a.Target.text {
			return decl.Satisfied("Alias %s already present", a.Name), err
		}
		shown := a.Name + " -> " + a.Target.shown
		return plan(a.Name, setting(a.Name, a.Target.text), "Alias "+shown+" is set to be added", "Set email alias "+shown), nil
	},
}

var absent = decl.State[absentArgs]{
	Name: "alias.absent",
	Doc:  "Ensure that a mail alias does not exist.",
	Plan: func(ctx context.Context, h decl.Reader, a absentArgs) (decl.Plan, error) {
		f, err := load(ctx, h)
		if err != nil || f.index(a.Name) < 0 {
			return decl.Satisfied("Alias %s already absent", a.Name), err
		}
		return plan(a.Name, removing(a.Name), "Alias "+a.Name+" is set to be removed", "Removed alias "+a.Name), nil
	},
}

func plan(name string, change func(table) (table, error), would, did string) decl.Plan {
	return decl.Steps(decl.Step{
		Would: would, Did: did, Forecast: value.NewMap(), Changes: value.MapOf("alias", name),
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return update(ctx, w, change) },
	})
}
