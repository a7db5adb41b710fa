// Package extpillar reads pillar data from outside the pillar roots: the sources of ext_pillar.
package extpillar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// Source returns one minion's data. It must stop when its context ends, and is called for many minions at once.
type Source func(context.Context, pillar.Query) (*value.Map, error)

// Sources are the external pillars of one process. The zero value has those that keep nothing
// between calls. Its fields are set before the first Load: see roster.Roster and the minion's agent.
type Sources struct {
	// Other, if set, is asked for a name that the table lacks. It returns Unknown if it lacks it too.
	Other Source
}

// table lists the built-in sources.
func (s *Sources) table() map[string]Source {
	return map[string]Source{
		"cmd_json":  fromCommand(asJSON),
		"cmd_yaml":  fromCommand(asYAML),
		"file_tree": fromFileTree,
		"git":       git,
		"http_json": fromHTTP(asJSON),
		"http_yaml": fromHTTP(asYAML),
		"postgres":  fromPostgres,
	}
}

// Load serves pillar.External.
func (s *Sources) Load(ctx context.Context, q pillar.Query) (*value.Map, error) {
	if source, ok := s.table()[q.Name]; ok {
		return source(ctx, q)
	}
	if s.Other != nil {
		return s.Other(ctx, q)
	}
	return nil, Unknown(q.Name)
}

// Unknown is the error for a name that no source has.
func Unknown(name string) error {
	return fmt.Errorf("there is no source of this name%s", diag.DidYouMean(name, slices.Sorted(maps.Keys(new(Sources).table()))))
}
