package decl

import (
	"context"

	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// Mine holds the values that minions publish for each other.
type Mine interface {
	// Find maps each name that it found to a map from minions to their values. The caller owns the result.
	Find(context.Context, MineQuery) (*value.Map, error)
	// Change changes this minion's own entries. It returns once the masters that are
	// up have the change; the others get it later. An entry that is refused blocks no other.
	Change(context.Context, MineChange) (refused map[string]error, _ error)
}

// MineQuery asks for the named entries of the minions that match a target.
type MineQuery struct {
	Target value.Value
	Kind   target.Kind
	Names  []string
}

// MineChange takes effect as a whole, in the order of its fields.
type MineChange struct {
	Clear  bool
	Delete []string
	Set    []MineEntry
}

// MineEntry is one of a minion's values.
type MineEntry struct {
	Name  string
	Value value.Value
	// Allow is the target of the minions that may read it, or nil for all.
	Allow     value.Value
	AllowKind target.Kind
}
