package value

import "slices"

// Copy is Python's copy.deepcopy: what was shared within v is shared within the copy.
func Copy(v Value) Value { return new(copier).copy(v) }

// CopyMap is Copy for a map. The copy is never nil.
func CopyMap(m *Map) *Map { return Copy(m).(*Map) }

// CopyQuietly is CopyMap without telling the map's Watcher, for Brine's own bookkeeping.
func CopyQuietly(m *Map) *Map { return (&copier{quiet: true}).copy(m).(*Map) }

// Detach replaces the map's values with deep copies.
func (m *Map) Detach() { (&copier{unfilled: []Value{m}}).fillAll() }

// A copier keeps a queue, not a call stack, so no depth of nesting is too much.
type copier struct {
	quiet    bool
	done     map[Value]Value
	unfilled []Value // copies that still hold the original's items
}

func (c *copier) copy(v Value) Value {
	made := c.shallow(v)
	c.fillAll()
	return made
}

func (c *copier) fillAll() {
	for i := 0; i < len(c.unfilled); i++ {
		c.fill(c.unfilled[i])
	}
}

func (c *copier) shallow(v Value) Value {
	switch v.(type) {
	case *List, *Tuple, *Set, *Map:
	default:
		return v
	}
	made, ok := c.done[v]
	if ok {
		return made
	}
	switch v := v.(type) {
	case *List:
		made = ListOf(slices.Clone(v.Items)...)
	case *Tuple:
		made = TupleOf(slices.Clone(v.Items)...)
	case *Set:
		made = &Set{Members: *v.Members.Clone()}
	case *Map:
		if c.quiet && v != nil {
			made = (&Map{entries: v.entries, Ordered: v.Ordered}).Clone()
		} else {
			made = v.Clone()
		}
	}
	if c.done == nil {
		c.done = map[Value]Value{}
	}
	c.done[v] = made
	c.unfilled = append(c.unfilled, made)
	return made
}

func (c *copier) fill(made Value) {
	switch made := made.(type) {
	case *List, *Tuple:
		items, _ := Items(made)
		for i, item := range items {
			items[i] = c.shallow(item)
		}
	case *Map:
		for i := range made.entries {
			made.entries[i].value = c.shallow(made.entries[i].value)
		}
	}
}
