package top

import (
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
)

// Verdicts are the targets that a job's top files were matched by. They are all that those learn of a minion's id, outside templates.
type Verdicts []verdict

type verdict struct {
	target  *target.Target
	matched bool
}

type verdictLog struct {
	mu  sync.Mutex
	all Verdicts
}

// VerdictsOf returns the job's verdicts so far.
func VerdictsOf(env *decl.Env) Verdicts {
	log := decl.Shared[verdictLog](env)
	log.mu.Lock()
	defer log.mu.Unlock()
	return slices.Clone(log.all)
}

// HoldFor reports whether each target says the same of another minion.
func (v Verdicts) HoldFor(minion target.Minion) bool {
	return !slices.ContainsFunc(v, func(v verdict) bool { return (v.target.Match(minion) == target.Yes) != v.matched })
}

func (t *Tree) matches(wanted *target.Target, minion target.Minion) bool {
	matched, log := wanted.Match(minion) == target.Yes, decl.Shared[verdictLog](t.env)
	log.mu.Lock()
	defer log.mu.Unlock()
	log.all = append(log.all, verdict{wanted, matched})
	return matched
}
