// Package mine is Salt's mine module: values that each minion publishes for the others to read.
package mine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the mine functions.
var Module = decl.Module{Name: "mine", Defs: []decl.Def{&get, &send, &update, &remove, &flush, &valid}}

var errNoMine = errors.New("there is no mine here")

// Query holds the arguments that the function and the runner mine.get have in common.
type Query struct {
	Target     value.Value `arg:"tgt,required" doc:"The minions whose entries to read."`
	Names      value.Value `arg:"fun,required" doc:"The entry's name. With a list, or names and commas, the result is keyed by name first."`
	TargetType string      `arg:"tgt_type,alias=expr_form" default:"glob" doc:"The kind of target. For a minion, pillar targets are exact."`
}

// Answer maps minions to their values, leaving out the minion with the excluded id.
func (q Query) Answer(ctx context.Context, env *decl.Env, excluded string) (*value.Map, error) {
	names, several, err := q.names()
	if err != nil {
		return nil, err
	}
	if env.Mine == nil {
		return nil, errNoMine
	}
	for _, name := range names {
		env.Reads.Add(decl.ReadMine, name)
	}
	found, err := env.Mine.Find(ctx, decl.MineQuery{Target: q.Target, Kind: target.Kind(strings.ToLower(q.TargetType)), Names: names})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if holders := found.Map(name); holders != nil {
			holders.Delete(excluded)
		}
	}
	if several {
		return found, nil
	}
	return found.Map(names[0]).Clone(), nil
}

func (q Query) names() (names []string, several bool, _ error) {
	if text, ok := value.Plain(q.Names).(value.String); ok {
		names = strings.Split(string(text), ",")
		several = len(names) > 1
	} else if _, ok := value.Items(q.Names); ok {
		names, several = value.Texts(q.Names), true
	} else {
		return nil, false, fmt.Errorf("fun must be a name or a list of names, but it is of type %s", value.TypeOf(q.Names))
	}
	slices.Sort(names)
	return slices.Compact(names), several, nil
}

type getArgs struct {
	Query
	ExcludeSelf bool `arg:"exclude_minion" default:"false" doc:"Leave out this minion."`
}

var get = decl.Query[getArgs, *value.Map]{
	Name:   "mine.get",
	Doc:    "Return a mapping of the minions that match a target to what they have published under a name.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a getArgs) (*value.Map, error) {
		if a.ExcludeSelf {
			return a.Answer(ctx, h.Env, h.Config.ID)
		}
		return a.Answer(ctx, h.Env, "")
	},
}

type sendArgs struct {
	Name       string        `arg:"name,required,alias=func" doc:"The entry's name, and the function to call unless mine_function is given."`
	Positional []value.Value `arg:"*" doc:"The function's positional arguments."`
	Named      *value.Map    `arg:"**" doc:"Its named arguments, and mine_function, allow_tgt and allow_tgt_type."`
}

var send = decl.Action[sendArgs, bool]{
	Name: "mine.send",
	Doc:  "Call a function and publish its result. If it fails, return False and keep the entry as it was.",
	Run: func(ctx context.Context, w decl.Writer, a sendArgs) (bool, error) {
		published, err := publish(ctx, w, []source{newSource(a.Name, value.Args{Positional: a.Positional, Named: a.Named})}, false)
		return published > 0, err
	},
}

type updateArgs struct {
	Clear     bool       `arg:"clear" default:"false" doc:"Drop every other entry."`
	Functions *value.Map `arg:"mine_functions" doc:"The functions to call instead of the configured ones, in the same form."`
}

var update = decl.Action[updateArgs, bool]{
	Name: "mine.update",
	Doc:  "Call the mine_functions of the configuration, the grains and the pillar, and publish their results. One that fails is logged.",
	Run: func(ctx context.Context, w decl.Writer, a updateArgs) (_ bool, err error) {
		if a.Functions.Len() == 0 {
			if a.Functions, err = configuredIn(ctx, w.Env); err != nil {
				return false, err
			}
		}
		var sources []source
		for name, definition := range a.Functions.Fields() {
			sources = append(sources, newSource(name, argumentsIn(w.Env, name, definition)))
		}
		_, err = publish(ctx, w, sources, a.Clear)
		return true, err
	},
}

type deleteArgs struct {
	Name string `arg:"fun,required" doc:"The entry's name."`
}

var remove = decl.Action[deleteArgs, bool]{
	Name:   "mine.delete",
	Doc:    "Drop one of this minion's entries.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a deleteArgs) (bool, error) {
		_, err := change(ctx, w, decl.MineChange{Delete: []string{a.Name}})
		return true, err
	},
}

var flush = decl.Action[decl.NoArgs, bool]{
	Name:   "mine.flush",
	Doc:    "Drop all of this minion's entries.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (bool, error) {
		_, err := change(ctx, w, decl.MineChange{Clear: true})
		return true, err
	},
}

func change(ctx context.Context, w decl.Writer, c decl.MineChange) (refused map[string]error, _ error) {
	if w.Mine == nil {
		return nil, errNoMine
	}
	return w.Mine.Change(ctx, c)
}

var valid = decl.Query[decl.NoArgs, value.Value]{
	Name:   "mine.valid",
	Doc:    "Return the configured mine_functions whose functions exist, or None if none are configured.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
		functions, err := configuredIn(ctx, h.Env)
		if functions.Len() == 0 {
			return nil, err
		}
		usable := value.NewMap()
		for name, definition := range functions.Fields() {
			switch s := newSource(name, argumentsIn(h.Env, name, definition)); {
			case !h.Registry.HasFunction(s.function):
			case s.function == name:
				usable.Set(name, definition)
			default:
				usable.Set(name, value.MapOf(s.function, s.listedArguments()))
			}
		}
		return usable, nil
	},
}
