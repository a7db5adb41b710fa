// Package random is Salt's random module. With a seed it makes the same choices
// as Salt, so that a move to Brine changes no splay and no file.
package random

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pyrand"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "random", Defs: []decl.Def{
	&randInt, &seeded, &sample, &shuffle, &getStr, &hashText, &strEncode, &shadowHash,
}}

// below returns a number from 0 to n-1. Without a seed it cannot be predicted.
func below(n int64, seed value.Value) (int64, error) {
	if n <= 0 {
		return 0, errors.New("the range is empty or too large")
	}
	switch seed := seed.(type) {
	case nil:
		drawn, err := rand.Int(rand.Reader, big.NewInt(n))
		return drawn.Int64(), err
	case value.Int:
		return pyrand.FromInt(big.NewInt(int64(seed))).Below(n), nil
	case value.BigInt:
		return pyrand.FromInt(seed.Int).Below(n), nil
	case value.Bytes:
		return pyrand.FromText(string(seed)).Below(n), nil
	case value.String:
		return pyrand.FromText(string(seed)).Below(n), nil
	}
	return 0, fmt.Errorf("a seed must be text or an integer, not a %s", seed.Type())
}

type seedArgs struct {
	Seed value.Value `arg:"seed" doc:"The same seed always gives the same result."`
}

type randIntArgs struct {
	Start int64 `arg:"start" default:"1" doc:"The least result."`
	End   int64 `arg:"end" default:"10" doc:"The greatest result."`
	seedArgs
}

var randInt = decl.Query[randIntArgs, int64]{
	Name: "random.rand_int",
	Doc:  "Return a random integer.",
	Run: func(_ context.Context, _ decl.Reader, a randIntArgs) (int64, error) {
		drawn, err := below(a.End-a.Start+1, a.Seed)
		return a.Start + drawn, err
	},
}

type seededArgs struct {
	Range int64       `arg:"range" default:"10" doc:"The result is less than this."`
	Seed  value.Value `arg:"hash" doc:"The seed. By default, the minion's id."`
}

var seeded = decl.Query[seededArgs, int64]{
	Name:   "random.seed",
	Doc:    "Return a number that differs between minions, but never changes.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, a seededArgs) (int64, error) {
		if a.Seed == nil {
			a.Seed = value.String(h.Opts().Text("id"))
		}
		return below(a.Range, a.Seed)
	},
}

type listArgs struct {
	Items []value.Value `arg:"value,required" doc:"The list."`
}

func (a listArgs) choose(size int, seed value.Value) ([]value.Value, error) {
	if seed == nil {
		seed = value.String(rand.Text())
	}
	return pyrand.Choose(a.Items, size, value.Str(seed))
}

type sampleArgs struct {
	listArgs
	Size int `arg:"size,required" doc:"How many items to take."`
	seedArgs
}

var sample = decl.Query[sampleArgs, []value.Value]{
	Name: "random.sample",
	Doc:  "Return some items of a list.",
	Run: func(_ context.Context, _ decl.Reader, a sampleArgs) ([]value.Value, error) {
		return a.choose(a.Size, a.Seed)
	},
}

type shuffleArgs struct {
	listArgs
	seedArgs
}

var shuffle = decl.Query[shuffleArgs, []value.Value]{
	Name: "random.shuffle",
	Doc:  "Return a list's items in random order.",
	Run: func(_ context.Context, _ decl.Reader, a shuffleArgs) ([]value.Value, error) {
		return a.choose(len(a.Items), a.Seed)
	},
}
