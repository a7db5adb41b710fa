// Package match is Salt's match module: it tries targets on the minion itself.
package match

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions.
func Module() decl.Module {
	return decl.Module{Name: "match", Defs: []decl.Def{
		byID(target.Glob, "a glob"), byID(target.PCRE, "a regular expression"),
		byID(target.List, "a list of ids"), byID(target.Compound, "a compound target"),
		byData(target.Grain, "a grain matches a glob"), byData(target.GrainPCRE, "a grain matches a regular expression"),
		byData(target.Pillar, "a pillar value matches a glob"), byData(target.PillarPCRE, "a pillar value matches a regular expression"),
		&ipcidr, &filterBy, &searchBy, &ifElse,
	}}
}

type targetArgs struct {
	Target value.Value `arg:"tgt,required" doc:"The target to try."`
}

type idArgs struct {
	targetArgs
	MinionID string `arg:"minion_id" doc:"The id to use in place of this minion's."`
}

func byID(kind target.Kind, what string) decl.Def {
	return &decl.Query[idArgs, bool]{
		Name:   "match." + string(kind),
		Doc:    "Report whether the minion matches " + what + ".",
		Traits: decl.Traits{Tracked: true},
		Run: func(ctx context.Context, h decl.Reader, a idArgs) (bool, error) {
			return trial{kind: kind, id: a.MinionID}.matches(ctx, h, a.Target)
		},
	}
}

type dataArgs struct {
	targetArgs
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the keys and the pattern."`
}

func byData(kind target.Kind, what string) decl.Def {
	return &decl.Query[dataArgs, bool]{
		Name:   "match." + string(kind),
		Doc:    "Report whether " + what + ".",
		Traits: decl.Traits{Tracked: true},
		Run: func(ctx context.Context, h decl.Reader, a dataArgs) (bool, error) {
			return trial{kind: kind, delimiter: a.Delimiter}.matches(ctx, h, a.Target)
		},
	}
}

var ipcidr = decl.Query[targetArgs, bool]{
	Name:   "match.ipcidr",
	Doc:    "Report whether the minion has an address, or one in a network.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a targetArgs) (bool, error) {
		return trial{kind: target.IPCIDR}.matches(ctx, h, a.Target)
	},
}

// A trial says how to read a target, and for which id.
type trial struct {
	kind          target.Kind
	id, delimiter string
}

// matches takes a malformed target as no match, as Salt does, and logs why.
func (t trial) matches(ctx context.Context, h decl.Reader, expr value.Value) (bool, error) {
	parsed, err := target.Parse(expr, t.kind, target.Options{Delimiter: t.delimiter, Nodegroups: h.Config.Nodegroups})
	if err != nil {
		h.Log.Warn(err.Error())
		return false, nil
	}
	minion := target.Minion{ID: t.id}
	if minion.ID == "" {
		minion.ID = h.Opts().Text("id")
	}
	if parsed.NeedsGrains() {
		if minion.Grains, err = h.Grains(ctx); err != nil {
			return false, err
		}
	}
	if parsed.NeedsPillar() {
		if minion.Pillar, err = h.Pillar(ctx); err != nil {
			return false, err
		}
	}
	verdict := parsed.Match(minion)
	if verdict == target.Unknown {
		return false, fmt.Errorf("cannot tell whether the minion matches %s", value.Repr(expr))
	}
	return verdict == target.Yes, nil
}
