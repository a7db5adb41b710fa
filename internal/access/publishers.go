package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Publishers says what the users of the master's machine may run, by publisher_acl and its blacklist.
type Publishers struct {
	entries                  map[string]Rules
	barredUsers, barredCalls []string
}

// ParsePublishers reads a master's settings.
func ParsePublishers(c *config.Master) (p Publishers, faults error) {
	p.entries = map[string]Rules{}
	for name, list := range c.PublisherACL.Fields() {
		var err error
		if p.entries[name], err = ParseRules(list); err != nil {
			faults = errors.Join(faults, c.Errorf("publisher_acl", "%w", err))
		}
	}
	for part, list := range c.PublisherBlacklist.Fields() {
		into := map[string]*[]string{"users": &p.barredUsers, "modules": &p.barredCalls}[part]
		if into == nil {
			return p, c.Errorf("publisher_acl_blacklist", "holds users and modules, but not %s", part)
		}
		for _, item := range value.Listed(list) {
			*into = append(*into, value.Str(item))
		}
	}
	return p, faults
}

// names reports whether an expression, which is a glob or a regular expression, is for a name. A dot alone is only a dot.
func names(expr, name string) bool {
	return glob.Match(expr, name) || strings.ContainsAny(expr, `*+?|()[]^$\`) && pyre.Covers(expr, name)
}

// Grant returns what a user, given by name or number, may run.
func (p Publishers) Grant(user string) (Grant, error) {
	machine := host.Open().Reader
	account, err := machine.LookupUser(user)
	if err != nil {
		return Grant{}, fmt.Errorf("%w: %w", ErrUnknown, err)
	}
	grant := Grant{User: account.Name}
	for expr, rules := range p.entries {
		applies := names(expr, account.Name)
		if name, isGroup := strings.CutSuffix(expr, "%"); isGroup {
			group, err := machine.LookupGroup(name)
			applies = err == nil && (group.GID == account.GID || slices.Contains(group.Members, account.Name))
		}
		if applies {
			grant.Rules = append(grant.Rules, rules...)
		}
	}
	if grant.Rules == nil {
		return grant, fmt.Errorf("%w; publisher_acl does not list %s, so log in with -a", ErrUnknown, account.Name)
	}
	return grant, nil
}

// Bars refuses a job for minions whose user or function is on the blacklist. That binds the master's own user too.
func (p Publishers) Bars(user string, spec *wire.Job) error {
	for _, call := range spec.GetCalls() {
		module, _, _ := strings.Cut(call.GetFunction(), ".")
		if slices.ContainsFunc(p.barredUsers, func(expr string) bool { return names(expr, user) }) ||
			slices.ContainsFunc(p.barredCalls, func(expr string) bool { return names(expr, call.GetFunction()) || expr == module }) {
			return fmt.Errorf("%s is %w to run %.200s, by publisher_acl_blacklist", user, ErrDenied, call.GetFunction())
		}
	}
	return nil
}
