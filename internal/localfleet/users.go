package localfleet

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// AllRights are the external_auth rules of a user who may do anything.
const AllRights = `['.*', '@runner', '@wheel', '@jobs']`

// SetUsers gives the first master's file backend its users, each with rules in YAML, from the master's next start.
// They share one random password.
func (f *Fleet) SetUsers(rules map[string]string) (password string, _ error) {
	password, path := rand.Text(), f.Master.Path("users")
	var logins []byte
	settings := fmt.Appendf(nil, "external_auth:\n  file:\n    ^filename: %q\n", path)
	for _, user := range slices.Sorted(maps.Keys(rules)) {
		settings = fmt.Appendf(settings, "    %q: %s\n", user, rules[user])
		logins = fmt.Appendf(logins, "%s:%s\n", user, password)
	}
	return password, errors.Join(os.WriteFile(path, logins, 0o600), os.WriteFile(f.Master.Path("master.d", "users.conf"), settings, 0o644))
}
