package filters

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

func listFilters() []filter {
	return []filter{
		def("is_list", isList),
		def("is_iter", func(c *call) (value.Value, error) {
			_, isString := c.subject.(value.String)
			return value.Bool(isIterable(c.defined(c.subject)) && !isString), nil
		}),
		def("is_sorted", isSorted),
		def("sequence", sequence),
		def("min", extreme(-1)), def("max", extreme(+1)), def("avg", average),
		def("flatten", flatten, optional("levels", nil), optional("preserve_nulls", false)),
		def("sorted_ignorecase", sortedIgnoringCase),
		def("exactly_one_true", func(c *call) (value.Value, error) { return value.Bool(c.countTrue() == 1), nil }),
		def("exactly_n_true", func(c *call) (value.Value, error) {
			return value.Bool(c.countTrue() == c.integer(c.arg("amount"))), nil
		}, optional("amount", 1)),
		def("substring_in_list", substringInList, required("list_to_search")),
		def("unique", func(c *call) (value.Value, error) { return distinct(c.items(c.subject), c.subject), nil }),
		def("union", setOperation(true, true, true), required("lst2")),
		def("intersect", setOperation(false, true, false), required("lst2")),
		def("difference", setOperation(true, false, false), required("lst2")),
		def("symmetric_difference", setOperation(true, false, true), required("lst2")),
		def("compare_lists", compareLists, optional("new", nil)),
	}
}

func isList(c *call) (value.Value, error) {
	_, ok := c.subject.(*value.List)
	return value.Bool(ok), nil
}

func isSorted(c *call) (value.Value, error) {
	return value.Bool(slices.IsSortedFunc(c.items(c.subject), c.compare)), nil
}

func (c *call) compare(a, b value.Value) int {
	order, err := value.Compare(c.plain(a), c.plain(b))
	c.check(err)
	return order
}

// plain returns an item as package value can compare it.
func (c *call) plain(v value.Value) value.Value { return unmarked(c.defined(v)) }

func unmarked(v value.Value) value.Value {
	if markup, ok := v.(jinja.Markup); ok {
		return value.String(markup)
	}
	return v
}

func sequence(c *call) (value.Value, error) {
	switch c.subject.(type) {
	case *value.List, *value.Tuple, *value.Set, *value.Map:
		return c.subject, nil
	}
	return value.ListOf(c.subject), nil
}

func extreme(direction int) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		items := c.items(c.subject)
		if len(items) == 0 {
			return nil, errors.New("the sequence is empty")
		}
		return slices.MaxFunc(items, func(a, b value.Value) int { return direction * c.compare(a, b) }), nil
	}
}

func average(c *call) (value.Value, error) {
	items := []value.Value{c.subject}
	if isText(c.subject) {
		items[0], _ = number(c.text(c.subject))
	} else if isIterable(c.subject) {
		items = c.items(c.subject)
	}
	sum, err := c.thread.Filter("sum", value.ListOf(items...), value.Args{})
	if err != nil {
		return nil, err
	}
	return jinja.Binary("/", sum, value.Int(len(items)))
}

func flatten(c *call) (value.Value, error) {
	levels, keepNulls := value.MaxDepth+1, c.flag("preserve_nulls")
	if c.arg("levels") != nil {
		levels = c.integer(c.arg("levels"))
	}
	flat, visited := value.ListOf(), 0
	var add func(items []value.Value, depth int)
	add = func(items []value.Value, depth int) {
		visited += len(items)
		if c.check(bounded(visited)); depth > value.MaxDepth {
			c.check(errors.New("the list contains itself, or is nested too deeply"))
		}
		for _, item := range items {
			switch {
			case c.err != nil:
				return
			case !keepNulls && (item == nil || item == value.String("None") || item == value.String("null")):
			case depth < levels && isIterable(item) && !isText(item):
				add(c.items(item), depth+1)
			default:
				flat.Append(item)
			}
		}
	}
	add(c.items(c.subject), 0)
	return flat, nil
}

func sortedIgnoringCase(c *call) (value.Value, error) {
	sorted := slices.Clone(c.items(c.subject))
	slices.SortStableFunc(sorted, func(a, b value.Value) int {
		return strings.Compare(strings.ToLower(c.text(a)), strings.ToLower(c.text(b)))
	})
	return value.ListOf(sorted...), nil
}

func (c *call) countTrue() (count int) {
	for _, item := range c.items(c.subject) {
		if c.truth(item) {
			count++
		}
	}
	return count
}

func substringInList(c *call) (value.Value, error) {
	part := c.text(c.subject)
	return value.Bool(slices.ContainsFunc(c.items(c.arg("list_to_search")), func(item value.Value) bool {
		return strings.Contains(c.text(item), part)
	})), nil
}

// bag answers "in" without a search, for all but items that cannot be hashed.
type bag struct {
	hashed value.Map
	others []value.Value
}

func bagOf(items []value.Value) *bag {
	b := &bag{}
	for _, item := range items {
		b.add(item)
	}
	return b
}

func (b *bag) add(v value.Value) {
	if value.Hashable(v) {
		b.hashed.SetKey(unmarked(v), nil)
	} else {
		b.others = append(b.others, v)
	}
}

func (b *bag) has(v value.Value) bool {
	if !value.Hashable(v) {
		return value.Contains(b.others, v)
	}
	_, found := b.hashed.LookupKey(unmarked(v))
	return found
}

// keep returns the items for which has gives the wanted answer.
func keep(items []value.Value, has func(value.Value) bool, wanted bool) []value.Value {
	return slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return has(item) != wanted })
}

// distinct drops repeated items. As in Salt, the result is a set if the items
// came only from operands that could be hashed, such as tuples and generators.
func distinct(items []value.Value, operands ...value.Value) value.Value {
	var seen bag
	list := value.ListOf()
	for _, item := range items {
		if !seen.has(item) {
			seen.add(item)
			list.Append(item)
		}
	}
	if len(seen.others) > 0 || slices.ContainsFunc(operands, isMutable) {
		return list
	}
	if !slices.ContainsFunc(list.Items, func(item value.Value) bool { return value.TypeOf(item) != "int" }) {
		slices.SortFunc(list.Items, func(a, b value.Value) int { // Python's order, for small numbers
			order, _ := value.Compare(a, b)
			return order
		})
	}
	return &value.Set{Members: bagOf(list.Items).hashed}
}

func isMutable(v value.Value) bool {
	return !value.Hashable(v) || value.TypeOf(v) == "dict_keys" || value.TypeOf(v) == "dict_items"
}

// setOperation keeps the items that are only in the subject, in both operands, or only in the argument.
func setOperation(onlyLeft, both, onlyRight bool) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		other := c.arg("lst2")
		left, right := c.items(c.subject), c.items(other)
		inRight := bagOf(right).has
		if text, ok := other.(value.String); ok && isMutable(c.subject) {
			inRight = func(item value.Value) bool { return strings.Contains(string(text), c.text(item)) }
		}
		items := keep(left, func(item value.Value) bool {
			shared := inRight(item)
			return shared && both || !shared && onlyLeft
		}, true)
		if onlyRight {
			items = append(items, keep(right, bagOf(left).has, false)...)
		}
		return distinct(items, c.subject, other), nil
	}
}

func compareLists(c *call) (value.Value, error) {
	before, after := c.items(c.subject), c.items(c.arg("new"))
	changes := value.NewMap()
	if added := keep(after, bagOf(before).has, false); len(added) > 0 {
		changes.Set("new", value.ListOf(added...))
	}
	if removed := keep(before, bagOf(after).has, false); len(removed) > 0 {
		changes.Set("old", value.ListOf(removed...))
	}
	return changes, nil
}
