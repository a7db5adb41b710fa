package py

import (
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Param is a parameter of a function.
type Param struct {
	name     string
	fallback value.Value
}

// absent is the value of an argument that was not given.
type absent struct{ required bool }

func (absent) Type() string { return "absent" }

// Required returns a parameter that has no default.
func Required(name string) Param { return Param{name, absent{required: true}} }

// Optional returns a parameter with a default.
func Optional(name string, fallback any) Param { return Param{name, value.Of(fallback)} }

// Omissible returns a parameter for which leaving it out differs from every value. See Call.Given.
func Omissible(name string) Param { return Param{name, absent{}} }

// Bind returns one value for each parameter.
func Bind(function string, args value.Args, params []Param) []value.Value {
	given := len(args.Positional)
	if given > len(params) {
		Raise("%s() takes at most %d argument(s), but %d were given", function, len(params), given)
	}
	if given == len(params) && args.Named == nil {
		return args.Positional
	}
	bound := append(make([]value.Value, 0, len(params)), args.Positional...)
	for _, param := range params[given:] {
		bound = append(bound, param.fallback)
	}
	for key, arg := range args.Named.Fields() {
		i := slices.IndexFunc(params, func(param Param) bool { return param.name == key })
		if i < 0 {
			Raise("%s() got an unexpected keyword argument '%s'%s", function, key, diag.DidYouMean(key, paramNames(params)))
		} else if i < given {
			Raise("%s() got multiple values for argument '%s'", function, key)
		}
		bound[i] = arg
	}
	for i, arg := range bound {
		if gap, ok := arg.(absent); ok && gap.required {
			Raise("%s() missing required argument '%s'", function, params[i].name)
		}
	}
	return bound
}

func paramNames(params []Param) []string {
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.name
	}
	return names
}

// Builtin is a method, filter, test or function written in Go.
type Builtin struct {
	run      func(*Call) value.Value
	params   []Param
	variadic bool
}

// Table holds builtins by name.
type Table map[string]*Builtin

// Def returns a builtin that takes the given parameters.
func Def(run func(*Call) value.Value, params ...Param) *Builtin {
	return &Builtin{run: run, params: params}
}

// Variadic returns a builtin that reads Call.Args and Call.Named as they were given.
func Variadic(run func(*Call) value.Value) *Builtin { return &Builtin{run: run, variadic: true} }

// Call is one call of a builtin.
type Call struct {
	*Thread
	Name  string
	Self  value.Value   // a method's receiver, or a filter's subject
	Args  []value.Value // one for each parameter
	Named *value.Map    // only for a variadic builtin
}

// Invoke calls the builtin.
func (b *Builtin) Invoke(t *Thread, name string, self value.Value, args value.Args) value.Value {
	if b.variadic {
		return b.run(&Call{t, name, self, args.Positional, args.Named})
	}
	return b.run(&Call{t, name, self, Bind(name, args, b.params), nil})
}

// Given reports whether an Omissible argument was given.
func (c *Call) Given(i int) bool {
	_, omitted := c.Args[i].(absent)
	return !omitted
}

// Rest returns a variadic call's arguments, without the first skip.
func (c *Call) Rest(skip int) value.Args {
	return value.Args{Positional: c.Args[skip:], Named: c.Named}
}

// Int returns an argument that must be an integer.
func (c *Call) Int(i int) int { return Index(c.Args[i]) }

// Bool returns the truth of an argument.
func (c *Call) Bool(i int) bool { return Truth(c.Args[i]) }

// Text returns an argument that must be a string.
func (c *Call) Text(i int) string { return c.MustText(c.Args[i]) }

// MustText returns the text of v, which must be a string.
func (c *Call) MustText(v value.Value) string {
	text, ok := AsText(v)
	if !ok {
		Raise("%s() needs a str, not %s", c.Name, value.TypeOf(Defined(v)))
	}
	return text
}

// Function is a builtin as a value: a global function, or a method bound to its receiver.
type Function struct {
	Name    string
	Self    value.Value
	Builtin *Builtin
}

func (*Function) Type() string { return "builtin_function_or_method" }

func (f *Function) Repr() string {
	if f.Self == nil {
		return "<built-in function " + f.Name + ">"
	}
	return "<built-in method " + f.Name + " of " + f.Self.Type() + " object>"
}
