package py

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// Unary applies - or +.
func (t *Thread) Unary(op string, v value.Value) value.Value {
	if !IsNumber(Defined(v)) {
		Raise("bad operand type for unary %s: '%s'", op, value.TypeOf(v))
	}
	if f, ok := v.(value.Float); ok {
		if op == "-" {
			return -f
		}
		return f
	}
	return t.Binary(op, value.Int(0), v)
}

// Binary applies one of + - * / // % and **.
func (t *Thread) Binary(op string, a, b value.Value) value.Value {
	if IsNumber(a) && IsNumber(b) {
		t.SpendOn(a)
		return arithmetic(op, a, b)
	}
	if format, ok := AsText(a); ok && op == "%" {
		return Like(a, t.Percent(format, b, IsMarkup(a)))
	}
	Defined(a)
	Defined(b)
	var result value.Value
	switch op {
	case "+":
		result = t.concatenate(a, b)
	case "*":
		if result = t.repeat(a, b); result == nil {
			result = t.repeat(b, a)
		}
	case "-":
		result = t.subtract(a, b)
	}
	if result == nil {
		Raise("unsupported operand type(s) for %s: '%s' and '%s'", op, value.TypeOf(a), value.TypeOf(b))
	}
	return result
}

// concatenate returns nil if the types do not fit, as do repeat and subtract.
func (t *Thread) concatenate(a, b value.Value) value.Value {
	if value.TypeOf(value.Plain(a)) != value.TypeOf(value.Plain(b)) {
		return nil
	}
	if IsMarkup(a) || IsMarkup(b) {
		a, b = t.Escape(a), t.Escape(b)
	}
	if left, ok := rawText(a); ok {
		right, _ := rawText(b)
		t.SpendText(len(left) + len(right))
		return Like(a, left+right)
	}
	left, wrap := sequence(a)
	if wrap == nil {
		return nil
	}
	right, _ := sequence(b)
	t.SpendItems(len(left) + len(right))
	return wrap(slices.Concat(left, right))
}

// sequence returns the items of a list or tuple, and a way to make another. For anything else wrap is nil.
func sequence(v value.Value) (items []value.Value, wrap func([]value.Value) value.Value) {
	switch v := value.Plain(v).(type) {
	case *value.List:
		return v.Items, func(items []value.Value) value.Value { return value.ListOf(items...) }
	case *value.Tuple:
		return v.Items, func(items []value.Value) value.Value { return value.TupleOf(items...) }
	}
	return nil, nil
}

func (t *Thread) repeat(v, times value.Value) value.Value {
	count, ok := asIndex(times)
	if !ok {
		return nil
	}
	if text, ok := rawText(v); ok {
		return Like(v, t.Repeat(text, count))
	}
	items, wrap := sequence(v)
	if wrap == nil {
		return nil
	}
	count = min(max(count, 0), MaxItems+1)
	t.SpendItems(len(items) * count)
	return wrap(slices.Repeat(items, count))
}

// Repeat is text * count.
func (t *Thread) Repeat(text string, count int) string {
	count = min(max(count, 0), MaxText+1)
	t.SpendText(len(text) * count)
	return strings.Repeat(text, count)
}

func (t *Thread) subtract(a, b value.Value) value.Value {
	_, leftView := a.(*View)
	_, rightView := b.(*View)
	if isSetLike(a) && (leftView || isSetLike(b)) || isSetLike(b) && rightView {
		return t.difference(t.setOf(a), t.setOf(b))
	}
	return nil
}
