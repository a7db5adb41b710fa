package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/shadow"
	"github.com/brine-cm/brine/internal/value"
)

type presentArgs struct {
	newArgs
	AddUsers decl.Names           `arg:"addusers" doc:"Users who must be members."`
	DelUsers decl.Names           `arg:"delusers" doc:"Users who must not be members."`
	Members  decl.Opt[decl.Names] `arg:"members" doc:"All the members. It excludes addusers and delusers."`
	uniqueArgs
}

var present = decl.State[presentArgs]{
	Name: "group.present",
	Doc:  "Ensure that a group exists.",
	Plan: func(_ context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		if a.Members.Set && len(a.AddUsers)+len(a.DelUsers) > 0 {
			return decl.Plan{}, errors.New("members cannot be used together with addusers or delusers")
		}
		if both := among(a.AddUsers, a.DelUsers, true); len(both) > 0 {
			return decl.Plan{}, fmt.Errorf("%s is in both addusers and delusers", both[0])
		}
		g, found, err := h.GroupNamed(a.Name)
		if err != nil {
			return decl.Plan{}, err
		}
		if !found {
			return a.planCreation(h)
		}
		edits := a.edits(g)
		if len(edits) == 0 {
			return decl.Satisfied("Group %s is present and up to date", a.Name), nil
		}
		comment := "The following group attributes are set to be changed:\n"
		for _, e := range edits {
			comment += e.attribute + ": " + e.shown + "\n"
		}
		return decl.Steps(decl.Step{
			Would: comment, Did: comment,
			Forecast: value.NewMap(), Changes: value.MapOf("Final", "All changes applied successfully"),
			Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error { return a.apply(ctx, w, edits, r) },
		}), nil
	},
}

func (a presentArgs) planCreation(h decl.Reader) (decl.Plan, error) {
	would := "Group " + a.Name + " set to be added"
	groups, err := h.Groups()
	if err != nil {
		return decl.Plan{}, err
	}
	if i := slices.IndexFunc(groups, func(g host.Group) bool { return g.GID == a.GID.Or(-1) }); i >= 0 && !a.NonUnique {
		reason := fmt.Sprintf("Group %s is not present but gid %d is already taken by group %s", a.Name, a.GID.Value, groups[i].Name)
		return decl.Plan{}, &decl.MissingError{Reason: reason, Would: would}
	}
	return decl.Steps(decl.Step{
		Would: would, Did: "New group " + a.Name + " created",
		Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error {
			if err := create(ctx, w, a.newArgs, a.uniqueArgs); err != nil {
				return fmt.Errorf("cannot create the group %s: %w", a.Name, err)
			}
			if err := a.apply(ctx, w, a.edits(host.Group{GID: a.GID.Value}), r); err != nil {
				return fmt.Errorf("the group %s was created, but %w", a.Name, err)
			}
			g, err := w.LookupGroup(a.Name)
			r.Changes = describe(g)
			return err
		},
	}), nil
}

// edit brings one attribute of a group into line, by running a tool once for each list of options.
type edit struct {
	attribute, shown string
	wanted           value.Value
	tool             string
	runs             [][]string
}

func (a presentArgs) edits(g host.Group) (edits []edit) {
	note := func(attribute string, wanted any, tool string, runs ...[]string) {
		if v := value.Of(wanted); len(runs) > 0 {
			edits = append(edits, edit{attribute, value.Str(v), v, tool, runs})
		}
	}
	if a.GID.Or(g.GID) != g.GID {
		note("gid", a.GID.Value, "groupmod", a.gidOptions(a.GID.Value))
	}
	switch wanted := []string(a.Members.Value); {
	case !a.Members.Set || len(among(wanted, g.Members, false))+len(among(g.Members, wanted, false)) == 0:
	case len(wanted) == 0:
		note("delusers", g.Members, "gpasswd", []string{"--members", ""})
		last := &edits[len(edits)-1]
		last.shown = "{" + strings.Trim(last.shown, "[]") + "}" // Salt shows a set here
	default:
		note("members", wanted, "gpasswd", []string{"--members", strings.Join(wanted, ",")})
	}
	joining, leaving := among(a.AddUsers, g.Members, false), among(a.DelUsers, g.Members, true)
	note("addusers", joining, "gpasswd", forEach("--add", joining)...)
	note("delusers", leaving, "gpasswd", forEach("--delete", leaving)...)
	return edits
}

// apply tries every edit, so that one unknown user does not keep another in the group.
func (a presentArgs) apply(ctx context.Context, w decl.Writer, edits []edit, r *decl.Report) error {
	var failures []error
	failed := value.NewMap()
	for _, e := range edits {
		for _, options := range e.runs {
			if err := shadow.Run(ctx, w, e.tool, a.Name, options...); err != nil {
				failures = append(failures, err)
				failed.Set(e.attribute, e.wanted)
			}
		}
	}
	if len(failures) == 0 {
		return nil
	}
	r.Changes = value.MapOf("Failed", failed)
	return fmt.Errorf("some changes could not be applied: %w", errors.Join(failures...))
}

// among returns the names that are in others, or those that are not.
func among(names, others []string, in bool) (picked []string) {
	for _, name := range names {
		if slices.Contains(others, name) == in && !slices.Contains(picked, name) {
			picked = append(picked, name)
		}
	}
	return picked
}

func forEach(option string, users []string) (runs [][]string) {
	for _, user := range users {
		runs = append(runs, []string{option, user})
	}
	return runs
}

var absent = decl.State[nameArgs]{
	Name: "group.absent",
	Doc:  "Ensure that a group does not exist.",
	Plan: func(_ context.Context, h decl.Reader, a nameArgs) (decl.Plan, error) {
		if _, found, err := h.GroupNamed(a.Name); !found {
			return decl.Satisfied("Group not present"), err
		}
		return decl.Steps(decl.Step{
			Would: "Group " + a.Name + " is set for removal", Did: "Removed group " + a.Name,
			Forecast: value.NewMap(), Changes: value.MapOf(a.Name, ""),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
				return shadow.Run(ctx, w, "groupdel", a.Name)
			},
		}), nil
	},
}
