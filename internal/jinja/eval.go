package jinja

import (
	"fmt"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// eval returns an expression's value. Each case sets t.at once it has its
// operands, so that a failure points at the operation.
func (t *Thread) eval(expr syntax.Expr) value.Value {
	t.py.Spend(1)
	switch x := expr.(type) {
	case nil: // a part that was left out
		return nil
	case *syntax.Const:
		return x.Value
	case *syntax.Name:
		return t.read(x)
	case *syntax.List:
		return value.ListOf(t.evalAll(x.Items)...)
	case *syntax.Tuple:
		return value.TupleOf(t.evalAll(x.Items)...)
	case *syntax.Dict:
		return t.evalDict(x)
	case *syntax.Unary:
		if x.Op == "not" {
			return value.Bool(!t.holds(x.X))
		}
		return t.py.Unary(x.Op, t.evalAt(x.X))
	case *syntax.Binary:
		return t.evalBinary(x)
	case *syntax.Compare:
		return value.Bool(t.evalCompare(x))
	case *syntax.Concat:
		return t.evalConcat(x)
	case *syntax.Cond:
		return t.evalCond(x)
	case *syntax.Attr:
		return t.py.Attr(t.evalAt(x.X), x.Name)
	case *syntax.Item:
		v, key := t.eval(x.X), t.eval(x.Key)
		t.at = x.X.At()
		return t.py.Item(v, key)
	case *syntax.Slice:
		return t.evalSlice(x)
	case *syntax.Call:
		callee, args := t.eval(x.Fn), t.evalArgs(&x.Args)
		t.at = x.Pos
		return t.call(callee, args)
	case *syntax.Apply:
		return t.evalApply(x)
	case *syntax.Captured:
		return t.capture(func() { t.execBody(&x.Body, nil) })
	case *syntax.Macro:
		return &macro{x, t.frame}
	}
	panic(fmt.Sprintf("jinja: cannot evaluate %T", expr))
}

// evalAt is eval for a value that is used at once: a failure then points at the expression.
func (t *Thread) evalAt(x syntax.Expr) value.Value {
	v := t.eval(x)
	t.at = x.At()
	return v
}

func (t *Thread) holds(x syntax.Expr) bool { return py.Truth(t.evalAt(x)) }

func (t *Thread) evalAll(exprs []syntax.Expr) []value.Value {
	values := make([]value.Value, len(exprs))
	for i, x := range exprs {
		values[i] = t.eval(x)
	}
	return values
}

func (t *Thread) evalDict(x *syntax.Dict) value.Value {
	m := value.NewMap()
	for i := range x.Keys {
		key := t.py.Key(t.evalAt(x.Keys[i]))
		m.SetKey(key, t.eval(x.Values[i]))
	}
	return m
}

func (t *Thread) evalBinary(x *syntax.Binary) value.Value {
	left := t.evalAt(x.X)
	if x.Op == "and" || x.Op == "or" {
		if py.Truth(left) == (x.Op == "or") {
			return left
		}
		return t.eval(x.Y)
	}
	right := t.eval(x.Y)
	t.at = x.Pos
	return t.py.Binary(x.Op, left, right)
}

func (t *Thread) evalCompare(x *syntax.Compare) bool {
	left := t.eval(x.X)
	for _, link := range x.Rest {
		right := t.eval(link.Y)
		if t.at = link.Pos; !t.py.Compare(link.Op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (t *Thread) evalConcat(x *syntax.Concat) value.Value {
	parts := t.evalAll(x.Parts)
	safe := false
	for _, part := range parts {
		safe = safe || t.frame.autoescape && py.IsMarkup(part)
	}
	var joined py.Text
	for i, part := range parts {
		if t.at = x.Parts[i].At(); safe {
			part = t.py.Escape(part)
		}
		joined.Add(t.py.Str(part))
	}
	if t.py.SpendText(joined.Len()); safe {
		return Markup(joined.String())
	}
	return value.String(joined.String())
}

func (t *Thread) evalCond(x *syntax.Cond) value.Value {
	switch {
	case t.holds(x.Test):
		return t.eval(x.Then)
	case x.Else == nil:
		return py.Blank("an inline if was false and has no else")
	}
	return t.eval(x.Else)
}

func (t *Thread) evalSlice(x *syntax.Slice) value.Value {
	v, start, stop, step := t.eval(x.X), t.eval(x.Start), t.eval(x.Stop), t.eval(x.Step)
	t.at = x.Pos
	part := t.py.Slice(v, start, stop, step)
	t.py.SpendOn(part)
	return part
}

func (t *Thread) evalApply(x *syntax.Apply) value.Value {
	if x.LoadsData {
		return t.loadData(x)
	}
	subject, args := t.eval(x.X), t.evalArgs(&x.Args)
	if t.at = x.Pos; x.IsTest {
		return t.test(x.Name, subject, args)
	}
	return t.filter(x.Name, subject, args)
}

func (t *Thread) evalArgs(x *syntax.Args) value.Args {
	args := value.Args{Positional: t.evalAll(x.Positional)}
	if x.Star != nil {
		args.Positional = append(args.Positional, t.py.Items(t.evalAt(x.Star))...)
	}
	if x.Named == nil && x.StarStar == nil {
		return args
	}
	args.Named = value.NewMap()
	for _, arg := range x.Named {
		addNamed(args.Named, arg.Name, t.evalAt(arg.Value))
	}
	if x.StarStar != nil {
		t.spread(args.Named, t.evalAt(x.StarStar))
	}
	return args
}

func (t *Thread) spread(named *value.Map, v value.Value) {
	m, ok := v.(*value.Map)
	if !ok {
		py.Raise("argument after ** must be a mapping, not %s", value.TypeOf(py.Defined(v)))
	}
	t.py.Spend(3 * m.Len())
	for key, arg := range m.All() {
		name, ok := py.AsText(key)
		if !ok {
			py.Raise("keywords must be strings, not %s", value.TypeOf(key))
		}
		addNamed(named, name, arg)
	}
}

func addNamed(named *value.Map, name string, v value.Value) {
	if named.Has(name) {
		py.Raise("got multiple values for keyword argument '%s'", name)
	}
	named.Set(name, v)
}
