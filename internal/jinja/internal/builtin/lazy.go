package builtin

import (
	"slices"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// lazy makes a filter that returns a generator. As in Jinja it does nothing,
// and cannot fail, until its first item is wanted.
func lazy(start func(*py.Call) py.Iterator) func(*py.Call) value.Value {
	return func(c *py.Call) value.Value {
		return c.Lazy(func() py.Iterator { return start(c) })
	}
}

func where(next py.Iterator, keep func(value.Value) bool) py.Iterator {
	return func() (value.Value, bool) {
		for {
			if item, ok := next(); !ok || keep(item) {
				return item, ok
			}
		}
	}
}

func items(c *py.Call) py.Iterator {
	if py.IsUndefined(c.Self) {
		return py.Over(nil)
	}
	return c.Iterate(py.ItemsOf(subjectMap(c)))
}

func mapped(c *py.Call) py.Iterator {
	if !py.Truth(c.Self) {
		return py.Over(nil)
	}
	get, next := mapping(c), c.Iterate(c.Self)
	return func() (value.Value, bool) {
		item, ok := next()
		if !ok {
			return nil, false
		}
		return get(item), true
	}
}

func mapping(c *py.Call) getter {
	if len(c.Args) > 0 {
		return func(item value.Value) value.Value { return c.Eval.Filter(c.Text(0), item, c.Rest(1)) }
	}
	if !c.Named.Has("attribute") {
		py.Raise("map requires a filter argument")
	}
	args := py.Bind(c.Name, c.Rest(0), []py.Param{py.Required("attribute"), py.Optional("default", nil)})
	return attributeOf(c, args[0], args[1])
}

// A selection is select, reject, selectattr or rejectattr.
type selection struct{ keep, byAttribute bool }

func (s selection) start(c *py.Call) py.Iterator {
	if !py.Truth(c.Self) {
		return py.Over(nil)
	}
	var path value.Value
	test := 0 // the position of the test's name
	if s.byAttribute {
		if len(c.Args) == 0 {
			py.Raise("missing parameter for attribute name")
		}
		path, test = c.Args[0], 1
	}
	get := attributeOf(c, path, nil)
	return where(c.Iterate(c.Self), func(item value.Value) bool {
		c.Spend(1)
		verdict := get(item)
		if test < len(c.Args) {
			verdict = c.Eval.Test(c.Text(test), verdict, c.Rest(test+1))
		}
		return py.Truth(verdict) == s.keep
	})
}

func unique(c *py.Call) py.Iterator {
	get, seen := attributeOf(c, c.Args[1], nil).folded(c, c.Bool(0)), value.NewMap()
	return where(c.Iterate(c.Self), func(item value.Value) bool {
		c.Spend(3)
		before := seen.Len()
		seen.SetKey(c.Key(get(item)), nil)
		return seen.Len() > before
	})
}

func batch(c *py.Call) py.Iterator {
	size, fill, next := c.Int(0), c.Args[1], c.Iterate(c.Self)
	if size <= 0 {
		py.Raise("batch needs a size above zero")
	}
	return func() (value.Value, bool) {
		row := value.ListOf()
		for item := range next.All {
			c.Spend(1)
			if row.Append(item); len(row.Items) == size {
				break
			}
			py.CheckItems(len(row.Items))
		}
		if len(row.Items) == 0 {
			return nil, false
		}
		if fill != nil {
			c.SpendItems(size)
			row.Append(slices.Repeat([]value.Value{fill}, size-len(row.Items))...)
		}
		return row, true
	}
}

// columns is the slice filter. The first columns are the longer ones.
func columns(c *py.Call) py.Iterator {
	rest, count, fill := slices.Clone(c.Items(c.Self)), c.Int(0), c.Args[1]
	if count == 0 {
		py.Raise("slice needs a number of slices that is not zero")
	}
	size, longer, made := len(rest)/count, len(rest)%count, 0
	return func() (value.Value, bool) {
		if made++; made > count {
			return nil, false
		}
		taken := size
		if made <= longer {
			taken++
		}
		column := value.ListOf(slices.Clone(rest[:taken])...)
		if rest = rest[taken:]; fill != nil && made > longer {
			column.Append(fill)
		}
		return column, true
	}
}
