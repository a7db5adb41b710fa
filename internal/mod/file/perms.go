package file

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// mode is a mode argument: octal digits, however YAML typed them, or "keep".
type mode struct {
	perm      host.Perm
	set, keep bool
}

func modeOf(perm host.Perm) mode { return mode{perm: perm, set: true} }

// Parse reads the argument.
func (m *mode) Parse(v value.Value) error {
	text := strings.ToLower(strings.Trim(value.Str(v), `"' `))
	if text == "" || text == "keep" {
		*m = mode{keep: text == "keep"}
		return nil
	}
	perm, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), 8, 12)
	if err != nil {
		return fmt.Errorf("'%s' is not a mode: write up to four octal digits, such as '0644'", text)
	}
	*m = modeOf(host.Perm(perm))
	return nil
}

func octal(perm host.Perm) string { return fmt.Sprintf("%04o", perm) }

// searchable returns the mode for a directory that holds files of mode m.
func (m mode) searchable() mode {
	for shift := 0; shift < 9; shift += 3 {
		if m.perm>>shift&7 != 0 {
			m.perm |= 1 << shift
		}
	}
	m.perm &= 0o777
	return m
}

// ownerArgs are the arguments that name an owner. Changes repeat them as they were given.
type ownerArgs struct {
	User  value.Value `arg:"user" doc:"The owner, by name or number."`
	Group value.Value `arg:"group" doc:"The group, by name or number."`
}

// account is a user or a group. The zero account is left unmanaged.
type account struct {
	given value.Value
	id    int
	// missing fails only the change itself: in a dry run, an earlier state might add the account.
	missing error
}

func newAccount(kind string, given value.Value, lookup func(string) (int, error)) account {
	if given == nil || given == value.String("") {
		return account{}
	}
	if id, ok := given.(value.Int); ok && id >= 0 && id < 1<<32-1 {
		return account{given: given, id: int(id)}
	}
	id, err := lookup(value.Str(given))
	if errors.Is(err, host.ErrNoAccount) {
		err = fmt.Errorf("%s %s is not available", kind, value.Str(given))
	}
	return account{given, id, err}
}

func (a account) differsFrom(id int) bool { return a.given != nil && (a.missing != nil || a.id != id) }

func (a account) chownID() int {
	if a.given == nil {
		return -1
	}
	return a.id
}

// perms are the owner and mode that a file should have.
type perms struct {
	user, group account
	mode        mode
}

func (o ownerArgs) perms(h host.Reader, m mode) perms {
	return perms{
		newAccount("User", o.User, func(name string) (int, error) { u, err := h.LookupUser(name); return u.UID, err }),
		newAccount("Group", o.Group, func(name string) (int, error) { g, err := h.LookupGroup(name); return g.GID, err }),
		m,
	}
}

func permsOf(info host.Info) perms {
	return perms{
		account{given: value.Int(info.UID), id: info.UID}, account{given: value.Int(info.GID), id: info.GID}, modeOf(info.Perm),
	}
}

// permsToKeep is permsOf, without the owner unless this process may give files away.
func permsToKeep(h host.Reader, info host.Info) perms {
	if h.Identity().UID != 0 {
		return perms{mode: modeOf(info.Perm)}
	}
	return permsOf(info)
}

func (p perms) withMode(m mode) perms {
	p.mode = m
	return p
}

func (p perms) check() error { return cmp.Or(p.user.missing, p.group.missing) }

func (p perms) owner() host.Owner { return host.Owner{UID: p.user.chownID(), GID: p.group.chownID()} }

// drift returns what differs, as a state reports it. A symbolic link has no mode.
func (p perms) drift(info host.Info) *value.Map {
	changes := value.NewMap()
	if p.user.differsFrom(info.UID) {
		changes.Set("user", p.user.given)
	}
	if p.group.differsFrom(info.GID) {
		changes.Set("group", p.group.given)
	}
	if p.mode.set && p.mode.perm != info.Perm && !info.IsSymlink() {
		changes.Set("mode", value.String(octal(p.mode.perm)))
	}
	return changes
}

// driftOfNew is what Salt reports for a new file, which starts private and as the minion's own.
func (p perms) driftOfNew(h host.Reader) *value.Map {
	me := h.Identity()
	return p.drift(host.Info{UID: me.UID, GID: me.GID, Perm: 0o600})
}

// permSetter is a host.Writer or a host.Tree.
type permSetter interface {
	Lchown(path string, owner host.Owner) error
	Chmod(path string, perm host.Perm) error
}

// repair gives the file that info describes these perms.
func (p perms) repair(w permSetter, path string, info host.Info) error {
	if err := p.check(); err != nil {
		return err
	}
	chown := p.user.differsFrom(info.UID) || p.group.differsFrom(info.GID)
	if chown { // first, because it clears setuid
		if err := w.Lchown(path, p.owner()); err != nil {
			return err
		}
	}
	if p.mode.set && !info.IsSymlink() && (chown || p.mode.perm != info.Perm) {
		return w.Chmod(path, p.mode.perm)
	}
	return nil
}

// enforce is repair for a file that has not been looked at.
func (p perms) enforce(w host.Writer, path string) error {
	info, err := w.Lstat(path)
	if err != nil {
		return err
	}
	return p.repair(w, path, info)
}

func (p perms) attributes() (attrs host.Attributes) {
	if p.mode.set {
		attrs.Perm = &p.mode.perm
	}
	if p.user.given != nil || p.group.given != nil {
		attrs.Owner = new(p.owner())
	}
	return attrs
}

// userName returns a user's name, or its number if it has none.
func userName(h host.Reader, uid int) value.Value {
	if user, err := h.LookupUser(strconv.Itoa(uid)); err == nil {
		return value.String(user.Name)
	}
	return value.Int(uid)
}

// groupName returns a group's name, or its number if it has none.
func groupName(h host.Reader, gid int) value.Value {
	if group, err := h.LookupGroup(strconv.Itoa(gid)); err == nil {
		return value.String(group.Name)
	}
	return value.Int(gid)
}

// windowsArgs are accepted, as in Salt, so that one state serves both systems.
type windowsArgs struct {
	WinOwner       value.Value `arg:"win_owner" doc:"Has no effect on Linux."`
	WinPerms       value.Value `arg:"win_perms" doc:"Has no effect on Linux."`
	WinDenyPerms   value.Value `arg:"win_deny_perms" doc:"Has no effect on Linux."`
	WinInheritance value.Value `arg:"win_inheritance" doc:"Has no effect on Linux."`
	WinPermsReset  value.Value `arg:"win_perms_reset" doc:"Has no effect on Linux."`
}
