package jinja

import (
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/builtin"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// callSteps is the price of any call, filter or test.
const callSteps = 4

// An invocable is a value that runs part of a template when it is called.
type invocable interface {
	invoke(t *Thread, args value.Args) value.Value
}

func (t *Thread) call(callee value.Value, args value.Args) value.Value {
	t.py.Spend(callSteps)
	switch callee := py.Defined(callee).(type) {
	case *py.Function:
		result := callee.Builtin.Invoke(t.py, callee.Name, callee.Self, args)
		if text, ok := result.(value.String); ok {
			t.py.SpendOn(text)
		}
		return result
	case invocable:
		return callee.invoke(t, args)
	case Callable:
		return t.fromHost(callee.Call(t, t.forHost(args)))
	}
	return py.Raise("'%s' object is not callable", value.TypeOf(callee))
}

func (t *Thread) filter(name string, subject value.Value, args value.Args) value.Value {
	t.py.Spend(callSteps)
	if filter, ok := t.env.Filters[name]; ok {
		t.py.SpendOn(subject)
		return t.fromHost(filter(t, value.Plain(subject), t.forHost(args)))
	}
	filter, ok := builtin.Filters()[name]
	if !ok {
		t.unknown(name, false)
	}
	result := filter.Invoke(t.py, name, subject, args)
	if text, ok := py.AsText(result); ok {
		t.py.SpendText(len(text))
	}
	return result
}

func (t *Thread) test(name string, subject value.Value, args value.Args) value.Value {
	t.py.Spend(callSteps)
	if test, ok := t.env.Tests[name]; ok {
		holds, err := test(t, value.Plain(subject), t.forHost(args))
		return t.fromHost(value.Bool(holds), err)
	}
	test, ok := builtin.Tests()[name]
	if !ok {
		t.unknown(name, true)
	}
	return test.Invoke(t.py, name, subject, args)
}

func (t *Thread) forHost(args value.Args) value.Args {
	plain := value.Args{Positional: make([]value.Value, len(args.Positional))}
	for i, arg := range args.Positional {
		plain.Positional[i] = value.Plain(arg)
	}
	if args.Named != nil {
		plain.Named = value.NewMap()
		for key, arg := range args.Named.All() {
			plain.Named.SetKey(key, value.Plain(arg))
		}
	}
	return plain
}

// fromHost also looks at the context, since the host's code takes time that steps do not count.
func (t *Thread) fromHost(result value.Value, err error) value.Value {
	if err == nil {
		err = t.py.Context.Err()
	}
	if err != nil {
		py.Throw(err)
	}
	t.py.SpendOn(result)
	return result
}

func (t *Thread) knows(name string, isTest bool) bool {
	if isTest {
		return t.env.Tests[name] != nil || builtin.Tests()[name] != nil
	}
	return t.env.Filters[name] != nil || builtin.Filters()[name] != nil
}

func (t *Thread) unknown(name string, isTest bool) {
	kind, known := "filter", slices.AppendSeq(slices.Collect(maps.Keys(t.env.Filters)), maps.Keys(builtin.Filters()))
	if isTest {
		kind, known = "test", slices.AppendSeq(slices.Collect(maps.Keys(t.env.Tests)), maps.Keys(builtin.Tests()))
	}
	slices.Sort(known)
	py.Raise("No %s named '%s'%s", kind, name, diag.DidYouMean(name, known))
}

func (t *Thread) checkNames(template *Template) {
	for _, need := range template.file.Needs {
		if !t.knows(need.Name, need.IsTest) {
			t.frame, t.at = &frame{template: template}, need.Pos
			t.unknown(need.Name, need.IsTest)
		}
	}
}

// evaluator shows a thread to the builtins.
type evaluator struct{ t *Thread }

func (e evaluator) Call(callee value.Value, args value.Args) value.Value {
	return e.t.call(callee, args)
}

func (e evaluator) Filter(name string, subject value.Value, args value.Args) value.Value {
	return e.t.filter(name, subject, args)
}

func (e evaluator) Test(name string, subject value.Value, args value.Args) value.Value {
	return e.t.test(name, subject, args)
}

func (evaluator) IsCallable(v value.Value) bool {
	switch v.(type) {
	case *py.Function, *py.Undefined, invocable, Callable:
		return true
	}
	return false
}

func (e evaluator) HasFilter(name string) bool { return e.t.knows(name, false) }
func (e evaluator) HasTest(name string) bool   { return e.t.knows(name, true) }
func (e evaluator) Autoescape() bool           { return e.t.autoescape }

func (e evaluator) Chance(name string) {
	if e.t.env.OnChance != nil {
		e.t.env.OnChance(name)
	}
}
func (e evaluator) Newline() string { return e.t.frame.template.file.Newline }
