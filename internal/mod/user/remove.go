package user

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/mod/shadow"
	"github.com/brine-cm/brine/internal/value"
)

type removeArgs struct {
	nameArgs
	Remove bool `arg:"remove" doc:"Remove the home folder and the mail spool too."`
	Force  bool `arg:"force" doc:"Remove the user even while logged in."`
	rootArgs
}

var remove = decl.Action[removeArgs, decl.Result]{
	Name: "user.delete",
	Doc:  "Remove a user.",
	Run: func(ctx context.Context, w decl.Writer, a removeArgs) (decl.Result, error) {
		return shadow.Answer(w, userdel(ctx, w, a.Name, a.Remove, a.Force))
	},
}

func userdel(ctx context.Context, w decl.Writer, name string, purge, force bool) error {
	return shadow.Run(ctx, w, "userdel", name, append(program.If(purge, "--remove"), program.If(force, "--force")...)...)
}

type absentArgs struct {
	nameArgs
	Purge bool `arg:"purge" doc:"Remove the home folder and the mail spool too."`
	Force bool `arg:"force" doc:"Remove the user even while logged in."`
}

var absent = decl.State[absentArgs]{
	Name: "user.absent",
	Doc:  "Ensure that a user does not exist.",
	Plan: func(_ context.Context, h decl.Reader, a absentArgs) (decl.Plan, error) {
		if _, found, err := h.UserNamed(a.Name); !found {
			return decl.Satisfied("User %s is not present", a.Name), err
		}
		return decl.Steps(decl.Step{Would: "User " + a.Name + " set for removal", Did: "Removed user " + a.Name, Do: a.remove}), nil
	},
}

func (a absentArgs) remove(ctx context.Context, w decl.Writer, r *decl.Report) error {
	before, err := w.Groups()
	if err != nil {
		return err
	}
	// userdel may fail at the home folder, after it has removed the account.
	failure := userdel(ctx, w, a.Name, a.Purge, a.Force)
	after, err := w.Groups()
	if err != nil {
		return err
	}
	r.Changes = value.NewMap()
	for _, old := range before {
		if !slices.ContainsFunc(after, func(g host.Group) bool { return g.Name == old.Name }) {
			r.Changes.Set(old.Name+" group", value.String("removed"))
		}
	}
	if _, found, _ := w.UserNamed(a.Name); !found {
		r.Changes.Set(a.Name, value.String("removed"))
	}
	return failure
}
