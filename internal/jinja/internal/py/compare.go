package py

import (
	"cmp"
	"math"
	"slices"

	"github.com/brine-cm/brine/internal/value"
)

// Equal is Python's ==. Unlike value.Equal it counts its steps and minds undefined values.
func (t *Thread) Equal(a, b value.Value) bool { return t.equal(a, b, 0) }

func (t *Thread) equal(a, b value.Value, depth int) bool {
	t.Spend(1)
	a, b = value.Plain(Usable(a)), value.Plain(Usable(b))
	switch x := a.(type) {
	case value.String:
		t.SpendOn(a)
		return a == b
	case *Undefined:
		return IsUndefined(b)
	case *value.List, *value.Tuple, Range:
		return a == b || a.Type() == value.TypeOf(b) && t.equalItems(a, b, depth)
	case *value.Map:
		y, ok := b.(*value.Map)
		return ok && (x == y || t.equalMaps(x, y, depth))
	case *View, *value.Set:
		if isSetLike(a) && isSetLike(b) {
			return t.Len(a) == t.Len(b) && t.isSubset(a, b)
		}
	}
	return value.Equal(a, b)
}

func (t *Thread) equalItems(a, b value.Value, depth int) bool {
	checkDepth(depth)
	return t.Len(a) == t.Len(b) && slices.EqualFunc(t.Items(a), t.Items(b), func(x, y value.Value) bool {
		return t.equal(x, y, depth+1)
	})
}

func (t *Thread) equalMaps(a, b *value.Map, depth int) bool {
	checkDepth(depth)
	if a.Len() != b.Len() {
		return false
	}
	for key, content := range a.All() {
		if other, found := b.LookupKey(t.Key(key)); !found || !t.equal(content, other, depth+1) {
			return false
		}
	}
	return true
}

func isSetLike(v value.Value) bool {
	view, isView := v.(*View)
	_, isSet := v.(*value.Set)
	return isSet || isView && view.part != "values"
}

func (t *Thread) isSubset(a, b value.Value) bool {
	t.Enter()
	defer t.Leave()
	return !slices.ContainsFunc(t.Items(a), func(item value.Value) bool { return !t.Contains(b, item) })
}

// Compare applies one of == != < <= > >= `in` and `not in`.
func (t *Thread) Compare(op string, a, b value.Value) bool {
	switch op {
	case "==", "!=":
		return t.Equal(a, b) == (op == "==")
	case "in", "not in":
		return t.Contains(b, a) == (op == "in")
	}
	order, ordered := t.order(op, a, b, 0)
	if op[0] == '>' {
		order = -order
	}
	return ordered && (order < 0 || order == 0 && len(op) == 2)
}

// Order compares two values for sorting.
func (t *Thread) Order(a, b value.Value) int {
	order, _ := t.order("<", a, b, 0)
	return order
}

// order reports false for values that may be compared but have no order: NaN, and sets that only overlap.
func (t *Thread) order(op string, a, b value.Value, depth int) (int, bool) {
	checkDepth(depth)
	t.Spend(1)
	a, b = value.Plain(Defined(a)), value.Plain(Defined(b))
	if isSetLike(a) && isSetLike(b) {
		return cmp.Compare(t.Len(a), t.Len(b)), t.isSubset(a, b) || t.isSubset(b, a)
	}
	t.SpendOn(a)
	left, isSequence := value.Items(a)
	if right, ok := value.Items(b); ok && isSequence && a.Type() == b.Type() {
		for i := range min(len(left), len(right)) {
			if !t.Equal(left[i], right[i]) {
				return t.order(op, left[i], right[i], depth+1)
			}
		}
		return cmp.Compare(len(left), len(right)), true
	}
	order, err := value.Compare(a, b)
	if err != nil {
		Raise("'%s' not supported between instances of '%s' and '%s'", op, value.TypeOf(a), value.TypeOf(b))
	}
	return order, !isNaN(a) && !isNaN(b)
}

func isNaN(v value.Value) bool {
	f, ok := v.(value.Float)
	return ok && math.IsNaN(float64(f))
}

// Sorted is Python's sorted: it is stable, also in reverse.
func (t *Thread) Sorted(items []value.Value, key func(value.Value) value.Value, reverse bool) []value.Value {
	type keyed struct {
		key, item value.Value
		place     int
	}
	pairs := make([]keyed, len(items))
	for i, item := range items {
		pairs[i] = keyed{key(item), item, i}
	}
	slices.SortFunc(pairs, func(a, b keyed) int {
		order := t.Order(a.key, b.key)
		if reverse {
			order = -order
		}
		return cmp.Or(order, a.place-b.place)
	})
	sorted := make([]value.Value, len(pairs))
	for i, pair := range pairs {
		sorted[i] = pair.item
	}
	return sorted
}
