package user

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

const redacted = value.String("XXX-REDACTED-XXX")

type presentArgs struct {
	account
	userGroupArgs
	OptionalGroups decl.Names `arg:"optional_groups" doc:"More groups, which are skipped if they do not exist."`
	RemoveGroups   bool       `arg:"remove_groups" default:"true" doc:"Take the user out of the groups that are not listed."`
	AllowUIDChange bool       `arg:"allow_uid_change" doc:"Allow a new uid for a user that exists."`
	AllowGIDChange bool       `arg:"allow_gid_change" doc:"Allow a new primary group for a user that exists."`
	passwordArgs
	ageingArgs
	WinHomeDrive   string `arg:"win_homedrive" doc:"Has no effect on Linux."`
	WinProfile     string `arg:"win_profile" doc:"Has no effect on Linux."`
	WinLogonScript string `arg:"win_logonscript" doc:"Has no effect on Linux."`
	WinDescription string `arg:"win_description" doc:"Has no effect on Linux."`
}

var present = decl.State[presentArgs]{
	Name: "user.present",
	Doc:  "Ensure that a user exists.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		if err := errors.Join(a.over(gecos{}).check(), a.check()); err != nil {
			return decl.Plan{}, err
		}
		groups, err := a.listedGroups(h)
		if err != nil {
			return decl.Plan{}, err
		}
		u, found, err := h.UserNamed(a.Name)
		if err != nil {
			return decl.Plan{}, err
		}
		if !found {
			return decl.Steps(decl.Step{
				Would: "User " + a.Name + " set to be added", Did: "New user " + a.Name + " created",
				Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error { return a.add(ctx, w, groups, r) },
			}), nil
		}
		d, err := a.compare(ctx, h, u)
		if err != nil || d.shown.Len() == 0 {
			return decl.Satisfied("User %s is present and up to date", a.Name), err
		}
		would := "The following user attributes are set to be changed:\n"
		for attribute, wanted := range d.shown.Fields() {
			would += attribute + ": " + value.Str(wanted) + "\n"
		}
		return decl.Steps(decl.Step{
			Would: would, Did: "Updated user " + a.Name,
			Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error { return a.update(ctx, w, d, r) },
		}), nil
	},
}

// listedGroups returns the required groups, and the optional ones that exist. Only those in /etc/group can be joined.
func (a presentArgs) listedGroups(h decl.Reader) (names []string, err error) {
	var missing []string
	for _, name := range a.Groups.Value {
		g, found, err := h.GroupNamed(name)
		if err != nil {
			return nil, err
		}
		if !found {
			missing = append(missing, name)
		}
		names = append(names, g.Name)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("The following group(s) are not present: %s", strings.Join(missing, ","))
	}
	local, err := h.Groups()
	for _, name := range a.OptionalGroups {
		for _, g := range local {
			if g.Name == name {
				names = append(names, name)
			}
		}
	}
	return names, err
}

func (a presentArgs) add(ctx context.Context, w decl.Writer, groups []string, r *decl.Report) error {
	// As in Salt, a primary group that is given by its name is not joined as well.
	groups = slices.DeleteFunc(groups, func(name string) bool { return name == a.GID })
	if err := a.create(ctx, w, groups, a.UserGroup); err != nil {
		return fmt.Errorf("cannot create the user %s: %w", a.Name, err)
	}
	u, err := existing(w.Reader(), a.Name)
	if err != nil {
		return err
	}
	if r.Changes, err = describe(ctx, w.Reader(), u); err != nil {
		return err
	}
	if !a.CreateHome {
		r.Changes.Set("home", value.String(""))
	}
	d := &drift{shown: value.NewMap()}
	if err := a.compareShadow(w.Reader(), d); err != nil {
		return err
	}
	if err := d.mend(ctx, w, a.Name); err != nil {
		return err
	}
	if a.Password != "" && !a.EmptyPassword {
		r.Changes.Set("password", redacted)
	}
	for _, age := range a.ages(host.Shadow{}) {
		if age.wanted.Set {
			r.Changes.Set(age.name, value.Int(age.wanted.Value))
		}
	}
	return nil
}

// update reports what really changed, also after a failure.
func (a presentArgs) update(ctx context.Context, w decl.Writer, d *drift, r *decl.Report) error {
	_, before, err := snapshot(ctx, w.Reader(), a.Name)
	if err != nil {
		return err
	}
	failure := d.mend(ctx, w, a.Name)
	u, after, err := snapshot(ctx, w.Reader(), a.Name)
	if err != nil {
		return errors.Join(failure, err)
	}
	r.Changes = value.NewMap()
	for field, now := range after.Fields() {
		if !value.Equal(before.Get(field), now) {
			r.Changes.Set(field, now)
		}
	}
	if r.Changes.Has("passwd") {
		r.Changes.Set("passwd", redacted)
	}
	if failure != nil {
		return failure
	}
	if d.missingHome != "" {
		r.Changes.Set("home", value.String(u.Home))
	}
	if d, err = a.compare(ctx, w.Reader(), u); err == nil && d.shown.Len() > 0 {
		return fmt.Errorf("these values could not be changed: %s", value.Repr(d.shown))
	}
	return err
}

// snapshot merges user.info and shadow.info.
func snapshot(ctx context.Context, h decl.Reader, name string) (host.User, *value.Map, error) {
	u, err := existing(h, name)
	if err != nil {
		return u, nil, err
	}
	fields, err := describe(ctx, h, u)
	if entry, found, _ := h.ShadowNamed(name); found {
		fields.Update(shadow.Describe(entry))
	}
	return u, fields, err
}
