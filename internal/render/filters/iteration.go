package filters

import (
	"errors"
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

// iterationFilters are those of Python's itertools. They return lists, where Python's are lazy.
func iterationFilters() []filter {
	return []filter{
		variadic("zip", zip),
		variadic("zip_longest", zipLongest),
		variadic("product", product),
		def("compress", compress, required("selectors")),
		def("combinations", choices(combination), required("r")),
		def("combinations_with_replacement", choices(withReplacement), required("r")),
		def("permutations", choices(permutation), optional("r", nil)),
	}
}

// operands is rest with each value as its items.
func (c *call) operands(option string, fallback any) (pools [][]value.Value, setting value.Value) {
	operands, setting := c.rest(option, fallback)
	for _, operand := range operands {
		pools = append(pools, c.items(operand))
	}
	return pools, setting
}

func lengths(pools [][]value.Value) (shortest, longest int) {
	for i, pool := range pools {
		if i == 0 || len(pool) < shortest {
			shortest = len(pool)
		}
		longest = max(longest, len(pool))
	}
	return shortest, longest
}

func zip(c *call) (value.Value, error) {
	pools, strict := c.operands("strict", false)
	shortest, longest := lengths(pools)
	if shortest != longest && c.truth(strict) {
		return nil, errors.New("the arguments differ in length")
	}
	return rows(pools, shortest, nil)
}

func zipLongest(c *call) (value.Value, error) {
	pools, fill := c.operands("fillvalue", nil)
	_, longest := lengths(pools)
	return rows(pools, longest, fill)
}

func rows(pools [][]value.Value, count int, fill value.Value) (value.Value, error) {
	if err := bounded(count * len(pools)); err != nil {
		return nil, err
	}
	list := value.ListOf()
	for i := range count {
		row := mapItems(pools, func(pool []value.Value) value.Value {
			if i < len(pool) {
				return pool[i]
			}
			return fill
		})
		list.Append(value.TupleOf(row.Items...))
	}
	return list, nil
}

func compress(c *call) (value.Value, error) {
	items, selectors := c.items(c.subject), c.items(c.arg("selectors"))
	list := value.ListOf()
	for i := range min(len(items), len(selectors)) {
		if c.truth(selectors[i]) {
			list.Append(items[i])
		}
	}
	return list, nil
}

// width checks how many items each tuple is to have.
func (c *call) width(v value.Value) int {
	n := c.integer(v)
	if n < 0 || n > value.MaxDepth {
		c.check(errors.New("the size must be from 0 to 1000"))
		return 0
	}
	return n
}

func product(c *call) (value.Value, error) {
	pools, repeat := c.operands("repeat", 1)
	pools = slices.Repeat(pools, c.width(repeat))
	if slices.ContainsFunc(pools, func(pool []value.Value) bool { return len(pool) == 0 }) {
		return value.ListOf(), nil
	}
	return tuples(pools, func([]int, int) bool { return true })
}

type choiceKind int

const (
	combination choiceKind = iota
	withReplacement
	permutation
)

func choices(kind choiceKind) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		pool := c.items(c.subject)
		size := value.Value(value.Int(len(pool)))
		if c.arg("r") != nil {
			size = c.arg("r")
		}
		r := c.width(size)
		if r > len(pool) && kind != withReplacement {
			return value.ListOf(), nil
		}
		return tuples(slices.Repeat([][]value.Value{pool}, r), func(chosen []int, next int) bool {
			last := len(chosen) - 1
			switch kind {
			case permutation:
				return !slices.Contains(chosen, next)
			case withReplacement:
				return last < 0 || next >= chosen[last]
			}
			return (last < 0 || next > chosen[last]) && len(pool)-next >= r-len(chosen)
		})
	}
}

// tuples lists, in order, the ways to take one item from each pool such that
// mayFollow accepts each index after those before it.
func tuples(pools [][]value.Value, mayFollow func(chosen []int, next int) bool) (value.Value, error) {
	list, row := value.ListOf(), make([]value.Value, len(pools))
	var extend func(chosen []int) error
	extend = func(chosen []int) error {
		if len(chosen) == len(pools) {
			list.Append(value.TupleOf(slices.Clone(row)...))
			return bounded(len(list.Items) * len(row))
		}
		for i, item := range pools[len(chosen)] {
			if !mayFollow(chosen, i) {
				continue
			}
			row[len(chosen)] = item
			if err := extend(append(chosen, i)); err != nil {
				return err
			}
		}
		return nil
	}
	return list, extend(make([]int, 0, len(pools)))
}
