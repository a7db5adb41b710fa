package builtin

import (
	"sync"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// Tests returns the built-in tests. Do not change the table.
var Tests = sync.OnceValue(func() py.Table {
	tests := py.Table{
		"defined":     kind(func(v value.Value) bool { return !py.IsUndefined(v) }),
		"undefined":   kind(py.IsUndefined),
		"none":        kind(func(v value.Value) bool { return v == nil }),
		"true":        kind(func(v value.Value) bool { return v == value.Bool(true) }),
		"false":       kind(func(v value.Value) bool { return v == value.Bool(false) }),
		"boolean":     kind(is[value.Bool]),
		"integer":     kind(func(v value.Value) bool { return is[value.Int](v) || is[value.BigInt](v) }),
		"float":       kind(is[value.Float]),
		"number":      kind(py.IsNumber),
		"string":      kind(func(v value.Value) bool { return is[value.String](value.Plain(v)) }),
		"mapping":     kind(is[*value.Map]),
		"iterable":    kind(py.IsIterable),
		"sequence":    kind(isSequence),
		"escaped":     kind(is[interface{ Markup() py.Markup }]),
		"callable":    test(func(c *py.Call) bool { return c.Eval.IsCallable(c.Self) }),
		"filter":      test(func(c *py.Call) bool { return c.Eval.HasFilter(c.Str(c.Key(c.Self))) }),
		"test":        test(func(c *py.Call) bool { return c.Eval.HasTest(c.Str(c.Key(c.Self))) }),
		"sameas":      test(func(c *py.Call) bool { return c.Self == c.Args[0] && !py.IsUndefined(c.Self) }, py.Required("other")),
		"lower":       py.Def(stringMethod("islower")),
		"upper":       py.Def(stringMethod("isupper")),
		"odd":         test(func(c *py.Call) bool { return leaves(c, value.Int(2), 1) }),
		"even":        test(func(c *py.Call) bool { return leaves(c, value.Int(2), 0) }),
		"divisibleby": test(func(c *py.Call) bool { return leaves(c, c.Args[0], 0) }, py.Required("num")),
		"in":          comparison("in", "seq"),
	}
	for op, names := range map[string][]string{
		"==": {"eq", "equalto"}, "!=": {"ne"},
		"<": {"lt", "lessthan"}, "<=": {"le"},
		">": {"gt", "greaterthan"}, ">=": {"ge"},
	} {
		for _, name := range append(names, op) {
			tests[name] = comparison(op, "other")
		}
	}
	return tests
})

func test(holds func(*py.Call) bool, params ...py.Param) *py.Builtin {
	return py.Def(func(c *py.Call) value.Value { return value.Bool(holds(c)) }, params...)
}

// kind makes a test that looks only at its subject.
func kind(holds func(value.Value) bool) *py.Builtin {
	return test(func(c *py.Call) bool { return holds(c.Self) })
}

func comparison(op, param string) *py.Builtin {
	return test(func(c *py.Call) bool { return c.Compare(op, c.Self, c.Args[0]) }, py.Required(param))
}

func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

// isSequence holds for what has a length and can be subscripted.
func isSequence(v value.Value) bool {
	switch v := value.Plain(v).(type) {
	case value.String, value.Bytes, *value.List, *value.Tuple, *value.Map, py.Range:
		return true
	case *py.Undefined:
		return v.Lenient()
	}
	return is[py.Iterable](v) && is[py.HasItems](v)
}

func leaves(c *py.Call, divisor value.Value, remainder value.Int) bool {
	return c.Equal(c.Binary("%", c.Self, divisor), remainder)
}
