package user

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/shadow"
	"github.com/brine-cm/brine/internal/value"
)

// drift is how an account differs from its state, and what mends that.
type drift struct {
	shown          *value.Map // the wanted value of each attribute that differs, without secrets
	usermod, chage []string
	missingHome    string
	password       passwordChange
}

func (d *drift) note(attribute string, wanted any, usermod ...string) {
	d.shown.Set(attribute, value.Of(wanted))
	d.usermod = append(d.usermod, usermod...)
}

func (a presentArgs) compare(ctx context.Context, h decl.Reader, u host.User) (*drift, error) {
	d := &drift{shown: value.NewMap()}
	if a.UID.Or(u.UID) != u.UID {
		if !a.AllowUIDChange {
			return nil, notPermitted("uid", u.UID, a.UID.Value)
		}
		d.note("uid", a.UID.Value, a.uidOptions()...)
	}
	primary, err := a.comparePrimaryGroup(h, u, d)
	if err != nil {
		return nil, err
	}
	if err := a.compareGroups(ctx, h, u, primary, d); err != nil {
		return nil, err
	}
	home := cmp.Or(a.Home, u.Home)
	if home != u.Home {
		d.note("home", home, "--home", home)
	}
	if _, err := h.Stat(home); a.CreateHome && home != "" && host.IsAbsent(err) {
		d.note("homeDoesNotExist", home)
		d.missingHome = home
	}
	if cmp.Or(a.Shell, u.Shell) != u.Shell {
		d.note("shell", a.Shell, "--shell", a.Shell)
	}
	if err := a.compareShadow(h, d); err != nil {
		return nil, err
	}
	now := parseGecos(u.Gecos)
	if wanted := a.over(now); wanted != now {
		d.usermod = append(d.usermod, "--comment", wanted.String())
		for i, field := range gecosFields {
			if wanted[i] != now[i] {
				d.note(field, wanted[i])
			}
		}
	}
	return d, nil
}

func notPermitted(id string, from int, to any) error {
	return fmt.Errorf("changing the %s from %d to %v needs allow_%[1]s_change: True; files outside the home folder would keep the old one", id, from, to)
}

// comparePrimaryGroup returns the name of the group that will be the primary one.
func (a presentArgs) comparePrimaryGroup(h decl.Reader, u host.User, d *drift) (string, error) {
	gid := cmp.Or(a.GID, strconv.Itoa(u.GID))
	g, err := h.LookupGroup(gid)
	missing := errors.Is(err, host.ErrNoAccount)
	switch {
	case err != nil && !missing:
		return "", err
	case gid == strconv.Itoa(u.GID) || !missing && g.GID == u.GID:
		return g.Name, nil
	case !a.AllowGIDChange:
		return "", notPermitted("gid", u.GID, a.GID)
	case missing:
		return "", decl.Missing("The group %s does not exist", a.GID)
	}
	d.note("gid", a.GID, "--gid", strconv.Itoa(g.GID))
	return g.Name, nil
}

func (a presentArgs) compareGroups(ctx context.Context, h decl.Reader, u host.User, primary string, d *drift) error {
	wanted, err := a.listedGroups(h)
	if err != nil {
		return err
	}
	now, err := groupsOf(ctx, h, u)
	if err != nil {
		return err
	}
	// As in Salt, a user who gets a new primary group then stays a member of the old one.
	if !a.RemoveGroups || !a.Groups.Set && len(wanted) == 0 {
		wanted = append(wanted, now...)
	}
	slices.Sort(wanted)
	wanted = slices.DeleteFunc(slices.Compact(wanted), func(name string) bool { return name == primary })
	// The group that will be the primary one needs no membership, and any other needs it.
	for _, name := range slices.Concat(wanted, now) {
		g, err := h.LookupGroup(name)
		if err != nil {
			return err
		}
		isMember := slices.Contains(g.Members, u.Name) || slices.Contains(now, name) && g.GID != u.GID
		if name != primary && isMember != slices.Contains(wanted, name) {
			d.note("groups", wanted, "--groups", strings.Join(wanted, ","))
			break
		}
	}
	return nil
}

func (d *drift) mend(ctx context.Context, w decl.Writer, name string) error {
	if len(d.usermod) > 0 {
		if err := shadow.Run(ctx, w, "usermod", name, d.usermod...); err != nil {
			return err
		}
	}
	if d.password != nil { // before chage, because it sets the day of the last change
		if err := d.password(ctx, w, name); err != nil {
			return err
		}
	}
	if len(d.chage) > 0 {
		if err := shadow.Run(ctx, w, "chage", name, d.chage...); err != nil {
			return err
		}
	}
	if d.missingHome != "" {
		return makeHome(w, name)
	}
	return nil
}

func makeHome(w decl.Writer, name string) error {
	u, err := w.LookupUser(name)
	if err != nil {
		return err
	}
	home := filepath.Clean(u.Home)
	if err := w.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return err
	}
	if err := w.Mkdir(home, 0o755); err != nil {
		return err
	}
	return w.Lchown(home, host.Owner{UID: u.UID, GID: u.GID})
}
