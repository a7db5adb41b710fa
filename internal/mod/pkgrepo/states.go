package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const caveat = " This may cause pkg states to behave differently than stated if this action is repeated without test=True, " +
	"due to the differences in the configured repositories."

type stateArgs struct {
	Name string `arg:"name,required" doc:"For apt, the source as a line of sources.list. For dnf, the repository's id."`
	settings
}

func (c change) changes() *value.Map {
	if c.before == nil {
		return value.MapOf("repo", c.id)
	}
	changes := value.NewMap()
	for _, fields := range []*value.Map{c.after, c.before} {
		for key := range fields.Fields() {
			if before, after := c.before.Get(key), c.after.Get(key); key != "file" && !value.Equal(before, after) {
				changes.Set(key, value.MapOf("new", after, "old", before))
			}
		}
	}
	changes.Update(c.other)
	return changes
}

var managed = decl.State[stateArgs]{
	Name: "pkgrepo.managed", Doc: "Ensure that a package repository is configured.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		b, err := backendOf(ctx, h)
		if err = cmp.Or(err, a.check()); err != nil {
			return decl.Plan{}, err
		}
		plan := func(h decl.Reader) (change, error) { return b.configure(h, a.Name, a.settings, true) }
		c, err := plan(h)
		if err != nil {
			return decl.Plan{}, fmt.Errorf("Failed to configure repo '%s': %w", a.Name, err)
		}
		if c.changes().Len() == 0 {
			return decl.Satisfied("Package repo '%s' already configured", a.Name), nil
		}
		step := decl.Step{
			Would: "Package repo '" + a.Name + "' would be configured." + caveat, Did: "Configured package repo '" + a.Name + "'",
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				if _, err := commit(ctx, w, c, plan); err != nil {
					return fmt.Errorf("Failed to configure repo '%s': %w", a.Name, err)
				}
				report.Changes = c.changes()
				return b.changed(ctx, w, a.settings)
			},
			Forecast: c.changes(),
		}
		if c.before == nil {
			step.Forecast = value.MapOf("repo", a.Name)
		}
		return decl.Steps(step), nil
	},
}

var absent = decl.State[stateArgs]{
	Name: "pkgrepo.absent", Doc: "Ensure that a package repository is not configured. With keyid, its key goes too.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		b, err := backendOf(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		plan := func(h decl.Reader) (change, error) { return b.remove(h, a.Name, a.settings) }
		c, err := plan(h)
		if err != nil || c.before == nil {
			return decl.Satisfied("Package repo %s is absent", c.id), err
		}
		return decl.Steps(decl.Step{
			Would: "Package repo '" + c.id + "' will be removed." + caveat,
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
				if _, err := commit(ctx, w, c, plan); err != nil {
					return err
				}
				report.Comment, report.Changes = "Removed repo "+c.id, value.MapOf("repo", c.id)
				if _, isApt := b.(apt); isApt && (a.KeyIDs != nil || a.KeyIDFromPPA) {
					ids, err := a.removeKeys(ctx, w, c.id, a.KeyIDFromPPA)
					if err != nil {
						return fmt.Errorf("%s, but failed to remove key: %w", report.Comment, err)
					}
					report.Comment += ", and keyid " + strings.Join(ids, ",")
					report.Changes.Set("keyid", value.String(strings.Join(ids, ",")))
				}
				return b.changed(ctx, w, a.settings)
			},
		}), nil
	},
}
