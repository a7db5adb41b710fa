// Package pillar is Salt's pillar module: reading the data that the master keeps for this minion.
package pillar

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/lookup"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the pillar functions.
var Module = decl.Module{Name: "pillar", Defs: []decl.Def{&get, &item, &items, &ls, &keys, &raw, &obfuscate, &filterBy}}

type environments struct {
	PillarEnv string `arg:"pillarenv" doc:"Compile a fresh pillar from this environment alone."`
	SaltEnv   string `arg:"saltenv" doc:"Stands in for pillarenv when pillarenv_from_saltenv is set."`
}

// current returns the job's pillar, unless an environment was named.
func (e environments) current(ctx context.Context, h decl.Reader) (*value.Map, error) {
	if e == (environments{}) {
		return h.Pillar(ctx)
	}
	return e.compile(ctx, h, nil)
}

func (e environments) compile(ctx context.Context, h decl.Reader, override *value.Map) (*value.Map, error) {
	if e.PillarEnv == "" && h.Config.PillarEnvFromSaltEnv {
		e.PillarEnv = e.SaltEnv
	}
	// No watcher sees what is read from a fresh pillar.
	h.Reads.Add(decl.ReadOpaque, "pillar.items")
	return h.Node.CompilePillar(ctx, decl.PillarRequest{PillarEnv: e.PillarEnv, Override: override})
}

type getArgs struct {
	Key        string                `arg:"key,required" doc:"The path to the value, such as app:db:port."`
	Default    decl.Opt[value.Value] `arg:"default" doc:"What to return if there is no such key; otherwise empty text."`
	Merge      bool                  `arg:"merge" default:"false" doc:"Merge the value over the default, if both are mappings or both lists."`
	MergeLists decl.Opt[bool]        `arg:"merge_nested_lists" doc:"Merge nested lists too; by default as pillar_merge_lists says."`
	Delimiter  string                `arg:"delimiter" default:":" doc:"What separates the steps of the path."`
	environments
}

var get = decl.Query[getArgs, value.Value]{
	Name:   "pillar.get",
	Doc:    "Return one value from the pillar.",
	Traits: decl.Traits{Tracked: true, Aliases: []string{"pillar.fetch"}},
	Run: func(ctx context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		pillar, err := a.current(ctx, h)
		if err != nil {
			return nil, err
		}
		found, ok := value.Traverse(pillar, a.Key, a.Delimiter)
		switch {
		case ok && a.Merge:
			return mergeOver(a.Default.Value, found, a.MergeLists.Or(h.Config.PillarMergeLists)), nil
		case ok:
			return found, nil
		case a.Default.Given && a.Merge:
			return value.Copy(a.Default.Value), nil
		case a.Default.Given:
			return a.Default.Value, nil
		case h.Config.PillarRaiseOnMissing:
			return nil, notFound(a.Key)
		}
		return value.String(""), nil
	},
}

func notFound(key string) error { return fmt.Errorf("Pillar key not found: %s", key) }

func mergeOver(fallback, found value.Value, nestedLists bool) value.Value {
	switch under := fallback.(type) {
	case *value.Map:
		if over, ok := found.(*value.Map); ok {
			merged := value.CopyMap(under)
			merged.UpdateDeep(over, nestedLists)
			return merged
		}
	case *value.List:
		if over, ok := found.(*value.List); ok {
			merged := value.Copy(under).(*value.List)
			for _, item := range over.Items {
				if !value.Contains(under.Items, item) {
					merged.Append(item)
				}
			}
			return merged
		}
	}
	return found
}

type itemArgs struct {
	Keys      []value.Value `arg:"*" doc:"The paths to the values."`
	Default   value.Value   `arg:"default" default:"" doc:"The value of a key that is missing."`
	Delimiter string        `arg:"delimiter" default:":" doc:"What separates the steps of a path."`
	environments
}

var item = decl.Query[itemArgs, *value.Map]{
	Name:   "pillar.item",
	Doc:    "Return a mapping of the given keys to their values in the pillar.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a itemArgs) (*value.Map, error) {
		pillar, err := a.current(ctx, h)
		return lookup.Each(pillar, a.Keys, a.Delimiter, a.Default), err
	},
}

type itemsArgs struct {
	itemArgs
	Override pillar.Argument `arg:"pillar" doc:"Data that the pillar's templates see, and that is merged over the result."`
	Encoding string          `arg:"pillar_enc" doc:"The renderer that decrypts the pillar argument."`
}

func fresh(ctx context.Context, h decl.Reader, a itemsArgs) (*value.Map, error) {
	if len(a.Keys) > 0 {
		return item.Run(ctx, h, a.itemArgs)
	}
	override, err := a.Override.Open(ctx, h.Env, a.Encoding)
	if err != nil {
		return nil, err
	}
	return a.compile(ctx, h, override)
}

var items = decl.Query[itemsArgs, *value.Map]{
	Name:   "pillar.items",
	Doc:    "Compile the pillar afresh and return all of it. Given keys, it is pillar.item.",
	Traits: decl.Traits{Tracked: true, Aliases: []string{"pillar.data"}},
	Run:    fresh,
}

var ls = decl.Query[itemsArgs, []value.Value]{
	Name:   "pillar.ls",
	Doc:    "Compile the pillar afresh and list its top-level keys.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a itemsArgs) ([]value.Value, error) {
		pillar, err := fresh(ctx, h, a)
		return pillar.Keys(), err
	},
}

var obfuscate = decl.Query[itemsArgs, value.Value]{
	Name:   "pillar.obfuscate",
	Doc:    "Return what pillar.items does, with each value replaced by the name of its type.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a itemsArgs) (value.Value, error) {
		pillar, err := fresh(ctx, h, a)
		return typesOf(pillar, 0), err
	},
}

func typesOf(v value.Value, depth int) value.Value {
	if m, ok := v.(*value.Map); ok && depth < value.MaxDepth {
		hidden := value.NewMap()
		for key, inner := range m.All() {
			hidden.SetKey(key, typesOf(inner, depth+1))
		}
		return hidden
	}
	if members, ok := value.Items(v); ok && depth < value.MaxDepth {
		hidden := value.ListOf()
		for _, member := range members {
			hidden.Append(typesOf(member, depth+1))
		}
		return hidden
	}
	return value.String("<" + value.TypeOf(v) + ">")
}

type keysArgs struct {
	Key       string `arg:"key,required" doc:"The path to a mapping."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the steps of the path."`
}

var keys = decl.Query[keysArgs, []value.Value]{
	Name:   "pillar.keys",
	Doc:    "List the keys of a mapping in the pillar.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a keysArgs) ([]value.Value, error) {
		pillar, err := h.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		found, ok := value.Traverse(pillar, a.Key, a.Delimiter)
		if !ok {
			return nil, notFound(a.Key)
		}
		m, ok := found.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("Pillar value in key %s is not a dict", a.Key)
		}
		return m.Keys(), nil
	},
}

type rawArgs struct {
	Key value.Value `arg:"key" doc:"A top-level key, to return only its value."`
}

var raw = decl.Query[rawArgs, value.Value]{
	Name:   "pillar.raw",
	Doc:    "Return the pillar that is loaded, without compiling it afresh.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a rawArgs) (value.Value, error) {
		pillar, err := h.Pillar(ctx)
		if err != nil || !value.Truthy(a.Key) {
			return pillar, err
		}
		if found, ok := pillar.LookupKey(a.Key); ok {
			return found, nil
		}
		return value.NewMap(), nil
	},
}

type filterArgs struct {
	Table *value.Map `arg:"lookup_dict,required" doc:"The entries to choose from. Their keys are globs."`
	Path  string     `arg:"pillar,required" doc:"The path to the pillar value that chooses."`
	lookup.Layers
}

var filterBy = decl.Query[filterArgs, value.Value]{
	Name:   "pillar.filter_by",
	Doc:    "Choose an entry of a table by a pillar value.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a filterArgs) (value.Value, error) {
		pillar, err := h.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		return a.Filter(a.Table, pillar, a.Path)
	},
}
