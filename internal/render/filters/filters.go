// Package filters holds the Jinja filters and tests that Salt adds.
package filters

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// Filters returns Salt's filters by name. The table is shared: do not change it.
// A render that uses them needs a context from WithEnv.
var Filters = sync.OnceValue(func() map[string]jinja.Filter {
	table := map[string]jinja.Filter{}
	for _, f := range slices.Concat(serializers(), textFilters(), regexFilters(), listFilters(), iterationFilters(),
		dictFilters(), hashFilters(), randomFilters(), networkFilters(), fileFilters(), timeFilters()) {
		table[f.name] = f.apply
	}
	return table
})

// Tests returns Salt's tests by name. The table is shared: do not change it.
var Tests = sync.OnceValue(func() map[string]jinja.Test {
	asTest := func(f filter) jinja.Test {
		return func(t *jinja.Thread, subject value.Value, args value.Args) (bool, error) {
			result, err := f.apply(t, subject, args)
			return value.Truthy(result), err
		}
	}
	return map[string]jinja.Test{"list": asTest(def("list", isList)), "match": asTest(matchTest())}
})

type envKey struct{}

// WithEnv returns a context in which filters work on behalf of env's job.
func WithEnv(ctx context.Context, env *decl.Env) context.Context {
	return context.WithValue(ctx, envKey{}, env)
}

// filter declares a filter.
type filter struct {
	name     string
	run      func(*call) (value.Value, error)
	params   []param
	variadic bool // run reads call.args itself
}

type param struct {
	name string
	jinja.Param
}

func required(name string) param { return param{name, jinja.Required(name)} }

func optional(name string, fallback any) param { return param{name, jinja.Optional(name, fallback)} }

func def(name string, run func(*call) (value.Value, error), params ...param) filter {
	return filter{name: name, run: run, params: params}
}

func variadic(name string, run func(*call) (value.Value, error)) filter {
	return filter{name: name, run: run, variadic: true}
}

// ofText declares a filter that is a function of its subject's text.
func ofText[T any](name string, convert func(string) T) filter {
	return def(name, func(c *call) (value.Value, error) { return value.Of(convert(c.text(c.subject))), nil })
}

func (f filter) apply(t *jinja.Thread, subject value.Value, args value.Args) (value.Value, error) {
	c := &call{filter: f, thread: t, subject: subject, args: args}
	if !f.variadic {
		params := make([]jinja.Param, len(f.params))
		for i, p := range f.params {
			params[i] = p.Param
		}
		if c.bound, c.err = jinja.Bind(f.name, args, params...); c.err != nil {
			return nil, c.err
		}
	}
	result, err := f.run(c)
	if c.err != nil {
		err = c.err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return result, nil
}

// call is one use of a filter. Its conversions keep their first error and
// return a zero value, and that error then replaces the filter's result.
type call struct {
	filter
	thread  *jinja.Thread
	subject value.Value
	args    value.Args
	bound   []value.Value
	made    int // items produced so far, where a limit spans several lists
	err     error
}

func (c *call) check(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *call) arg(name string) value.Value {
	return c.bound[slices.IndexFunc(c.params, func(p param) bool { return p.name == name })]
}

// rest returns a variadic filter's subject and positional arguments, and the one named argument that it takes.
func (c *call) rest(option string, fallback any) ([]value.Value, value.Value) {
	bound, err := jinja.Bind(c.name, value.Args{Named: c.args.Named}, jinja.Optional(option, fallback))
	if c.check(err); err != nil {
		return nil, value.Of(fallback)
	}
	return slices.Concat([]value.Value{c.subject}, c.args.Positional), bound[0]
}

func (c *call) env() *decl.Env { return c.thread.Context().Value(envKey{}).(*decl.Env) }

// opaque is env for a filter whose result depends on the machine, the clock or chance.
func (c *call) opaque() *decl.Env {
	c.env().Reads.Add(decl.ReadOpaque, c.name)
	return c.env()
}

func (c *call) defined(v value.Value) value.Value {
	if jinja.IsUndefined(v) {
		c.str(v)
		return nil
	}
	return v
}

func (c *call) mismatch(want string, got value.Value) {
	c.defined(got)
	c.check(fmt.Errorf("expected %s, got %s", want, value.TypeOf(got)))
}

// str is Python's str(v).
func (c *call) str(v value.Value) string {
	text, err := jinja.Text(v)
	c.check(err)
	return text
}

// text accepts only a string or bytes.
func (c *call) text(v value.Value) string {
	if data, ok := v.(value.Bytes); ok {
		return string(data)
	}
	if !isText(v) {
		c.mismatch("a string", v)
		return ""
	}
	return c.str(v)
}

func (c *call) integer(v value.Value) int {
	if truth, ok := v.(value.Bool); ok { // Python's bool is an int, and trees write tojson(true)
		if truth {
			return 1
		}
		return 0
	}
	n, ok := v.(value.Int)
	if !ok {
		c.mismatch("an integer", v)
	}
	return int(n)
}

func (c *call) truth(v value.Value) bool {
	truth, err := jinja.Truth(v)
	c.check(err)
	return truth
}

func (c *call) flag(name string) bool { return c.truth(c.arg(name)) }

// items returns what a loop over v would visit. The slice may be v's own.
func (c *call) items(v value.Value) []value.Value {
	items, err := jinja.Items(v)
	c.check(err)
	return items
}

func (c *call) mapping(v value.Value) *value.Map {
	m, ok := v.(*value.Map)
	if !ok {
		c.mismatch("a dict", v)
		return value.NewMap()
	}
	return m
}

// data returns v with nothing in it that only templates know.
func (c *call) data(v value.Value) value.Value {
	data, err := jinja.Data(v)
	c.check(err)
	return data
}

// bounded refuses a result of more items than a template may hold.
func bounded(count int) error {
	if count > jinja.MaxItems {
		return fmt.Errorf("the result would have more than %d items", jinja.MaxItems)
	}
	return nil
}

func isIterable(v value.Value) bool {
	switch v.(type) {
	case nil, value.Bool, value.Int, value.BigInt, value.Float, value.Time, jinja.Callable:
		return false
	}
	return true
}

func isText(v value.Value) bool {
	switch v.(type) {
	case value.String, value.Bytes, jinja.Markup:
		return true
	}
	return false
}
