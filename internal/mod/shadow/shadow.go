// Package shadow is Salt's shadow module. It also runs the shadow suite's tools for user and group.
package shadow

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions.
func Module() decl.Module {
	return decl.Module{Name: "shadow", Defs: []decl.Def{
		&info, &listUsers, &defaultHash, &genPassword, &setPassword,
		passwordAction("shadow.del_password", "Empty a user's password.", DeletePassword),
		passwordAction("shadow.lock_password", "Lock a user's password.", Lock),
		passwordAction("shadow.unlock_password", "Unlock a user's password.", Unlock),
		ageSetter[dateArgs]("shadow.set_date", "Set the day on which a password was last changed.", "--lastday"),
		ageSetter[minArgs]("shadow.set_mindays", "Set the fewest days between changes of a password.", "--mindays"),
		ageSetter[maxArgs]("shadow.set_maxdays", "Set for how many days a password is valid.", "--maxdays"),
		ageSetter[inactArgs]("shadow.set_inactdays", "Set for how many days an expired password still works.", "--inactive"),
		ageSetter[warnArgs]("shadow.set_warndays", "Set how many days before its expiry a password is warned about.", "--warndays"),
		ageSetter[expireArgs]("shadow.set_expire", "Set the day on which an account expires.", "--expiredate"),
	}}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The user's name."`
}

type rootArgs struct {
	Root string `arg:"root,unsupported" doc:"A directory to use as the root."`
}

type userArgs struct {
	nameArgs
	rootArgs
}

var info = decl.Query[userArgs, *value.Map]{
	Name: "shadow.info",
	Doc:  "Return a user's shadow entry. Every field is empty if there is none.",
	Run: func(_ context.Context, h decl.Reader, a userArgs) (*value.Map, error) {
		entry, found, err := h.ShadowNamed(a.Name)
		described := Describe(entry)
		if !found {
			for _, key := range described.Keys() {
				described.SetKey(key, value.String(""))
			}
		}
		return described, err
	},
}

// Describe returns an entry as shadow.info does, with its hash.
func Describe(s host.Shadow) *value.Map {
	return value.MapOf("name", s.Name, "passwd", s.Password, "lstchg", s.LastChange,
		"min", s.Min, "max", s.Max, "warn", s.Warn, "inact", s.Inactive, "expire", s.Expires)
}

var listUsers = decl.Query[rootArgs, []string]{
	Name: "shadow.list_users",
	Doc:  "List the users in /etc/shadow, sorted.",
	Run: func(_ context.Context, h decl.Reader, _ rootArgs) (names []string, err error) {
		entries, err := h.Shadows()
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		slices.Sort(names)
		return names, err
	},
}
