package access

import (
	"errors"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
)

// Peers says what minions may run, by the settings peer and peer_run.
type Peers []namedRules

type namedRules struct {
	name  pattern
	rules Rules
}

// ParsePeers reads a master's settings.
func ParsePeers(c *config.Master) (peers Peers, faults error) {
	add := func(setting, id string, list value.Value) {
		name, err1 := parsePattern(value.String(id))
		rules, err2 := ParseRules(list)
		if err := errors.Join(err1, err2); err != nil {
			faults = errors.Join(faults, c.Errorf(setting, "%w", err))
		}
		peers = append(peers, namedRules{name, rules})
	}
	for id, list := range c.Peer.Fields() {
		add("peer", id, list)
	}
	for id, list := range c.PeerRun.Fields() {
		add("peer_run", id, value.MapOf("@runner", list))
	}
	return peers, faults
}

// Grant returns what a minion may run.
func (p Peers) Grant(minion string) Grant {
	grant := Grant{User: "peer:" + minion}
	for _, entry := range p {
		if entry.name.matches(minion) {
			grant.Rules = append(grant.Rules, entry.rules...)
		}
	}
	return grant
}
