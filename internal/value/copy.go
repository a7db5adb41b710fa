package value

// Copy is Python's copy.deepcopy: what was shared within v is shared within the copy.
func Copy(v Value) Value {
	var c copier
	return c.copy(v)
}

// CopyMap is Copy for a map. The copy is never nil.
func CopyMap(m *Map) *Map { return Copy(m).(*Map) }

type copier struct{ done map[Value]Value }

func (c *copier) copy(v Value) Value {
	switch v.(type) {
	case *List, *Tuple, *Set, *Map:
		if made, ok := c.done[v]; ok {
			return made
		}
	}
	switch v := v.(type) {
	case *List:
		made := &List{}
		c.remember(v, made)
		made.Items = c.items(v.Items)
		return made
	case *Tuple:
		made := &Tuple{}
		c.remember(v, made)
		made.Items = c.items(v.Items)
		return made
	case *Set:
		made := &Set{Members: *v.Members.Clone()}
		c.remember(v, made)
		return made
	case *Map:
		made := v.Clone()
		c.remember(v, made)
		for i := range made.entries {
			made.entries[i].value = c.copy(made.entries[i].value)
		}
		return made
	}
	return v
}

func (c *copier) remember(original, made Value) {
	if c.done == nil {
		c.done = map[Value]Value{}
	}
	c.done[original] = made
}

func (c *copier) items(items []Value) []Value {
	made := make([]Value, len(items))
	for i, item := range items {
		made[i] = c.copy(item)
	}
	return made
}
