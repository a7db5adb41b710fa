package grains

import (
	"context"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type saveArgs struct {
	Destructive   bool `arg:"destructive" default:"false" doc:"Remove a grain whose new value is None."`
	RefreshPillar bool `arg:"refresh_pillar" default:"true" doc:"Refresh the pillar afterwards."`
}

func (a saveArgs) save(ctx context.Context, w decl.Writer, values *value.Map) (*value.Map, error) {
	return values, edit{values, a.Destructive, !a.RefreshPillar}.save(ctx, w)
}

type setvalArgs struct {
	Key   string      `arg:"key,required" doc:"The name of the grain."`
	Value value.Value `arg:"val,required" doc:"Its new value."`
	saveArgs
}

var setval = decl.Action[setvalArgs, *value.Map]{
	Name: "grains.setval",
	Doc:  "Store a top-level grain in the grains file.",
	Run: func(ctx context.Context, w decl.Writer, a setvalArgs) (*value.Map, error) {
		return a.save(ctx, w, value.MapOf(a.Key, a.Value))
	},
}

type setvalsArgs struct {
	Grains *value.Map `arg:"grains,required" doc:"The names and their new values."`
	saveArgs
}

var setvals = decl.Action[setvalsArgs, *value.Map]{
	Name: "grains.setvals",
	Doc:  "Store several top-level grains in the grains file.",
	Run: func(ctx context.Context, w decl.Writer, a setvalsArgs) (*value.Map, error) {
		return a.save(ctx, w, a.Grains)
	},
}

type forceArg struct {
	Force bool `arg:"force" default:"false" doc:"Also replace a list or mapping, or replace a plain value by one."`
}

type delimiterArg struct {
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the steps of the path."`
}

type setArgs struct {
	keyArgs
	Value value.Value `arg:"val" default:"" doc:"Its new value."`
	forceArg
	Destructive bool `arg:"destructive" default:"false" doc:"Remove the key if the new value is None."`
	delimiterArg
}

var set = decl.Action[setArgs, decl.Result]{
	Name: "grains.set",
	Doc:  "Store a grain, which may be nested, in the grains file.",
	Run: func(ctx context.Context, w decl.Writer, a setArgs) (decl.Result, error) {
		return assign(ctx, w, assignment{a.Key, a.Delimiter, a.Value, a.Force, a.Destructive})
	},
}

func assign(ctx context.Context, w decl.Writer, a assignment) (decl.Result, error) {
	report := func(comment string, changes *value.Map, retcode int) decl.Result {
		return decl.Result{Value: value.MapOf("comment", comment, "changes", changes, "result", retcode == 0), Retcode: retcode}
	}
	grains, err := w.Grains(ctx)
	if err != nil || a.settled(grains) {
		return report("Grain is already set", nil, 0), err
	}
	e, refusal := a.careful(grains)
	if refusal != nil {
		return report(refusal.Error(), nil, 1), nil
	}
	return report("", e.values, 0), e.save(ctx, w)
}

type delvalArgs struct {
	keyArgs
	Destructive bool `arg:"destructive" default:"false" doc:"Remove the key too."`
	forceArg
}

var delval = decl.Action[delvalArgs, decl.Result]{
	Name: "grains.delval",
	Doc:  "Set a grain to None in the grains file.",
	Run: func(ctx context.Context, w decl.Writer, a delvalArgs) (decl.Result, error) {
		return assign(ctx, w, assignment{path: a.Key, force: a.Force, destructive: a.Destructive})
	},
}

type delkeyArgs struct {
	keyArgs
	forceArg
}

var delkey = decl.Action[delkeyArgs, decl.Result]{
	Name: "grains.delkey",
	Doc:  "Remove a grain from the grains file.",
	Run: func(ctx context.Context, w decl.Writer, a delkeyArgs) (decl.Result, error) {
		return assign(ctx, w, assignment{path: a.Key, force: a.Force, destructive: true})
	},
}

type appendArgs struct {
	keyArgs
	Value   value.Value `arg:"val,required" doc:"The item to add, or a list of them."`
	Convert bool        `arg:"convert" default:"false" doc:"Turn a grain that is not a list into one."`
	delimiterArg
}

var appendTo = decl.Action[appendArgs, value.Value]{
	Name: "grains.append",
	Doc:  "Add to a list in the grains file. If it cannot, it returns the reason.",
	Run: func(ctx context.Context, w decl.Writer, a appendArgs) (value.Value, error) {
		grains, err := w.Grains(ctx)
		if err != nil {
			return nil, err
		}
		list, isList := findList(grains, a.Key, a.Delimiter, a.Convert)
		switch {
		case !isList:
			return notAList(a.Key), nil
		case value.Contains(list.items, a.Value):
			return value.String(fmt.Sprintf("The val %s was already in the list %s", value.Str(a.Value), a.Key)), nil
		}
		return saveList(ctx, w, grains, list, list.with(several(a.Value)))
	},
}

type removeArgs struct {
	keyArgs
	Value value.Value `arg:"val,required" doc:"The item to remove."`
	delimiterArg
}

var remove = decl.Action[removeArgs, value.Value]{
	Name: "grains.remove",
	Doc:  "Remove an item from a list in the grains file. If it cannot, it returns the reason.",
	Run: func(ctx context.Context, w decl.Writer, a removeArgs) (value.Value, error) {
		grains, err := w.Grains(ctx)
		if err != nil {
			return nil, err
		}
		list, isList := findList(grains, a.Key, a.Delimiter, false)
		i := slices.IndexFunc(list.items, func(item value.Value) bool { return value.Equal(item, a.Value) })
		switch {
		case !isList:
			return notAList(a.Key), nil
		case i < 0:
			return value.String(fmt.Sprintf("The val %s was not in the list %s", value.Str(a.Value), a.Key)), nil
		}
		return saveList(ctx, w, grains, list, slices.Concat(list.items[:i], list.items[i+1:]))
	},
}

func notAList(key string) value.Value { return value.String("The key " + key + " is not a valid list") }

func saveList(ctx context.Context, w decl.Writer, grains *value.Map, list listGrain, items []value.Value) (value.Value, error) {
	e, err := list.replace(grains, items)
	if err != nil {
		return nil, err
	}
	return e.values, e.save(ctx, w)
}
