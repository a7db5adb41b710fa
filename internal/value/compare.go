package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Equal is Python's ==. Maps are equal whatever their order.
func Equal(a, b Value) bool {
	var c comparer
	return c.equal(a, b, 0)
}

// After this many containers a comparer starts to remember them. Containers
// that share their items, or hold themselves, would otherwise take forever.
const rememberAfter = 100

type comparer struct {
	containers int
	seen       map[[2]Value]bool
}

// settled reports whether two containers need no further look. A pair that was
// seen before is equal or still open, because a difference ends the comparison.
func (c *comparer) settled(a, b Value) bool {
	if c.containers++; a == b || c.containers <= rememberAfter {
		return a == b
	}
	if c.seen == nil {
		c.seen = map[[2]Value]bool{}
	}
	pair := [2]Value{a, b}
	seen := c.seen[pair]
	c.seen[pair] = true
	return seen
}

func (c *comparer) equal(a, b Value, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	a, b = Plain(a), Plain(b)
	same := func(x, y Value) bool { return c.equal(x, y, depth+1) }
	switch a := a.(type) {
	case Bool, Int, BigInt, Float:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case Time:
		b, ok := b.(Time)
		return ok && a.DateOnly == b.DateOnly && a.Zoned == b.Zoned && a.Equal(b.Time)
	case *List:
		b, ok := b.(*List)
		return ok && (c.settled(a, b) || slices.EqualFunc(a.Items, b.Items, same))
	case *Tuple:
		b, ok := b.(*Tuple)
		return ok && (c.settled(a, b) || slices.EqualFunc(a.Items, b.Items, same))
	case *Set:
		b, ok := b.(*Set)
		return ok && c.equal(&a.Members, &b.Members, depth)
	case *Map:
		b, ok := b.(*Map)
		return ok && (c.settled(a, b) || a.Len() == b.Len() && !slices.ContainsFunc(a.readAll(), func(e entry) bool {
			other, found := b.lookup(e.hash)
			return !found || !same(e.value, other)
		}))
	}
	return a == b
}

// Contains reports whether items holds a value equal to v.
func Contains(items []Value, v Value) bool {
	return slices.ContainsFunc(items, func(item Value) bool { return Equal(item, v) })
}

// Compare orders two values as Python's < does, and fails where Python does.
// NaN, which has no order, compares as equal.
func Compare(a, b Value) (int, error) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, error) {
	a, b = Plain(a), Plain(b)
	if isNumber(a) && isNumber(b) {
		order, _ := compareNumbers(a, b)
		return order, nil
	}
	if TypeOf(a) == TypeOf(b) && depth <= MaxDepth {
		switch a := a.(type) {
		case String, Bytes:
			return cmp.Compare(rawText(a), rawText(b)), nil
		case Time:
			if b, ok := b.(Time); ok {
				return a.Compare(b.Time), nil
			}
		case *List, *Tuple:
			left, _ := Items(a)
			right, _ := Items(b)
			for i := range min(len(left), len(right)) {
				if !Equal(left[i], right[i]) {
					return compare(left[i], right[i], depth+1)
				}
			}
			return cmp.Compare(len(left), len(right)), nil
		}
	}
	return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", TypeOf(a), TypeOf(b))
}

func rawText(v Value) string {
	if b, ok := v.(Bytes); ok {
		return string(b)
	}
	return Str(v)
}

func isNumber(v Value) bool {
	switch v.(type) {
	case Bool, Int, BigInt, Float:
		return true
	}
	return false
}

// compareNumbers is exact across ints and floats. It reports false for NaN and for what is not a number.
func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(Int); ok {
		if y, ok := b.(Int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, y := exact(a), exact(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func exact(v Value) *big.Float {
	switch v := v.(type) {
	case Bool:
		return exact(v.Int())
	case Int:
		return new(big.Float).SetInt64(int64(v))
	case BigInt:
		return new(big.Float).SetInt(v.Int)
	case Float:
		if !math.IsNaN(float64(v)) {
			return big.NewFloat(float64(v))
		}
	}
	return nil
}
