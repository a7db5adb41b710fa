package py

import "github.com/brine-cm/brine/internal/value"

func dictMethods() Table {
	on := func(run func(*Call, *value.Map) value.Value, params ...Param) *Builtin {
		return Def(func(c *Call) value.Value { return run(c, c.Self.(*value.Map)) }, params...)
	}
	view := on(func(c *Call, m *value.Map) value.Value { return &View{m, c.Name} })
	return Table{
		"keys": view, "values": view, "items": view,
		"get":        on(dictGet, Required("key"), Optional("default", nil)),
		"setdefault": on(dictSetDefault, Required("key"), Optional("default", nil)),
		"pop":        on(dictPop, Required("key"), Omissible("default")),
		"popitem":    on(dictPopItem, Optional("last", true)),
		"fromkeys":   Def(dictFromKeys, Required("iterable"), Optional("value", nil)),
		"copy": on(func(c *Call, m *value.Map) value.Value {
			c.Spend(2 * m.Len())
			return m.Clone()
		}),
		"clear": on(func(_ *Call, m *value.Map) value.Value {
			m.Clear()
			return nil
		}),
		"update": Variadic(func(c *Call) value.Value {
			c.Fill(c.Self.(*value.Map))
			return nil
		}),
	}
}

func dictGet(c *Call, m *value.Map) value.Value {
	if found, ok := m.LookupKey(c.Key(c.Args[0])); ok {
		return found
	}
	return c.Args[1]
}

func dictSetDefault(c *Call, m *value.Map) value.Value {
	found := dictGet(c, m)
	m.SetKey(c.Args[0], found)
	return found
}

func dictPop(c *Call, m *value.Map) value.Value {
	if found, ok := m.DeleteKey(c.Key(c.Args[0])); ok {
		c.Spend(m.Len())
		return found
	}
	if !c.Given(1) {
		Raise("pop(): the dict has no key %s", c.Repr(c.Args[0]))
	}
	return c.Args[1]
}

func dictPopItem(c *Call, m *value.Map) value.Value {
	keys := c.Items(m)
	if len(keys) == 0 {
		Raise("popitem(): dictionary is empty")
	}
	key := keys[0]
	if c.Bool(0) {
		key = keys[len(keys)-1]
	}
	content, _ := m.DeleteKey(key)
	return value.TupleOf(key, content)
}

func dictFromKeys(c *Call) value.Value {
	m := value.NewMap()
	for _, key := range c.Items(c.Args[0]) {
		c.Spend(2)
		m.SetKey(c.Key(key), c.Args[1])
	}
	return m
}

// Fill stores a variadic call's arguments in m, as dict() and dict.update do.
func (c *Call) Fill(m *value.Map) *value.Map {
	if len(c.Args) > 1 {
		Raise("%s() takes at most 1 positional argument, but %d were given", c.Name, len(c.Args))
	}
	for _, source := range c.Args {
		if other, ok := source.(*value.Map); ok {
			c.Spend(3 * other.Len())
			m.Update(other)
			continue
		}
		for _, item := range c.Items(Defined(source)) {
			pair := c.Unpack(item, 2)
			m.SetKey(c.Key(pair[0]), pair[1])
		}
	}
	m.Update(c.Named)
	return m
}
