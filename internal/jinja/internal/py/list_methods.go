package py

import (
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

// sequenceMethods are those that lists, tuples and ranges share.
func sequenceMethods() Table {
	return Table{
		"count": Def(sequenceCount, Required("value")),
		"index": Def(sequenceIndex, Required("value"), Optional("start", 0), Optional("stop", maxIndex)),
	}
}

func sequenceCount(c *Call) value.Value {
	count := value.Int(0)
	for _, item := range c.Items(c.Self) {
		count += value.Bool(c.Equal(item, c.Args[0])).Int()
	}
	return count
}

func sequenceIndex(c *Call) value.Value {
	items := c.Items(c.Self)
	within := sliceRange(len(items), c.Args[1], c.Args[2], nil)
	for i := within.Start; i < within.Stop; i++ {
		if c.Equal(items[i], c.Args[0]) {
			return value.Int(i)
		}
	}
	return Raise("%s is not in %s", c.Repr(c.Args[0]), c.Self.Type())
}

func listMethods() Table {
	// change makes a method that replaces the list's items and returns None.
	change := func(edit func(c *Call, items []value.Value) []value.Value, params ...Param) *Builtin {
		return Def(func(c *Call) value.Value {
			list := c.Self.(*value.List)
			list.Items = edit(c, list.Items)
			CheckItems(len(list.Items))
			return nil
		}, params...)
	}
	methods := sequenceMethods()
	methods["append"] = change(func(c *Call, items []value.Value) []value.Value {
		return append(items, c.Args[0])
	}, Required("object"))
	methods["extend"] = change(func(c *Call, items []value.Value) []value.Value {
		return append(items, c.Items(c.Args[0])...)
	}, Required("iterable"))
	methods["insert"] = change(listInsert, Required("index"), Required("object"))
	methods["remove"] = change(listRemove, Required("value"))
	methods["sort"] = change(listSort, Optional("key", nil), Optional("reverse", false))
	methods["clear"] = change(func(*Call, []value.Value) []value.Value { return nil })
	methods["reverse"] = change(func(c *Call, items []value.Value) []value.Value {
		c.SpendOn(c.Self)
		slices.Reverse(items)
		return items
	})
	methods["copy"] = Def(func(c *Call) value.Value { return value.ListOf(slices.Clone(c.Items(c.Self))...) })
	methods["pop"] = Def(listPop, Optional("index", -1))
	return methods
}

// movesPerStep prices shifting a list's items along.
const movesPerStep = 16

func listInsert(c *Call, items []value.Value) []value.Value {
	at := sliceRange(len(items), value.Int(c.Int(0)), nil, nil).Start
	c.Spend((len(items) - at) / movesPerStep)
	return slices.Insert(items, at, c.Args[1])
}

func listRemove(c *Call, items []value.Value) []value.Value {
	at := slices.IndexFunc(items, func(item value.Value) bool { return c.Equal(item, c.Args[0]) })
	if at < 0 {
		Raise("list.remove(x): x not in list")
	}
	c.Spend((len(items) - at) / movesPerStep)
	return slices.Delete(items, at, at+1)
}

func listSort(c *Call, items []value.Value) []value.Value {
	return c.Sorted(items, func(item value.Value) value.Value {
		if c.Args[0] == nil {
			return item
		}
		return c.Eval.Call(c.Args[0], value.Positional(item))
	}, c.Bool(1))
}

func listPop(c *Call) value.Value {
	list, at := c.Self.(*value.List), c.Int(0)
	if at < 0 {
		at += len(list.Items)
	}
	if len(list.Items) == 0 {
		Raise("pop from empty list")
	} else if at < 0 || at >= len(list.Items) {
		Raise("pop index out of range")
	}
	c.Spend((len(list.Items) - at) / movesPerStep)
	item := list.Items[at]
	list.Items = slices.Delete(list.Items, at, at+1)
	return item
}
