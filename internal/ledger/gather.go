package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
)

// One round serves calls up to these limits. A larger call has a round to itself.
const (
	maxRoundCalls = 1000
	maxRoundBytes = 4 << 20
)

// call is one minion's request, and then its answer.
type call[Q, A any] struct {
	peer   identity.Peer
	query  Q
	size   int
	answer A
	err    error
	done   chan struct{}
}

// gatherer serves the calls of one kind that wait at the same time with one set of statements. No call waits for company.
// A round holds at most one call of each minion, so its rows never clash, and one minion cannot fill it.
type gatherer[Q, A any] struct {
	mu      sync.Mutex
	waiting []*call[Q, A]
	serving bool
}

// do has a round's first caller choose how it is served, so all callers must pass the same.
func (g *gatherer[Q, A]) do(ctx context.Context, c *call[Q, A], serve func([]*call[Q, A]) error) (none A, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	c.done = make(chan struct{})
	g.mu.Lock()
	if g.waiting = append(g.waiting, c); !g.serving {
		g.serving = true
		go func() {
			for round := g.nextRound(); len(round) > 0; round = g.nextRound() {
				serveRound(round, serve)
			}
		}()
	}
	g.mu.Unlock()
	select {
	case <-c.done:
	case <-ctx.Done():
		if g.withdraw(c) {
			return none, ctx.Err()
		}
		<-c.done
	}
	return c.answer, c.err
}

func (g *gatherer[Q, A]) withdraw(c *call[Q, A]) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting, c)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	return i >= 0
}

// nextRound always takes the oldest call. Small calls pass those for which there is no room, but not their own minion's.
func (g *gatherer[Q, A]) nextRound() (round []*call[Q, A]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	seen, size := map[string]bool{}, 0
	g.waiting = slices.DeleteFunc(g.waiting, func(c *call[Q, A]) bool {
		if len(round) == maxRoundCalls || seen[c.peer.ID] {
			return false
		}
		if seen[c.peer.ID] = true; len(round) > 0 && size+c.size > maxRoundBytes {
			return false
		}
		round, size = append(round, c), size+c.size
		return true
	})
	g.serving = len(round) > 0
	return round
}

// serveRound tries each half of a round that fails by itself, so that a call which the database refuses fails alone.
func serveRound[Q, A any](round []*call[Q, A], serve func([]*call[Q, A]) error) {
	err := serve(round)
	if err != nil {
		for _, c := range round {
			c.answer, c.err = *new(A), nil
		}
		if half := len(round) / 2; half > 0 && !errors.Is(err, sqldb.ErrUnavailable) {
			serveRound(round[:half], serve)
			serveRound(round[half:], serve)
			return
		}
	}
	for _, c := range round {
		if err != nil {
			c.err = err
		}
		close(c.done)
	}
}

// written serves a round as one transaction.
func written[Q, A any](l *Ledger, body func(sqldb.Tx, []*call[Q, A]) error) func([]*call[Q, A]) error {
	return func(round []*call[Q, A]) error {
		return l.db.Write(context.Background(), func(tx sqldb.Tx) error { return body(tx, round) })
	}
}

// writtenAs is writeAs for a round: body gets only the calls whose keys are accepted.
func writtenAs[Q, A any](l *Ledger, body func(sqldb.Tx, []*call[Q, A]) error) func([]*call[Q, A]) error {
	return written(l, func(tx sqldb.Tx, round []*call[Q, A]) error {
		statuses, err := keyStatuses(tx.Reader, round)
		if err != nil {
			return err
		}
		accepted := make([]*call[Q, A], 0, len(round))
		for _, c := range round {
			if statuses[c.peer.ID] == identity.Accepted {
				accepted = append(accepted, c)
			} else {
				c.err = ErrNotAccepted
			}
		}
		if len(accepted) == 0 {
			return nil
		}
		return body(tx, accepted)
	})
}

func keyStatuses[Q, A any](r sqldb.Reader, round []*call[Q, A]) (map[string]identity.Status, error) {
	given := sqldb.NewGiven("id TEXT, offered BLOB")
	for _, c := range round {
		given.Add(c.peer.ID, []byte(c.peer.Key))
	}
	return sqldb.MapGiven[string, identity.Status](r, given, `SELECT id, coalesce((SELECT status FROM minion_keys WHERE minion = id AND public_key = offered), '') FROM given`)
}

// idsOf gives a round's minions in the column id.
func idsOf[Q, A any](round []*call[Q, A]) *sqldb.Given {
	given := sqldb.NewGiven("id TEXT")
	for _, c := range round {
		given.Add(c.peer.ID)
	}
	return given
}

// groupBy keeps the order in which each key first appears.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		place, known := places[keyOf(item)]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[keyOf(item)] = place
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

func (g *gatherer[Q, A]) backlog() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return int64(len(g.waiting))
}
