package builtin

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// A getter picks what a filter looks at in each item.
type getter func(value.Value) value.Value

// attributeOf follows a path such as "a.b.0". A fallback that is not None replaces what is undefined.
func attributeOf(c *py.Call, path, fallback value.Value) getter {
	var keys []value.Value
	if _, isText := py.AsText(path); isText {
		keys = mapItems(c.Items(c.Method(path, "split", value.String("."))), func(part value.Value) value.Value {
			return py.PathKey(c.Str(part))
		})
	} else if path != nil {
		keys = []value.Value{path}
	}
	return func(item value.Value) value.Value {
		c.Spend(len(keys))
		for _, key := range keys {
			if item = c.Item(item, key); fallback != nil && py.IsUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

// folded makes the getter's strings lower case, unless case matters.
func (get getter) folded(c *py.Call, caseSensitive bool) getter {
	return func(item value.Value) value.Value {
		v := get(item)
		if text, ok := py.AsText(v); ok && !caseSensitive {
			c.SpendText(len(text))
			return value.String(py.Lower(text))
		}
		return v
	}
}

func mapItems(items []value.Value, get getter) []value.Value {
	made := make([]value.Value, len(items))
	for i, item := range items {
		made[i] = get(item)
	}
	return made
}

func toList(c *py.Call) value.Value { return value.ListOf(slices.Clone(c.Items(c.Self))...) }

func first(c *py.Call) value.Value {
	if item, ok := c.Iterate(c.Self)(); ok {
		return item
	}
	return c.Missing("No first item, sequence was empty.")
}

func isReversible(v value.Value) bool {
	switch v.(type) {
	case *py.Generator, *value.Set:
		return false
	}
	return true
}

func last(c *py.Call) value.Value {
	if !isReversible(c.Self) || !py.IsIterable(c.Self) {
		py.Raise("'%s' object is not reversible", value.TypeOf(c.Self))
	}
	if item, ok := c.OwnItem(asSequence(c), value.Int(-1)); ok {
		return item
	}
	return c.Missing("No last item, sequence was empty.")
}

// asSequence returns the subject, or if that has no positions a list of its items.
func asSequence(c *py.Call) value.Value {
	switch value.Plain(c.Self).(type) {
	case value.String, *value.List, *value.Tuple:
		return c.Self
	}
	return toList(c)
}

func random(c *py.Call) value.Value {
	c.Eval.Chance("random")
	size := c.Len(c.Self)
	if size == 0 {
		return c.Missing("No random item, sequence was empty.")
	}
	item, ok := c.OwnItem(c.Self, value.Int(rand.IntN(size)))
	if !ok {
		py.Raise("random needs a sequence, not %s", c.Self.Type())
	}
	return item
}

func reversed(c *py.Call) value.Value {
	if text, ok := py.AsText(c.Self); ok {
		return py.Like(c.Self, py.Reverse(text))
	}
	items := slices.Clone(c.Items(c.Self))
	if slices.Reverse(items); !isReversible(c.Self) {
		return value.ListOf(items...)
	}
	return c.Lazy(func() py.Iterator { return py.Over(items) })
}

func join(c *py.Call) value.Value {
	items := mapItems(c.Items(c.Self), attributeOf(c, c.Args[1], nil))
	separator := value.Plain(c.SoftStr(c.Args[0]))
	if c.Eval.Autoescape() && (py.IsMarkup(c.Args[0]) || slices.ContainsFunc(items, py.IsMarkup)) {
		separator = c.Escape(c.Args[0])
	}
	return c.Method(separator, "join", value.ListOf(mapItems(items, c.SoftStr)...))
}

func sum(c *py.Call) value.Value {
	total, get := c.Args[1], attributeOf(c, c.Args[0], nil)
	if _, isText := py.AsText(total); isText {
		py.Raise("sum can't sum strings: use join")
	}
	for _, item := range c.Items(c.Self) {
		total = c.Binary("+", total, get(item))
	}
	return total
}

// extreme makes min or max.
func extreme(beats string) func(*py.Call) value.Value {
	return func(c *py.Call) value.Value {
		items := c.Items(c.Self)
		if len(items) == 0 {
			return c.Missing("No aggregated item, sequence was empty.")
		}
		keys, best := mapItems(items, attributeOf(c, c.Args[1], nil).folded(c, c.Bool(0))), 0
		for i := 1; i < len(keys); i++ {
			if c.Compare(beats, keys[i], keys[best]) {
				best = i
			}
		}
		return items[best]
	}
}

func sorted(c *py.Call) value.Value {
	paths := c.Args[2:]
	if text, ok := py.AsText(c.Args[2]); ok && strings.Contains(text, ",") {
		paths = c.Items(c.Method(c.Args[2], "split", value.String(",")))
	}
	getters := make([]getter, len(paths))
	for i, path := range paths {
		getters[i] = attributeOf(c, path, nil).folded(c, c.Bool(1))
	}
	// The key is always a list, so items that are equal need not have an order.
	key := func(item value.Value) value.Value {
		parts := make([]value.Value, len(getters))
		for i, get := range getters {
			parts[i] = get(item)
		}
		return value.ListOf(parts...)
	}
	return value.ListOf(c.Sorted(c.Items(c.Self), key, c.Bool(0))...)
}

func dictSort(c *py.Call) value.Value {
	by, _ := py.AsText(c.Args[1])
	position := slices.Index([]string{"key", "value"}, by)
	if position < 0 {
		py.Raise(`you can only sort by either "key" or "value"`)
	}
	key := attributeOf(c, value.Int(position), nil).folded(c, c.Bool(0))
	return value.ListOf(c.Sorted(c.Items(py.ItemsOf(subjectMap(c))), key, c.Bool(2))...)
}

// A group is the tuple (grouper, list), whose items also have those names.
type group struct{ *value.Tuple }

func (g group) Plain() value.Value { return g.Tuple }

func (g group) Attr(name string) (value.Value, bool) {
	if i := slices.Index([]string{"grouper", "list"}, name); i >= 0 {
		return g.Items[i], true
	}
	return nil, false
}

func groupBy(c *py.Call) value.Value {
	get := attributeOf(c, c.Args[0], c.Args[1])
	key := get.folded(c, c.Bool(2))
	groups := value.ListOf()
	var members *value.List
	for _, item := range c.Sorted(c.Items(c.Self), key, false) {
		if members == nil || !c.Equal(key(members.Items[0]), key(item)) {
			members = value.ListOf()
			groups.Append(group{value.TupleOf(get(item), members)})
		}
		members.Append(item)
	}
	return groups
}
