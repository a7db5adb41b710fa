package jinja

import (
	"context"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// A host's own value types take part in templates through these interfaces,
// and through the Str, Repr and Truthy methods that package value knows.
// Such a type must be comparable: use a pointer.
type (
	// HasAttrs answers v.name: Attr(name string) (value.Value, bool).
	HasAttrs = py.HasAttrs
	// HasNames lists attributes, for "did you mean": AttrNames() []string.
	HasNames = py.HasNames
	// HasItems answers v[key]: Item(key value.Value) (value.Value, bool).
	HasItems = py.HasItems
	// Container answers `x in v`: Contains(x value.Value) bool.
	Container = py.Container
	// Iterable can be looped over and measured: Elements() []value.Value.
	Iterable = py.Iterable
)

// Callable answers v(args). Its arguments may be undefined or lazy: see Data.
type Callable interface {
	value.Value
	Call(t *Thread, args value.Args) (value.Value, error)
}

// Func returns a Go function as a value that templates can call.
func Func(name string, call func(t *Thread, args value.Args) (value.Value, error)) Callable {
	return &function{name, call}
}

type function struct {
	name string
	call func(*Thread, value.Args) (value.Value, error)
}

func (*function) Type() string   { return "function" }
func (f *function) Repr() string { return "<function " + f.name + ">" }

func (f *function) Call(t *Thread, args value.Args) (value.Value, error) { return f.call(t, args) }

// Markup is a string that is safe in HTML, as the safe and tojson filters
// return. The host's filters, tests and functions are given a String in its place.
type Markup = py.Markup

// UndefinedError is the cause of an error that came from using an undefined value.
type UndefinedError = py.UndefinedError

// IsUndefined reports whether v stands for a missing variable, attribute or item.
func IsUndefined(v value.Value) bool { return py.IsUndefined(v) }

// Context returns the context of the render.
func (t *Thread) Context() context.Context { return t.py.Context }

// Variables returns a new map of the variables that the running template sees,
// without the built-in globals.
func (t *Thread) Variables() *value.Map { return t.frame.snapshot().flatten() }

// Call calls a macro, method or function.
func (t *Thread) Call(callee value.Value, args value.Args) (result value.Value, err error) {
	err = t.protect(func() { result = t.call(callee, args) })
	return result, err
}

// Filter applies the named filter, whether the host's or built in.
func (t *Thread) Filter(name string, subject value.Value, args value.Args) (result value.Value, err error) {
	err = t.protect(func() { result = t.filter(name, subject, args) })
	return result, err
}

// Items returns what a loop over v would visit, and uses up a lazy v.
// The slice may be v's own: do not change it.
func Items(v value.Value) ([]value.Value, error) {
	return attempt(func(t *py.Thread) []value.Value { return t.Items(v) })
}

// Attr is v.name in a template. If there is none, the result is undefined.
func Attr(v value.Value, name string) (value.Value, error) {
	return attempt(func(t *py.Thread) value.Value { return t.Attr(v, name) })
}

// Text is Python's str(v). It fails if v is undefined or describes too much text.
func Text(v value.Value) (string, error) {
	return attempt(func(t *py.Thread) string { return t.Str(v) })
}

// Truth is Python's bool(v). It fails if v is undefined.
func Truth(v value.Value) (bool, error) {
	return attempt(func(*py.Thread) bool { return py.Truth(v) })
}

// Binary applies one of the operators + - * / // % and **.
func Binary(operator string, a, b value.Value) (value.Value, error) {
	return attempt(func(t *py.Thread) value.Value { return t.Binary(operator, a, b) })
}

// Data returns v with nothing in it that only templates know: Markup becomes a
// String, and ranges, dict views and lazy sequences become lists. What needs no
// change is shared, not copied. It fails if v holds an undefined value or
// describes more than the limits allow. It reads every map in v.
func Data(v value.Value) (value.Value, error) {
	return attempt(func(t *py.Thread) value.Value { return t.Data(v) })
}

// Strftime is Python's strftime in the C locale.
func Strftime(t value.Time, format string) string { return py.Strftime(t, format) }

// Param is a parameter of a function. See Bind.
type Param = py.Param

// Required returns a parameter that has no default.
func Required(name string) Param { return py.Required(name) }

// Optional returns a parameter with a default, which value.Of must accept.
func Optional(name string, fallback any) Param { return py.Optional(name, fallback) }

// Bind matches arguments to parameters as Python does, and returns one value
// for each parameter. Its errors name the function.
func Bind(function string, args value.Args, params ...Param) ([]value.Value, error) {
	return attempt(func(*py.Thread) []value.Value { return py.Bind(function, args, params) })
}

func attempt[T any](do func(*py.Thread) T) (result T, err error) {
	err = py.Catch(func() { result = do(py.NewThread(context.Background())) })
	return result, err
}
