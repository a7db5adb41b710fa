package value

import (
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
)

// Strategy is one of Salt's ways to merge two maps.
type Strategy int

const (
	// MergeRecurse merges nested maps key by key. It is also Salt's "smart".
	MergeRecurse Strategy = iota
	// MergeOverwrite replaces the value of each top-level key whole.
	MergeOverwrite
	// MergeNone tells pillar to use one environment only. Two maps merge as under MergeRecurse.
	MergeNone
	// MergeList keeps the base's keys, and pairs the two values of a key that both have.
	MergeList
	// MergeAggregate goes deeper than MergeOverwrite only for yamlex's tags, which Brine lacks.
	MergeAggregate
)

// ParseStrategy reads a strategy's name. The empty name is MergeRecurse.
func ParseStrategy(name string) (Strategy, error) {
	switch name {
	case "", "smart", "recurse":
		return MergeRecurse, nil
	case "overwrite":
		return MergeOverwrite, nil
	case "none":
		return MergeNone, nil
	case "list":
		return MergeList, nil
	case "aggregate":
		return MergeAggregate, nil
	}
	known := []string{"smart", "recurse", "overwrite", "none", "list", "aggregate"}
	return MergeRecurse, fmt.Errorf("unknown merge strategy '%s'%s", name, diag.DidYouMean(name, known))
}

// MergeOptions say how Merge works.
type MergeOptions struct {
	Strategy Strategy
	Lists    bool // a list gains the other's new items instead of being replaced
}

// Merge returns over merged into base. The result shares nothing with either.
func Merge(base, over *Map, o MergeOptions) *Map {
	merged, over := CopyMap(base), CopyMap(over)
	switch o.Strategy {
	case MergeOverwrite, MergeAggregate:
		merged.Update(over)
	case MergeList:
		for i, e := range merged.entries {
			if other, ok := over.lookup(e.hash); ok {
				merged.entries[i].value = ListOf(e.value, other)
			}
		}
	default:
		merged.UpdateDeep(over, o.Lists)
	}
	return merged
}

// UpdateDeep merges over into m and into the maps nested in m, in place.
// Afterwards m shares the values that it took from over.
func (m *Map) UpdateDeep(over *Map, mergeLists bool) {
	u := updater{mergeLists: mergeLists, done: map[[2]*Map]bool{}}
	u.update(m, over, 0)
}

type updater struct {
	mergeLists bool
	done       map[[2]*Map]bool // so that shared and cyclic maps are merged once
}

func (u updater) update(m, over *Map, depth int) {
	if m == over || u.done[[2]*Map{m, over}] {
		return
	}
	u.done[[2]*Map{m, over}] = true
	for _, e := range over.readAll() {
		merged := e.value
		current, _ := m.lookup(e.hash)
		switch current := current.(type) {
		case *Map:
			if inner, ok := e.value.(*Map); ok && current != nil && depth < MaxDepth {
				u.update(current, inner, depth+1)
				continue
			}
		case *List:
			if more, ok := e.value.(*List); ok && u.mergeLists {
				merged = withNewItems(current.Items, more.Items)
			}
		}
		m.store(e.hash, e.key, merged)
	}
}

// withNewItems returns items, followed by each of more that is not among them.
func withNewItems(items, more []Value) *List {
	var hashable Map
	var others []Value
	for _, item := range items {
		if Hashable(item) {
			hashable.SetKey(item, nil)
		} else {
			others = append(others, item)
		}
	}
	merged := ListOf(slices.Clone(items)...)
	for _, item := range more {
		var known bool
		if Hashable(item) {
			_, known = hashable.LookupKey(item)
		} else {
			known = Contains(others, item)
		}
		if !known {
			merged.Append(item)
		}
	}
	return merged
}
