package host

import (
	"context"
	"errors"
	"fmt"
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
	users  database[User]
	groups database[Group]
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
		if len(fields) == d.fields && !strings.HasPrefix(line, "#") && number(fields[2]) >= 0 {
			entries = append(entries, d.parse(fields))
		}
	}
	return entries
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
	if exit, err := r.Probe(context.Background(), command); err == nil && exit.Code == 0 {
		if found := d.parseAll(exit.Stdout); len(found) == 1 {
			return found[0], nil
		}
	}
	return none, fmt.Errorf("%w: %s is not in the %s database", ErrNoAccount, nameOrID, d.name)
}
