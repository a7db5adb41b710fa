package render

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// functions is the variable salt, or one module of it such as salt.cmd.
type functions struct {
	env    *decl.Env
	prefix string // empty, or a module's name and a dot
}

func (*functions) Type() string { return "salt functions" }

func (f *functions) Repr() string { return "<salt functions " + f.prefix + "*>" }

func (f *functions) AttrNames() []string {
	var names []string
	for _, name := range f.env.Registry.FunctionNames() {
		if rest, ok := strings.CutPrefix(name, f.prefix); ok {
			names = append(names, rest)
		}
	}
	return names
}

func (f *functions) Elements() []value.Value { return value.Strings(f.AttrNames()).Items }

func (f *functions) Contains(name value.Value) bool {
	return f.env.Registry.HasFunction(f.prefix + value.Str(name))
}

func (f *functions) Item(key value.Value) (value.Value, bool) {
	switch name := f.prefix + value.Str(key); {
	case f.env.Registry.HasFunction(name):
		return f.function(name), true
	case f.prefix == "" && !strings.Contains(name, ".") && f.env.Registry.HasModule(name):
		return &functions{f.env, name + "."}, true
	}
	return nil, false
}

func (f *functions) Attr(name string) (value.Value, bool) {
	switch f.prefix + name {
	case "get":
		return jinja.Func(name, f.get), true
	case "keys":
		return jinja.Func(name, func(*jinja.Thread, value.Args) (value.Value, error) { return value.ListOf(f.Elements()...), nil }), true
	}
	return f.Item(value.String(name))
}

func (f *functions) get(_ *jinja.Thread, args value.Args) (value.Value, error) {
	bound, err := jinja.Bind("get", args, jinja.Required("key"), jinja.Optional("default", nil))
	if err != nil {
		return nil, err
	}
	if function, ok := f.Item(bound[0]); ok {
		return function, nil
	}
	return bound[1], nil
}

func (f *functions) function(name string) value.Value {
	return jinja.Func(name, func(t *jinja.Thread, args value.Args) (value.Value, error) {
		if err := f.refuseUndefined(name, args); err != nil {
			return nil, err
		}
		positional, named := value.ListOf(slices.Clone(args.Positional)...), args.Named.Clone()
		var p plainer
		if p.plain(value.ListOf(positional, named), 0); p.err != nil {
			return nil, p.err
		}
		result, err := f.env.Call(t.Context(), decl.FromTemplate, name, value.Args{Positional: positional.Items, Named: named})
		return result.Value, err
	})
}

// refuseUndefined fails if an argument is undefined, which a function would take
// for empty. Only a default may be: in Salt it does no harm unless it is used.
func (f *functions) refuseUndefined(name string, args value.Args) error {
	for i, arg := range args.Positional {
		if jinja.IsUndefined(arg) && !f.isDefault(name, i) {
			return undefinedError(arg)
		}
	}
	for key, arg := range args.Named.Fields() {
		if jinja.IsUndefined(arg) && key != "default" {
			return undefinedError(arg)
		}
	}
	return nil
}

func (f *functions) isDefault(name string, position int) bool {
	function, err := f.env.Registry.Function(name)
	return err == nil && position < len(function.Params()) && function.Params()[position].Name == "default"
}

// undefinedError is nil if allow_undefined is set.
func undefinedError(undefined value.Value) error {
	_, err := jinja.Text(undefined)
	return err
}

// plainer replaces what only templates know, such as a range, with ordinary
// data. It works in place, because functions such as defaults.merge change
// their arguments. It leaves undefined values, which Salt allows as long as
// they are not used: in another system's branch of a lookup table, for instance.
type plainer struct {
	seen map[value.Value]bool
	err  error
}

func (p *plainer) plain(v value.Value, depth int) value.Value {
	switch v.(type) {
	case nil, value.String, value.Bool, value.Int, value.BigInt, value.Float, value.Bytes, value.Time, *value.Set:
		return v
	case *value.List, *value.Tuple, *value.Map:
		if !p.seen[v] && depth <= value.MaxDepth {
			p.contents(v, depth+1)
		}
		return v
	}
	if jinja.IsUndefined(v) || p.err != nil {
		return v
	}
	v, p.err = jinja.Data(v)
	return v
}

func (p *plainer) contents(container value.Value, depth int) {
	if p.seen == nil {
		p.seen = map[value.Value]bool{}
	}
	p.seen[container] = true
	items, _ := value.Items(container)
	for i, item := range items {
		if made := p.plain(item, depth); made != item {
			items[i] = made
		}
	}
	if m, ok := container.(*value.Map); ok {
		for key, item := range m.All() {
			if made := p.plain(item, depth); made != item {
				m.SetKey(key, made)
			}
		}
	}
}
