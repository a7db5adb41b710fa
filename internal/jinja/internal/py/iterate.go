package py

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// Iterator returns the next item, or false when there is none left.
type Iterator func() (value.Value, bool)

// All lets a range loop use up the iterator.
func (next Iterator) All(yield func(value.Value) bool) {
	for item, ok := next(); ok && yield(item); item, ok = next() {
	}
}

// Over returns an iterator over items.
func Over(items []value.Value) Iterator { return overList(&value.List{Items: items}) }

// overList sees items that are appended meanwhile.
func overList(list *value.List) Iterator {
	i := 0
	return func() (value.Value, bool) {
		if i >= len(list.Items) {
			return nil, false
		}
		i++
		return list.Items[i-1], true
	}
}

func overView(view *View) Iterator {
	keys := view.of.Keys()
	next := Over(keys)
	return func() (value.Value, bool) {
		if view.of.Len() != len(keys) {
			Raise("dictionary changed size during iteration")
		}
		key, ok := next()
		if !ok || view.part == "keys" {
			return key, ok
		}
		content, _ := view.of.LookupKey(key)
		return view.element(key, content), true
	}
}

func overText(text string) Iterator {
	return func() (value.Value, bool) {
		_, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		text = text[size:]
		return value.String(char), size > 0
	}
}

// IsIterable reports whether v can be looped over.
func IsIterable(v value.Value) bool {
	switch value.Plain(Usable(v)).(type) {
	case value.String, value.Bytes, *value.List, *value.Tuple, *value.Set, *value.Map, *Generator, *Undefined, Iterable:
		return true
	}
	return false
}

// Iterate is Python's iter(v).
func (t *Thread) Iterate(v value.Value) Iterator {
	switch v := value.Plain(Usable(v)).(type) {
	case *value.List:
		return overList(v)
	case *value.Map:
		return t.Iterate(&View{v, "keys"})
	case *View:
		t.Spend(v.of.Len() / 2)
		return overView(v)
	case *Generator:
		return v.next
	case value.String:
		return overText(string(v))
	case value.Bytes, Range:
		size, at := t.indexed(v)
		i := 0
		return func() (value.Value, bool) {
			if i++; i > size {
				return nil, false
			}
			return at(i - 1), true
		}
	}
	return Over(t.Items(v))
}

// Items returns all that Iterate would. The slice may be v's own.
func (t *Thread) Items(v value.Value) (items []value.Value) {
	switch plain := value.Plain(Usable(v)).(type) {
	case *Undefined:
	case *value.List, *value.Tuple, *value.Set:
		items, _ = value.Items(plain)
	case *value.Map:
		items = plain.Keys()
	case Iterable:
		items = plain.Elements()
	case value.String, value.Bytes, *Generator:
		for item := range t.Iterate(plain).All {
			items = append(items, item)
			CheckItems(len(items))
		}
	default:
		Raise("'%s' object is not iterable", value.TypeOf(v))
	}
	t.Spend(len(items))
	return items
}

// Size is Python's len(v), and reports false if v has none.
func (t *Thread) Size(v value.Value) (int, bool) {
	if size, at := t.indexed(v); at != nil {
		return size, true
	}
	switch v := Usable(v).(type) {
	case *Undefined:
		return 0, true
	case *value.Map:
		return v.Len(), true
	case *value.Set:
		return v.Members.Len(), true
	case *View:
		return v.of.Len(), true
	case Iterable:
		return len(v.Elements()), true
	}
	return 0, false
}

// Len is Python's len(v).
func (t *Thread) Len(v value.Value) int {
	size, ok := t.Size(v)
	if !ok {
		Raise("object of type '%s' has no len()", value.TypeOf(v))
	}
	return size
}

// Unpack returns the items of v, of which there must be exactly count.
func (t *Thread) Unpack(v value.Value, count int) []value.Value {
	if !IsIterable(v) {
		Raise("cannot unpack non-iterable %s object", value.TypeOf(v))
	}
	items := t.Items(v)
	if len(items) > count {
		Raise("too many values to unpack (expected %d)", count)
	} else if len(items) < count {
		Raise("not enough values to unpack (expected %d, got %d)", count, len(items))
	}
	return items
}

// Contains is Python's `x in v`.
func (t *Thread) Contains(v, x value.Value) bool {
	switch v := value.Plain(Usable(v)).(type) {
	case value.String:
		part, ok := AsText(x)
		if !ok {
			Raise("'in <string>' requires string as left operand, not %s", value.TypeOf(Defined(x)))
		}
		t.SpendOn(v)
		return strings.Contains(string(v), part)
	case value.Bytes:
		t.SpendOn(v)
		if part, ok := x.(value.Bytes); ok {
			return strings.Contains(string(v), string(part))
		}
		x = value.Int(Index(x))
	case *value.Map:
		_, found := v.LookupKey(t.Key(x))
		return found
	case *value.Set:
		return t.Contains(&v.Members, x)
	case *View:
		if v.part == "keys" {
			return t.Contains(v.of, x)
		}
	case Container:
		return v.Contains(value.Plain(Usable(x)))
	}
	if !IsIterable(v) {
		Raise("argument of type '%s' is not iterable", value.TypeOf(v))
	}
	for item := range t.Iterate(v).All {
		if t.Equal(item, x) {
			return true
		}
	}
	return false
}

// Key returns v, and raises unless it may be a dict's key.
func (t *Thread) Key(v value.Value) value.Value {
	if !t.hashable(v) {
		Raise("unhashable type: '%s'", value.TypeOf(v))
	}
	return v
}

func (t *Thread) hashable(v value.Value) bool {
	if _, isView := Usable(v).(*View); isView {
		return false
	}
	t.Weigh(v)
	return value.Hashable(v)
}
