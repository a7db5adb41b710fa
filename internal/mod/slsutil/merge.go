// Package slsutil is Salt's slsutil module: helpers for templates.
package slsutil

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the slsutil functions.
var Module = decl.Module{Name: "slsutil", Defs: []decl.Def{
	&merge, &mergeAll, &update, &serialize, &deserialize, &renderer,
	&banner, &boolstr, &fileExists, &dirExists, &pathExists, &findup,
}}

type mergeSettings struct {
	Strategy   string `arg:"strategy" default:"smart" doc:"One of smart, recurse, overwrite, list and aggregate."`
	Renderer   string `arg:"renderer" default:"yaml" doc:"In Salt, yamlex makes smart mean aggregate. Brine lacks yamlex."`
	MergeLists bool   `arg:"merge_lists" default:"false" doc:"Join lists instead of replacing them."`
}

func (s mergeSettings) merge(base *value.Map, overs ...*value.Map) (*value.Map, error) {
	strategy, err := value.ParseStrategy(s.Strategy)
	if err != nil {
		return nil, err
	}
	if s.Renderer == "yamlex" {
		return nil, fmt.Errorf("the renderer %s is not supported by Brine", s.Renderer)
	}
	for _, over := range overs {
		base = value.Merge(base, over, value.MergeOptions{Strategy: strategy, Lists: s.MergeLists})
	}
	return base, nil
}

type mergeArgs struct {
	Base *value.Map `arg:"obj_a,required" doc:"The mapping to start from."`
	Over *value.Map `arg:"obj_b,required" doc:"The mapping to merge over it."`
	mergeSettings
}

var merge = decl.Query[mergeArgs, *value.Map]{
	Name: "slsutil.merge", Doc: "Return one mapping merged over another.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a mergeArgs) (*value.Map, error) {
		return a.merge(a.Base, a.Over)
	},
}

type mergeAllArgs struct {
	Maps []*value.Map `arg:"lst,required" doc:"The mappings, from the weakest to the strongest."`
	mergeSettings
}

var mergeAll = decl.Query[mergeAllArgs, *value.Map]{
	Name: "slsutil.merge_all", Doc: "Return a list of mappings merged in order.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a mergeAllArgs) (*value.Map, error) {
		return a.merge(nil, a.Maps...)
	},
}

type updateArgs struct {
	Dest       *value.Map `arg:"dest,required" doc:"The mapping to change."`
	Over       *value.Map `arg:"upd,required" doc:"The mapping to merge into it."`
	Recursive  bool       `arg:"recursive_update" default:"true" doc:"Merge nested mappings too."`
	MergeLists bool       `arg:"merge_lists" default:"false" doc:"Join lists instead of replacing them."`
}

var update = decl.Query[updateArgs, *value.Map]{
	Name: "slsutil.update", Doc: "Merge one mapping into another, in place.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a updateArgs) (*value.Map, error) {
		switch {
		case a.Dest == nil:
			return nil, errors.New("dest must be a mapping")
		case a.Recursive:
			a.Dest.UpdateDeep(a.Over, a.MergeLists)
		default:
			a.Dest.Update(a.Over)
		}
		return a.Dest, nil
	},
}
