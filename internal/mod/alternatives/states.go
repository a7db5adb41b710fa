package alternatives

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

var installed = decl.State[installArgs]{
	Name: "alternatives.install", Doc: "Ensure that an alternative is registered.",
	Plan: func(ctx context.Context, h decl.Reader, a installArgs) (decl.Plan, error) {
		g, err := a.Name.describe(ctx, h)
		if g.has(a.Path) && g.priorities[a.Path] == a.Priority {
			return decl.Satisfied("Alternative %s for %s is already registered", a.Path, a.Name), err
		}
		return decl.Steps(decl.Step{
			Would:   fmt.Sprintf("Alternative will be set for %s to %s with priority %d", a.Name, a.Path, a.Priority),
			Did:     fmt.Sprintf("Alternative for %s set to path %s with priority %d", a.Name, a.Path, a.Priority),
			Changes: value.MapOf("name", a.Name, "link", a.Link, "path", a.Path, "priority", a.Priority), Forecast: value.NewMap(),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
				_, err := install.Run(ctx, w, a)
				return err
			},
		}), err
	},
}

var removed = decl.State[pathArgs]{
	Name: "alternatives.remove", Doc: "Ensure that an alternative is not registered.",
	Plan: func(ctx context.Context, h decl.Reader, a pathArgs) (decl.Plan, error) {
		g, err := a.Name.describe(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		if !g.has(a.Path) {
			current, err := a.Name.current(h)
			if current == "" {
				return decl.Satisfied("Alternative for %s doesn't exist", a.Name), err
			}
			return decl.Satisfied("Alternative for %s is set to it's default path %s", a.Name, current), err
		}
		return decl.Steps(decl.Step{
			Would: fmt.Sprintf("Alternative for %s will be removed", a.Name),
			Did:   fmt.Sprintf("Alternative for %s removed", a.Name),
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				if _, err := remove.Run(ctx, w, a); err != nil {
					return err
				}
				current, err := a.Name.current(w.Reader())
				if current != "" {
					report.Comment = fmt.Sprintf("Alternative for %s removed. Falling back to path %s", a.Name, current)
					report.Changes = value.MapOf("path", current)
				}
				return err
			},
		}), nil
	},
}

var chosen = decl.State[pathArgs]{
	Name: "alternatives.set", Doc: "Ensure that an alternative is the chosen one.",
	Plan: func(ctx context.Context, h decl.Reader, a pathArgs) (decl.Plan, error) {
		if current, err := a.Name.current(h); err != nil || current == a.Path {
			return decl.Satisfied("Alternative for %s already set to %s", a.Name, a.Path), err
		}
		g, err := a.Name.describe(ctx, h)
		if err == nil && !g.has(a.Path) {
			err = decl.Missing("Alternative %s for %s doesn't exist", a.Path, a.Name)
		}
		return decl.Steps(decl.Step{
			Would:   fmt.Sprintf("Alternative for %s will be set to path %s", a.Name, a.Path),
			Did:     fmt.Sprintf("Alternative for %s set to path %s", a.Name, a.Path),
			Changes: value.MapOf("path", a.Path), Forecast: value.NewMap(),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
				_, err := set.Run(ctx, w, a)
				return err
			},
		}), err
	},
}

var automatic = decl.State[nameArgs]{
	Name: "alternatives.auto", Doc: "Ensure that priority chooses the alternative.",
	Plan: func(ctx context.Context, h decl.Reader, a nameArgs) (decl.Plan, error) {
		g, err := a.Name.describe(ctx, h)
		if g.automatic {
			return decl.Satisfied("%s already in auto mode", a.Name), err
		}
		return decl.Steps(decl.Step{
			Would: fmt.Sprintf("%s will be put in auto mode", a.Name),
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				output, err := auto.Run(ctx, w, a)
				if err == nil {
					report.Changes = value.MapOf("result", output)
				}
				return err
			},
		}), err
	},
}
