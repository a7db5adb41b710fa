package py

import "github.com/brine-cm/brine/internal/value"

func setMethods() Table {
	on := func(run func(*Call, *value.Set) value.Value, params ...Param) *Builtin {
		return Def(func(c *Call) value.Value { return run(c, c.Self.(*value.Set)) }, params...)
	}
	relation := func(holds func(t *Thread, a, b *value.Set) bool) *Builtin {
		return on(func(c *Call, s *value.Set) value.Value {
			return value.Bool(holds(c.Thread, s, c.setOf(c.Args[0])))
		}, Required("other"))
	}
	methods := Table{
		"add": on(func(c *Call, s *value.Set) value.Value {
			s.Members.SetKey(c.Key(c.Args[0]), nil)
			return nil
		}, Required("element")),
		"clear": on(func(_ *Call, s *value.Set) value.Value {
			s.Members.Clear()
			return nil
		}),
		"copy":       on(func(c *Call, s *value.Set) value.Value { return c.setOf(s) }),
		"remove":     on(setRemove, Required("element")),
		"discard":    on(setRemove, Required("element")),
		"pop":        on(setPop),
		"issubset":   relation(func(t *Thread, a, b *value.Set) bool { return t.isSubset(a, b) }),
		"issuperset": relation(func(t *Thread, a, b *value.Set) bool { return t.isSubset(b, a) }),
		"isdisjoint": relation(func(t *Thread, a, b *value.Set) bool { return t.Len(t.intersection(a, b)) == 0 }),
	}
	methods["union"], methods["update"] = setOperation((*Thread).union)
	methods["difference"], methods["difference_update"] = setOperation((*Thread).difference)
	methods["intersection"], methods["intersection_update"] = setOperation((*Thread).intersection)
	methods["symmetric_difference"], methods["symmetric_difference_update"] = setOperation(func(t *Thread, a, b *value.Set) *value.Set {
		return t.union(t.difference(a, b), t.difference(b, a))
	})
	return methods
}

// setOperation returns the method that makes a new set, and the one that changes its receiver.
func setOperation(combine func(t *Thread, a, b *value.Set) *value.Set) (fresh, inPlace *Builtin) {
	fold := func(c *Call) *value.Set {
		Bind(c.Name, value.Args{Named: c.Named}, nil)
		result := c.setOf(c.Self)
		for _, other := range c.Args {
			result = combine(c.Thread, result, c.setOf(other))
		}
		return result
	}
	fresh = Variadic(func(c *Call) value.Value { return fold(c) })
	inPlace = Variadic(func(c *Call) value.Value {
		*c.Self.(*value.Set) = *fold(c)
		return nil
	})
	return fresh, inPlace
}

func setRemove(c *Call, s *value.Set) value.Value {
	c.Spend(s.Members.Len())
	if _, found := s.Members.DeleteKey(c.Key(c.Args[0])); !found && c.Name == "remove" {
		Raise("remove(): the set has no member %s", c.Repr(c.Args[0]))
	}
	return nil
}

func setPop(c *Call, s *value.Set) value.Value {
	members := c.Items(s)
	if len(members) == 0 {
		Raise("pop from an empty set")
	}
	s.Members.DeleteKey(members[0])
	return members[0]
}

func (t *Thread) setOf(v value.Value) *value.Set {
	return t.setWhere(v, func(value.Value) bool { return true })
}

func (t *Thread) setWhere(v value.Value, keep func(value.Value) bool) *value.Set {
	made := &value.Set{}
	for _, item := range t.Items(v) {
		if t.Spend(2); keep(item) {
			made.Members.SetKey(t.Key(item), nil)
		}
	}
	return made
}

func (t *Thread) union(a, b *value.Set) *value.Set {
	made := t.setOf(a)
	made.Members.Update(&b.Members)
	return made
}

func (t *Thread) intersection(a, b *value.Set) *value.Set {
	return t.setWhere(a, func(item value.Value) bool { return t.Contains(b, item) })
}

func (t *Thread) difference(a, b *value.Set) *value.Set {
	return t.setWhere(a, func(item value.Value) bool { return !t.Contains(b, item) })
}
