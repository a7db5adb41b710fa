package eauth

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

// An entry gives rules to a name, a pattern of names, or a group.
type entry struct {
	who   string
	rules []value.Value
}

// parseEntries must follow the backend's reading of its ^options, so as to refuse the others.
func parseEntries(s *settings) (entries []entry) {
	for who, v := range s.values.Fields() {
		if !strings.HasPrefix(who, "^") {
			entries = append(entries, entry{who, value.Listed(v)})
		} else if !slices.Contains(s.read, who) {
			s.refuse(who, "is not an option of this backend%s", diag.DidYouMean(who, s.read))
		}
	}
	return entries
}

func (e entry) appliesTo(a Account) bool {
	if group, isGroup := strings.CutSuffix(e.who, "%"); isGroup {
		return slices.Contains(a.Groups, group)
	}
	if e.who == a.Name || glob.Match(e.who, a.Name) {
		return true
	}
	// Dots alone make no regular expression: the rules of j.doe are not for jxdoe.
	return (strings.ContainsAny(e.who, `*?[|(\{`) || strings.Contains(e.who, ".+")) && pyre.Covers(e.who, a.Name)
}

// Rules returns the items of external_auth that apply to an account, and those that its backend granted.
// The items of '*' are for accounts that have no others there, or with permissive_acl for all.
func (b *Backends) Rules(a Account) (rules []value.Value) {
	backend := b.named(a.Backend)
	if backend.verifier == nil {
		return nil
	}
	var everyones []value.Value
	for _, e := range backend.entries {
		if e.who == "*" {
			everyones = e.rules
		} else if e.appliesTo(a) {
			rules = append(rules, e.rules...)
		}
	}
	if b.permissive || len(rules) == 0 {
		rules = append(rules, everyones...)
	}
	return append(rules, a.Granted...)
}

// AllRules returns the items of every user and group.
func (b *Backends) AllRules() (rules []value.Value) {
	for _, backend := range b.all {
		for _, e := range backend.entries {
			rules = append(rules, e.rules...)
		}
	}
	return rules
}
