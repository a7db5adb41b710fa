package grains

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// assignment gives a value to a grain that may be nested.
type assignment struct {
	path, delimiter    string
	value              value.Value
	force, destructive bool
}

// settled reports whether the grain already is as wanted.
func (a assignment) settled(grains *value.Map) bool {
	current, found := value.Traverse(grains, a.path, a.delimiter)
	return found && value.Equal(current, a.value) && (a.value != nil || !a.destructive)
}

// careful is edit, but it does not replace a collection, or a plain value by one, unless forced.
func (a assignment) careful(grains *value.Map) (edit, error) {
	current, _ := value.Traverse(grains, a.path, a.delimiter)
	switch {
	case a.force || current == nil:
	case isCollection(current):
		return edit{}, fmt.Errorf("The key '%s' exists but is a dict or a list. Use 'force=True' to overwrite.", a.path)
	case isCollection(a.value):
		return edit{}, fmt.Errorf("The key '%s' exists and the given value is a dict or a list. Use 'force=True' to overwrite.", a.path)
	}
	return a.edit(grains)
}

func isCollection(v value.Value) bool {
	switch v.(type) {
	case *value.Map, *value.List:
		return true
	}
	return false
}

// edit wraps the value in copies of the collections that lead to it.
func (a assignment) edit(grains *value.Map) (edit, error) {
	delimiter := cmp.Or(a.delimiter, ":")
	steps, v := strings.Split(a.path, delimiter), a.value
	for i := len(steps) - 1; i > 0; i-- {
		path, key := strings.Join(steps[:i], delimiter), steps[i]
		parent, found := value.Traverse(grains, path, delimiter)
		switch parent := value.Copy(parent).(type) {
		case *value.Map:
			edit{values: value.MapOf(key, v), destructive: a.destructive}.applyTo(parent)
			v = parent
		case *value.List:
			v = setInList(parent, key, v)
		default:
			if found && !a.force && !value.Equal(parent, value.String(key)) {
				return edit{}, fmt.Errorf("The key '%s' value is '%s', which is different from the provided key '%s'. "+
					"Use 'force=True' to overwrite.", path, value.Str(parent), key)
			}
			v = value.MapOf(key, v)
		}
	}
	return edit{values: value.MapOf(steps[0], v), destructive: a.destructive}, nil
}

// setInList treats a list as a mapping made of names and small mappings.
func setInList(list *value.List, key string, v value.Value) *value.List {
	found := false
	for i, item := range list.Items {
		if m, ok := item.(*value.Map); ok && m.Has(key) {
			m.Set(key, v)
			found = true
		} else if value.Equal(item, value.String(key)) {
			list.Items[i], found = value.MapOf(key, v), true
		}
	}
	if !found {
		list.Append(value.MapOf(key, v))
	}
	return list
}

// listGrain is a grain that holds a list.
type listGrain struct {
	path, delimiter string
	items           []value.Value
	exists          bool
}

// findList finds a list, which is empty if the grain is missing. With convert, another value becomes its one item.
func findList(grains *value.Map, path, delimiter string, convert bool) (l listGrain, isList bool) {
	current, exists := value.Traverse(grains, path, delimiter)
	l = listGrain{path: path, delimiter: delimiter, exists: exists}
	if list, ok := current.(*value.List); ok {
		l.items = list.Items
		return l, true
	}
	if current != nil {
		l.items = []value.Value{current}
	}
	return l, convert || !exists
}

func (l listGrain) replace(grains *value.Map, items []value.Value) (edit, error) {
	return assignment{path: l.path, delimiter: l.delimiter, value: value.ListOf(items...)}.edit(grains)
}

func (l listGrain) with(more []value.Value) []value.Value { return slices.Concat(l.items, more) }

// several returns the items of a list, or else v alone.
func several(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items
	}
	return []value.Value{v}
}
