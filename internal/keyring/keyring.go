// Package keyring selects minions' keys, and lists them in Salt's shapes.
package keyring

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Statuses lists every status, in Salt's order.
func Statuses() []identity.Status {
	return []identity.Status{identity.Accepted, identity.Pending, identity.Rejected, identity.Denied}
}

// section is Salt's name for the keys with a status.
func section(status identity.Status) string {
	switch status {
	case identity.Accepted:
		return "minions"
	case identity.Pending:
		return "minions_pre"
	}
	return "minions_" + string(status)
}

// ParseStatuses reads the word after "salt-key -l".
func ParseStatuses(word string) ([]identity.Status, error) {
	for prefix, statuses := range map[string][]identity.Status{
		"all": Statuses(), "acc": {identity.Accepted}, "pre": {identity.Pending}, "un": {identity.Pending},
		"rej": {identity.Rejected}, "den": {identity.Denied},
	} {
		if strings.HasPrefix(word, prefix) {
			return statuses, nil
		}
	}
	return nil, fmt.Errorf("keys are accepted, unaccepted, rejected or denied, not '%s'", word)
}

// Match returns the keys that have one of the statuses, and an id that matches one of the globs, which commas separate.
func Match(keys []*wire.Key, globs string, statuses ...identity.Status) []*wire.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key *wire.Key) bool {
		named := func(pattern string) bool { return glob.Match(pattern, key.GetMinion()) }
		return !slices.Contains(statuses, identity.Status(key.GetStatus())) || !slices.ContainsFunc(strings.Split(globs, ","), named)
	})
}

// Listed returns the keys whose ids stand under their status in a listing of the form that Names gives.
func Listed(keys []*wire.Key, listing *value.Map) []*wire.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key *wire.Key) bool {
		return !value.Contains(value.Listed(listing.Get(section(identity.Status(key.GetStatus())))), value.String(key.GetMinion()))
	})
}

// Undecided lists the statuses that accepting or rejecting applies to: pending, and on request the opposite decision and denied.
func Undecided(opposite identity.Status, withOpposite, withDenied bool) []identity.Status {
	statuses := []identity.Status{identity.Pending}
	if withOpposite {
		statuses = append(statuses, opposite)
	}
	if withDenied {
		statuses = append(statuses, identity.Denied)
	}
	return statuses
}

// Become returns the same keys with another status. The empty status deletes them.
func Become(keys []*wire.Key, status identity.Status) []*wire.Key {
	changed := make([]*wire.Key, len(keys))
	for i, key := range keys {
		changed[i] = &wire.Key{Minion: key.GetMinion(), PublicKey: key.GetPublicKey(), Status: string(status)}
	}
	return changed
}

// Names lists ids under the given statuses, or under those that occur if none is given.
func Names(keys []*wire.Key, statuses ...identity.Status) *value.Map {
	sections := value.NewMap()
	for _, status := range Statuses() {
		var ids []string
		for _, key := range Match(keys, "*", status) {
			ids = append(ids, key.GetMinion())
		}
		if slices.Contains(statuses, status) || len(statuses) == 0 && len(ids) > 0 {
			sections.Set(section(status), value.Strings(ids))
		}
	}
	return sections
}

// Show turns a public key into text.
type Show func(ed25519.PublicKey) string

// Details maps each id to its key's text, under the statuses that occur.
func Details(keys []*wire.Key, show Show) *value.Map {
	sections := value.NewMap()
	for _, status := range Statuses() {
		shown := value.NewMap()
		for _, key := range Match(keys, "*", status) {
			shown.Set(key.GetMinion(), value.String(show(key.GetPublicKey())))
		}
		if shown.Len() > 0 {
			sections.Set(section(status), shown)
		}
	}
	return sections
}

// FromNames is the reverse of Names. Its keys have only an id and a status.
func FromNames(listing *value.Map) (keys []*wire.Key) {
	for _, status := range Statuses() {
		for _, id := range value.Listed(listing.Get(section(status))) {
			keys = append(keys, &wire.Key{Minion: value.Str(id), Status: string(status)})
		}
	}
	return keys
}
