package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ErrNoAccount says that there is no such user or group.
var ErrNoAccount = errors.New("no such account")

// User is an entry of the passwd database.
type User struct {
	Name, Password     string
	UID, GID           int
	Gecos, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name, Password string
	GID            int
	Members        []string
}

// Shadow is an entry of the shadow database. Its numbers are days, and -1 where unset.
type Shadow struct {
	Name, Password                                string
	LastChange, Min, Max, Warn, Inactive, Expires int
}

// UserNamed finds a user by name, never by number.
func (r Reader) UserNamed(name string) (u User, found bool, err error) {
	return r.accounts.users.named(r, name)
}

// GroupNamed finds a group by name, never by number.
func (r Reader) GroupNamed(name string) (g Group, found bool, err error) {
	return r.accounts.groups.named(r, name)
}

// ShadowNamed finds a user's shadow entry.
func (r Reader) ShadowNamed(name string) (s Shadow, found bool, err error) {
	return r.accounts.shadows.named(r, name)
}

// Shadows lists the entries in /etc/shadow.
func (r Reader) Shadows() ([]Shadow, error) { return r.accounts.shadows.local(r) }

// LookupUser finds a user by name, or else by number.
func (r Reader) LookupUser(nameOrID string) (User, error) {
	return r.accounts.users.find(r, nameOrID)
}

// LookupGroup finds a group by name, or else by number.
func (r Reader) LookupGroup(nameOrID string) (Group, error) {
	return r.accounts.groups.find(r, nameOrID)
}

// Users lists the users in /etc/passwd.
func (r Reader) Users() ([]User, error) { return r.accounts.users.local(r) }

// Groups lists the groups in /etc/group.
func (r Reader) Groups() ([]Group, error) { return r.accounts.groups.local(r) }

type accounts struct {
	users   database[User]
	groups  database[Group]
	shadows database[Shadow]
}

func newAccounts() *accounts {
	return &accounts{
		users: database[User]{name: "passwd", fields: 7,
			parse: func(f []string) User {
				return User{f[0], f[1], number(f[2]), number(f[3]), f[4], f[5], f[6]}
			},
			key: func(u User) (string, int) { return u.Name, u.UID }},
		groups: database[Group]{name: "group", fields: 4,
			parse: func(f []string) Group {
				return Group{f[0], f[1], number(f[2]), strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })}
			},
			key: func(g Group) (string, int) { return g.Name, g.GID }},
		shadows: database[Shadow]{name: "shadow", fields: 9,
			parse: func(f []string) Shadow {
				return Shadow{f[0], f[1], number(f[2]), number(f[3]), number(f[4]), number(f[5]), number(f[6]), number(f[7])}
			},
			key: func(s Shadow) (string, int) { return s.Name, math.MaxInt }}, // it has no id
	}
}

// number gives -1 for a malformed id, which must never read as root's.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}

// database caches one of the files in /etc for as long as the file is unchanged.
type database[T any] struct {
	name   string
	fields int
	parse  func([]string) T
	key    func(T) (name string, id int)

	mu      sync.Mutex
	loaded  Info
	entries []T
}

func (d *database[T]) local(r Reader) ([]T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	path := "/etc/" + d.name
	info, err := r.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Inode != d.loaded.Inode || info.Size != d.loaded.Size || !info.Changed.Equal(d.loaded.Changed) {
		content, err := r.ReadFile(path)
		if err != nil {
			return nil, err
		}
		d.loaded, d.entries = info, d.parseAll(string(content))
	}
	return d.entries, nil
}

func (d *database[T]) parseAll(text string) []T {
	var entries []T
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), ":")
		if len(fields) == d.fields && !strings.HasPrefix(line, "#") {
			entry := d.parse(fields)
			if _, id := d.key(entry); id >= 0 {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func (d *database[T]) named(r Reader, name string) (none T, found bool, err error) {
	entry, err := d.find(r, name)
	if got, id := d.key(entry); errors.Is(err, ErrNoAccount) || err == nil && got != name && id == number(name) {
		return none, false, nil
	}
	return entry, err == nil, err
}

func (d *database[T]) find(r Reader, nameOrID string) (none T, err error) {
	entries, err := d.local(r)
	if err != nil {
		return none, err
	}
	wanted := number(nameOrID)
	for _, matches := range []func(T) bool{
		func(e T) bool { name, _ := d.key(e); return name == nameOrID },
		func(e T) bool { _, id := d.key(e); return id == wanted },
	} {
		if i := slices.IndexFunc(entries, matches); i >= 0 {
			return entries[i], nil
		}
	}
	// Without cgo, accounts from LDAP or SSSD can be reached only through getent.
	command := Command{Args: []string{"getent", d.name, "--", nameOrID}, Timeout: 30 * time.Second}
	exit, err := r.Probe(context.Background(), command)
	if exit.Code < 0 { // a directory that does not answer may well hold the account
		return none, fmt.Errorf("cannot look for %s in the %s database: %w", nameOrID, d.name, cmp.Or(err, exit.Failure("getent")))
	}
	if found := d.parseAll(exit.Stdout); exit.Code == 0 && len(found) == 1 {
		return found[0], nil
	}
	return none, fmt.Errorf("%w: %s is not in the %s database", ErrNoAccount, nameOrID, d.name)
}
