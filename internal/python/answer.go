package python

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// answer does what Python asks for in the middle of a call.
func (c call) answer(ctx context.Context, verb string, q *value.Map) (value.Value, error) {
	// Python finds the tree's own functions itself, and may be wrapping the built-in one of the same name.
	builtIn := c.env.Registry.BuiltIn()
	switch verb {
	case "setup":
		return c.setup(ctx)
	case "facts":
		return c.facts(ctx, q.Text("name"), q.Get("digest"))
	case "allows":
		return value.Bool(builtIn.Allows(q.Text("name"))), nil
	case "functions":
		return value.Strings(builtIn.FunctionNames()), nil
	case "states":
		return value.Strings(builtIn.StateNames()), nil
	case "function":
		f, err := builtIn.Function(q.Text("name"))
		if err != nil {
			return nil, err
		}
		// As from a template, cmd.run uses no shell unless it is asked to.
		result, err := c.env.Invoke(ctx, decl.FromTemplate, f, q.Text("name"), argsOf(q))
		return result.Value, err
	case "state":
		return c.builtInState(ctx, builtIn, q)
	case "load_yaml":
		return yaml.Load(q.Text("text"))
	case "dump_yaml":
		return dumpYAML(q.Get("data"), q.Map("options"))
	}
	return nil, fmt.Errorf("Brine does not know the request '%s'", verb)
}

func argsOf(q *value.Map) value.Args {
	positional, _ := value.Items(q.Get("args"))
	return value.Args{Positional: positional, Named: q.Map("kwargs")}
}

// setup tells a worker what it needs for a job that is new to it.
func (c call) setup(ctx context.Context) (value.Value, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sources := value.NewMap()
	for _, k := range Kinds() {
		paths := value.NewMap()
		for _, s := range k.sources(c.env.Config) {
			if c.fatal[s.path] == nil {
				paths.Set(s.name, value.String(s.path))
			}
		}
		sources.Set(string(k), paths)
	}
	binary, err := os.Executable()
	return value.MapOf(
		"sources", sources, "utils", Utils.dirs(c.env.Config), "functions", string(c.functions), "debug", c.env.Log.Enabled(ctx, slog.LevelDebug),
		"binary", binary, "product", c.env.Config.Source().Product, "config_dir", c.env.Config.Dir, "environ", os.Environ(),
	), err
}

// facts returns None if Python has them already, because decoding a large pillar for each call would be slow.
func (c call) facts(ctx context.Context, name string, known value.Value) (_ value.Value, err error) {
	facts := c.env.Opts()
	switch name {
	case "grains":
		facts, err = c.env.Grains(ctx)
	case "pillar":
		facts, err = c.env.Pillar(ctx)
	}
	if err != nil {
		return nil, err
	}
	encoded, err := value.Encode(facts)
	sum := sha256.Sum256(encoded)
	if digest := value.Bytes(sum[:]); err == nil && digest != known {
		return value.ListOf(digest, value.Bytes(encoded)), nil
	}
	return nil, err
}

func (c call) builtInState(ctx context.Context, builtIn *decl.Registry, q *value.Map) (value.Value, error) {
	f, err := builtIn.State(q.Text("name"))
	if err != nil {
		return nil, err
	}
	given := argsOf(q)
	args := given.Named.Clone()
	for i, v := range given.Positional {
		if params := f.Params(); i < len(params) && params[i].Name[0] != '*' {
			args.Set(params[i].Name, v)
		} else if i == 0 {
			args.Set("name", v)
		} else {
			return nil, &decl.InvocationError{Function: f.Name, Cause: diag.Errorf(c.entry, "too many positional arguments")}
		}
	}
	inner := decl.StateCall{ID: args.Text("name"), At: c.entry, Low: args}
	if c.state != nil {
		inner = *c.state
	}
	inner.Args, inner.Dry, inner.Watch = args, value.Truthy(q.Get("test")), f.CanWatch && value.Truthy(q.Get("watch"))
	env := c.env
	if saltenv := args.Text("saltenv"); saltenv != "" && !f.Declares("saltenv") {
		env = env.In(saltenv)
	}
	outcome := f.Run(ctx, env, inner)
	result := value.MapOf("name", args.Get("name"), "changes", outcome.Changes, "result", outcome.Verdict.Value(), "comment", outcome.Comment)
	if result.Update(outcome.Extra); outcome.Name != "" {
		result.Set("name", value.String(outcome.Name))
	}
	return result, nil
}

func dumpYAML(data value.Value, given *value.Map) (value.Value, error) {
	options := yaml.DumpOptions{Flow: yaml.FlowOf(nil), SortKeys: true, AllowUnicode: true}
	for name, v := range given.Fields() {
		if err := options.Set(name, v); err != nil {
			return nil, err
		}
	}
	text, err := yaml.Dump(data, options)
	return value.String(text), err
}
