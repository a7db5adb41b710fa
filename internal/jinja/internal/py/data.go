package py

import (
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

// Str is Python's str(v).
func (t *Thread) Str(v value.Value) string {
	if text, ok := AsText(v); ok {
		return text
	}
	t.Weigh(Usable(v))
	text := value.Str(v)
	t.SpendText(len(text))
	return text
}

// Repr is Python's repr(v).
func (t *Thread) Repr(v value.Value) string {
	t.Weigh(v)
	text := value.Repr(v)
	t.SpendText(len(text))
	return text
}

// SoftStr is str(v), except that Markup stays Markup.
func (t *Thread) SoftStr(v value.Value) value.Value {
	if _, ok := AsText(v); ok {
		return v
	}
	return value.String(t.Str(v))
}

// Weigh raises if v, written out in full, would pass the limits. Containers
// that share their items can describe far more than memory holds.
func (t *Thread) Weigh(v value.Value) {
	s := scale{Thread: t}
	s.add(v)
}

type scale struct {
	*Thread
	items, bytes int
	open         []value.Value
	cyclic       bool
}

func (s *scale) add(v value.Value) {
	var inside []value.Value
	switch v := value.Plain(v).(type) {
	case *value.List, *value.Tuple, *value.Set:
		inside, _ = value.Items(v)
	case *value.Map:
		inside = append(v.Keys(), (&View{v, "values"}).Elements()...)
	case value.Wrapper:
		_, inner, _ := v.Wrapped()
		inside = []value.Value{inner}
	case value.BigInt:
		s.bytes += v.BitLen() / 3
		s.SpendOn(v)
	default:
		text, _ := rawText(v)
		s.bytes += len(text)
		s.SpendText(len(text))
	}
	CheckText(s.bytes)
	if len(inside) > 0 {
		s.addInside(v, inside)
	}
}

func (s *scale) addInside(container value.Value, items []value.Value) {
	s.items += len(items)
	s.Spend(4*len(items) + len(s.open)/4)
	if s.items > 2*MaxItems {
		Raise("a value describes more than the limit of %d items", 2*MaxItems)
	}
	if slices.Contains(s.open, container) {
		s.cyclic = true
		return
	}
	s.open = append(s.open, container)
	checkDepth(len(s.open))
	for _, item := range items {
		s.add(item)
	}
	s.open = s.open[:len(s.open)-1]
}

// Data returns v with only the types of package value, and those of the host, in it.
func (t *Thread) Data(v value.Value) value.Value {
	s := scale{Thread: t}
	if s.add(v); s.cyclic {
		Raise("circular reference: a value contains itself")
	}
	data, _ := t.data(v, 0)
	return data
}

func (t *Thread) data(v value.Value, depth int) (data value.Value, changed bool) {
	checkDepth(depth)
	switch v := v.(type) {
	case *Undefined:
		return value.String(t.Str(v)), true
	case value.Subtype:
		data, _ = t.data(v.Plain(), depth)
		return data, true
	case Range, *View, *Generator:
		t.Enter() // what a generator yields has not been weighed
		defer t.Leave()
		return t.Data(value.ListOf(t.Items(v)...)), true
	case *value.List:
		if items, changed := t.dataItems(v.Items, depth); changed {
			return value.ListOf(items...), true
		}
	case *value.Tuple:
		if items, changed := t.dataItems(v.Items, depth); changed {
			return value.TupleOf(items...), true
		}
	case *value.Map:
		keys, newKeys := t.dataItems(v.Keys(), depth)
		contents, newContents := t.dataItems((&View{v, "values"}).Elements(), depth)
		if newKeys || newContents {
			made := value.NewMap()
			for i, key := range keys {
				made.SetKey(key, contents[i])
			}
			return made, true
		}
	}
	return v, false
}

func (t *Thread) dataItems(items []value.Value, depth int) (made []value.Value, changed bool) {
	made = items
	for i, item := range items {
		if data, differs := t.data(item, depth+1); differs {
			if !changed {
				made, changed = slices.Clone(items), true
			}
			made[i] = data
		}
	}
	return made, changed
}
