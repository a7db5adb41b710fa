package mine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

const (
	setting = "mine_functions"
	// callTimeout keeps a function that hangs from holding back the others for ever.
	callTimeout = 5 * time.Minute
)

// Configured joins the mine_functions of the configuration, the grains and the pillar. For one name, the first of these wins.
// One of them that is not a mapping is left out, and is named in the error.
func Configured(c *config.Minion, grains, pillar *value.Map) (_ *value.Map, failures error) {
	functions := value.NewMap()
	for _, from := range []struct {
		name string
		data *value.Map
	}{{"pillar", pillar}, {"grains", grains}} {
		given := from.data.Get(setting)
		if m, ok := given.(*value.Map); ok {
			functions.Update(m)
		} else if value.Truthy(given) {
			failures = errors.Join(failures, fmt.Errorf("%s in the %s must be a mapping, but it is of type %s", setting, from.name, value.TypeOf(given)))
		}
	}
	functions.Update(c.MineFunctions)
	return functions, failures
}

func configuredIn(ctx context.Context, env *decl.Env) (*value.Map, error) {
	grains, err1 := env.Grains(ctx)
	pillar, err2 := env.Pillar(ctx)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	functions, err := Configured(env.Config, grains, pillar)
	if err != nil {
		env.Log.Error("ignoring some mine functions", "error", err)
	}
	return functions, nil
}

// argumentsIn reads what mine_functions has under one name: a mapping of named
// arguments, or a list of positional ones and such mappings.
func argumentsIn(env *decl.Env, name string, definition value.Value) value.Args {
	args := value.Args{Named: value.NewMap()}
	items, isList := value.Items(definition)
	if named, ok := definition.(*value.Map); ok {
		items = []value.Value{named}
	} else if !isList && value.Truthy(definition) && definition != value.Bool(true) {
		env.Log.Warn("ignoring a mine function's argument, because it is not in a list", "name", name)
	}
	for _, item := range items {
		if named, ok := value.Copy(item).(*value.Map); ok {
			args.Named.Update(named)
		} else {
			args.Positional = append(args.Positional, value.Copy(item))
		}
	}
	return args
}

// source says how one entry is made.
type source struct {
	entry    decl.MineEntry
	function string
	args     value.Args
}

// newSource takes the mine's own options out of the named arguments.
func newSource(name string, args value.Args) source {
	args.Named = args.Named.Clone()
	s := source{decl.MineEntry{Name: name, AllowKind: target.Glob}, name, args}
	if function, _ := args.Named.Delete("mine_function"); function != nil {
		s.function = value.Str(function)
	}
	if kind, _ := args.Named.Delete("allow_tgt_type"); kind != nil {
		s.entry.AllowKind = target.Kind(value.Str(kind))
	}
	if allow, given := args.Named.Delete("allow_tgt"); given {
		// A template that left the target out has not meant "everyone".
		if s.entry.Allow = allow; allow == nil {
			s.entry.Allow = value.String("")
		}
	}
	return s
}

func (s source) listedArguments() *value.List {
	listed := value.ListOf(slices.Clone(s.args.Positional)...)
	for name, v := range s.args.Named.Fields() {
		listed.Append(value.MapOf(name, v))
	}
	return listed
}

// checkReaders leaves a target with nodegroups to the master, which alone knows them.
func (s source) checkReaders() error {
	if s.entry.Allow == nil || s.entry.AllowKind == target.Nodegroup || strings.Contains(value.Str(s.entry.Allow), "N@") {
		return nil
	}
	_, err := target.Parse(s.entry.Allow, s.entry.AllowKind, target.Options{})
	return err
}

func (s source) make(ctx context.Context, env *decl.Env) (decl.MineEntry, error) {
	if s.function == "mine.update" {
		return s.entry, errors.New("mine.update cannot be a mine function")
	}
	if err := s.checkReaders(); err != nil {
		return s.entry, fmt.Errorf("allow_tgt: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// As in a template, a command gets a shell only if it asks for one.
	result, err := env.Call(ctx, decl.FromTemplate, s.function, s.args)
	if err == nil {
		err = ctx.Err()
	}
	s.entry.Value = result.Value
	return s.entry, err
}

// publish logs each source that fails, and counts the others.
func publish(ctx context.Context, w decl.Writer, sources []source, dropOthers bool) (published int, _ error) {
	c := decl.MineChange{Clear: dropOthers}
	for _, s := range sources {
		if entry, err := s.make(ctx, w.Env); err != nil {
			w.Log.Error("a mine function failed", "name", entry.Name, "function", s.function, "error", err)
		} else {
			c.Set = append(c.Set, entry)
		}
	}
	if err := ctx.Err(); err != nil || len(c.Set) == 0 && !dropOthers {
		return 0, err
	}
	refused, err := change(ctx, w, c)
	for name, cause := range refused {
		w.Log.Error("a mine entry was refused", "name", name, "error", cause)
	}
	return len(c.Set) - len(refused), err
}
