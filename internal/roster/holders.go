package roster

import (
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// holdersBudget bounds the bytes of remembered holders. Past it, all are forgotten.
	holdersBudget = 32 << 20
	// About what a holder, or a question, takes beside its text.
	holderOverhead = 160
)

// question is an entry's name, and a target unless ids alone decide that.
type question struct {
	name, target string
	kind         target.Kind
}

// holderCache saves unpacking every minion's grains for each of the many that render the same
// template. It serves one revision of the ledger's mine and facts, and so is never out of date.
type holderCache struct {
	mu       sync.Mutex
	revision int64
	size     int
	answers  map[question]func() ([]ledger.MineHolder, error)
}

// holders lists the minions that have an entry and certainly match a query's target, sorted. The caller must not change them.
func (r *Roster) holders(name string, q decl.MineQuery, wanted *target.Target) ([]ledger.MineHolder, error) {
	revision, err := r.ledger.MineRevision()
	if err != nil {
		return nil, err
	}
	if wanted.NeedsGrains() || wanted.NeedsPillar() {
		return r.cached.get(revision, question{name, value.Repr(q.Target), q.Kind}, func() ([]ledger.MineHolder, error) {
			all, err := r.ledger.MineHolders(name, wanted.NeedsGrains(), wanted.NeedsPillar())
			return r.matching(all, wanted), err
		})
	}
	all, err := r.cached.get(revision, question{name: name}, func() ([]ledger.MineHolder, error) { return r.ledger.MineHolders(name, false, false) })
	return r.matching(all, wanted), err
}

// matching unpacks a minion's facts only if its id does not decide, and keeps none of them.
func (r *Roster) matching(all []ledger.MineHolder, wanted *target.Target) (matched []ledger.MineHolder) {
	for _, holder := range all {
		verdict := wanted.Match(target.Minion{ID: holder.Minion})
		if verdict == target.Unknown && (holder.Grains != nil || holder.SealedPillar != nil) {
			verdict = wanted.Match(r.open(holder.Facts))
		}
		if holder.Facts = (ledger.Facts{Minion: holder.Minion}); verdict == target.Yes {
			matched = append(matched, holder)
		}
	}
	return matched
}

// get loads an answer once, however many ask at the same time.
func (c *holderCache) get(revision int64, q question, load func() ([]ledger.MineHolder, error)) ([]ledger.MineHolder, error) {
	c.mu.Lock()
	if revision > c.revision || c.size > holdersBudget || c.answers == nil {
		c.revision, c.size, c.answers = max(revision, c.revision), 0, map[question]func() ([]ledger.MineHolder, error){}
	}
	answer := c.answers[q]
	if answer == nil {
		answer = sync.OnceValues(func() ([]ledger.MineHolder, error) {
			holders, err := load()
			c.account(q, holders, err)
			return holders, err
		})
		c.answers[q] = answer
	}
	c.mu.Unlock()
	return answer()
}

func (c *holderCache) account(q question, holders []ledger.MineHolder, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failure != nil {
		delete(c.answers, q)
	}
	c.size += holderOverhead + len(q.name) + len(q.target)
	for _, holder := range holders {
		c.size += holderOverhead + holder.Size()
	}
}
