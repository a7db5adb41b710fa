// Package lookup holds what the grains and pillar modules have in common: picking values out of a map.
package lookup

import (
	"errors"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// Get returns the value at path, or fallback if there is none.
func Get(data *value.Map, path, delimiter string, fallback value.Value) value.Value {
	if found, ok := value.Traverse(data, path, delimiter); ok {
		return found
	}
	return fallback
}

// Each maps every path to its value, or to fallback.
func Each(data *value.Map, paths []value.Value, delimiter string, fallback value.Value) *value.Map {
	found := value.NewMap()
	for _, path := range paths {
		found.SetKey(path, Get(data, value.Str(path), delimiter, fallback))
	}
	return found
}

// Layers are the arguments of filter_by that say what lies under and over the chosen entry.
type Layers struct {
	Merge   value.Value `arg:"merge" doc:"A mapping to merge over the result."`
	Default value.Value `arg:"default" default:"default" doc:"The key of the entry to use when none matches."`
	Base    value.Value `arg:"base" doc:"The key of an entry that the chosen one is merged over."`
}

// Filter returns the entry of table whose key, a glob, matches the value at path in data.
// As in Salt, the result is not a copy, and merging changes the table's own entry.
func (l Layers) Filter(table, data *value.Map, path string) (value.Value, error) {
	chosen := choose(table, data, path)
	if chosen == nil {
		chosen, _ = table.LookupKey(l.Default)
	}
	chosen, err := l.overBase(table, chosen)
	if err != nil || !value.Truthy(l.Merge) {
		return chosen, err
	}
	merge, ok := l.Merge.(*value.Map)
	if !ok {
		return nil, errors.New("filter_by: merge must be a mapping")
	}
	if chosen == nil {
		return merge, nil
	}
	entry, ok := chosen.(*value.Map)
	if !ok {
		return nil, errors.New("filter_by: the chosen entry must be a mapping to take merge")
	}
	entry.UpdateDeep(value.CopyMap(merge), false)
	return entry, nil
}

func choose(table, data *value.Map, path string) value.Value {
	found, ok := value.Traverse(data, path, "")
	if !ok {
		return nil
	}
	candidates := []value.Value{found}
	if list, ok := found.(*value.List); ok {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		if entry := firstMatch(table, value.Str(candidate)); entry != nil {
			return entry
		}
	}
	return nil
}

func firstMatch(table *value.Map, text string) value.Value {
	for pattern, entry := range table.Fields() {
		if glob.Match(pattern, text) {
			return entry
		}
	}
	return nil
}

func (l Layers) overBase(table *value.Map, chosen value.Value) (value.Value, error) {
	if !value.Truthy(l.Base) {
		return chosen, nil
	}
	base, _ := table.LookupKey(l.Base)
	if chosen == nil {
		return base, nil
	}
	under, ok := base.(*value.Map)
	if !ok {
		return chosen, nil
	}
	over, ok := chosen.(*value.Map)
	if !ok {
		return nil, errors.New("filter_by: the chosen entry must be a mapping, as the base entry is")
	}
	merged := value.CopyMap(under)
	merged.UpdateDeep(over, false)
	return merged, nil
}
