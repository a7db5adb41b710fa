package match

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

type kind target.Kind

func (k *kind) Parse(v value.Value) error {
	if *k = kind(value.Str(v)); !slices.Contains(target.Kinds(), target.Kind(*k)) {
		return fmt.Errorf("unknown target type '%s'", *k)
	}
	return nil
}

type trialArgs struct {
	Kind     kind   `arg:"tgt_type" default:"compound" doc:"The type of the targets."`
	MinionID string `arg:"minion_id" doc:"The id to use in place of this minion's."`
}

func (a trialArgs) matches(ctx context.Context, h decl.Reader, expr value.Value) (bool, error) {
	return trial{kind: target.Kind(a.Kind), id: a.MinionID}.matches(ctx, h, expr)
}

type mergeArgs struct {
	Merge      *value.Map `arg:"merge" doc:"A map to merge over the value of a target that matches."`
	MergeLists bool       `arg:"merge_lists" doc:"Join lists in the merge instead of replacing them."`
}

func (a mergeArgs) over(chosen value.Value) (value.Value, error) {
	base, isMap := chosen.(*value.Map)
	switch {
	case a.Merge.Len() == 0:
		return chosen, nil
	case !isMap && chosen != nil:
		return nil, fmt.Errorf("cannot merge a dict over a %s", chosen.Type())
	}
	return value.Merge(base, a.Merge, value.MergeOptions{Lists: a.MergeLists}), nil
}

type filterByArgs struct {
	Lookup *value.Map `arg:"lookup,required" doc:"A map from targets to values."`
	trialArgs
	mergeArgs
	Default string `arg:"default" default:"default" doc:"The key to use if no target matches."`
}

var filterBy = decl.Query[filterByArgs, value.Value]{
	Name:   "match.filter_by",
	Doc:    "Return the value of the first target that the minion matches.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a filterByArgs) (value.Value, error) {
		for expr, chosen := range a.Lookup.All() {
			if expr == value.String(a.Default) && a.Kind != kind(target.Compound) {
				continue // it need not be a sound target of this type
			}
			if matches, err := a.matches(ctx, h, expr); err != nil {
				return nil, err
			} else if matches {
				return a.over(chosen)
			}
		}
		return a.Lookup.Get(a.Default), nil
	},
}

type searchByArgs struct {
	Lookup *value.Map `arg:"lookup,required" doc:"A map from names to lists of targets."`
	trialArgs
}

var searchBy = decl.Query[searchByArgs, value.Value]{
	Name:   "match.search_by",
	Doc:    "Return each name that has a target that the minion matches, or None.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a searchByArgs) (value.Value, error) {
		var names []value.Value
		for name, listed := range a.Lookup.All() {
			exprs, isList := value.Items(listed)
			if !isList {
				exprs = []value.Value{listed}
			}
			for _, expr := range exprs {
				if matches, err := a.matches(ctx, h, expr); err != nil {
					return nil, err
				} else if matches {
					names = append(names, name)
					break
				}
			}
		}
		if names == nil {
			return nil, nil
		}
		return value.ListOf(names...), nil
	},
}

type ifElseArgs struct {
	Choices []value.Value `arg:"*" doc:"Pairs of a target or boolean and a value, then the value for no match."`
	trialArgs
	mergeArgs
}

var ifElse = decl.Query[ifElseArgs, value.Value]{
	Name:   "match.ifelse",
	Doc:    "Return the value after the first target that the minion matches, or else the last argument.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a ifElseArgs) (_ value.Value, err error) {
		if len(a.Choices)%2 == 0 {
			return nil, errors.New("The ifelse function must have an odd number of arguments!")
		}
		rest := a.Choices
		for ; len(rest) > 1; rest = rest[2:] {
			matches := value.Truthy(rest[0])
			if _, isBool := rest[0].(value.Bool); !isBool {
				if matches, err = a.matches(ctx, h, rest[0]); err != nil {
					return nil, err
				}
			}
			if matches {
				return a.over(rest[1])
			}
		}
		return rest[0], nil
	},
}
