package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// Facts are what is known of an accepted minion. What is nil is unknown.
type Facts struct {
	Minion       string
	Grains       []byte // packed
	SealedPillar []byte
}

func factColumns(f *Facts) []any { return []any{&f.Minion, &f.Grains, &f.SealedPillar} }

// AllFacts lists the accepted minions, sorted, with only the facts that are asked for.
func (l *Ledger) AllFacts(grains, pillar bool) ([]Facts, error) {
	return sqldb.All(l.db.Read(), `SELECT id, CASE WHEN $1 THEN grains END, CASE WHEN $2 THEN pillar END
		FROM minions LEFT JOIN facts ON ($1 OR $2) AND minion = id ORDER BY id`, sqldb.Args(grains, pillar), factColumns)
}

// FactsOf returns one minion's facts.
func (l *Ledger) FactsOf(minion string) (Facts, error) {
	facts := Facts{Minion: minion}
	_, err := l.db.Read().Get(`SELECT minion, grains, pillar FROM facts WHERE minion = $1`, sqldb.Args(minion), factColumns(&facts)...)
	return facts, err
}

// SetFacts stores a minion's grains, and its pillar as last refreshed. Grains that
// changed are a cause, also for those who read the minion's mine data by a grain.
func (l *Ledger) SetFacts(ctx context.Context, peer identity.Peer, grains, sealedPillar []byte, grainsChanged bool) error {
	return l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		if grainsChanged {
			if err := errors.Join(addCause(tx, Cause{Kind: CauseGrains, Node: peer.ID}, nil), mineChanged(tx, peer.ID, "")); err != nil {
				return err
			}
		}
		return tx.Do(`INSERT INTO facts (minion, grains, pillar) VALUES ($1, $2, $3)
			ON CONFLICT (minion) DO UPDATE SET grains = $2, pillar = $3`, peer.ID, grains, sealedPillar)
	})
}

// ForgetFacts makes the minions' grains, their pillar, or both unknown.
func (l *Ledger) ForgetFacts(ctx context.Context, minions []string, grains, pillar bool) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, minion := range minions {
			err := tx.Do(`UPDATE facts SET grains = CASE WHEN NOT $2 THEN grains END, pillar = CASE WHEN NOT $3 THEN pillar END
				WHERE minion = $1`, minion, grains, pillar)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Arrival is what a minion says when it connects.
type Arrival struct {
	// Started is when the minion's process started.
	Started time.Time
	// Open lists the jobs in its journal.
	Open []string
	// First says that this process has not connected before.
	First bool
	// Grains are those that the minion wants in its start event.
	Grains *value.Map
}

// Connect notes that a minion is here, and returns the jobs that it is still to be offered, oldest first.
func (l *Ledger) Connect(ctx context.Context, peer identity.Peer, arrival Arrival) (offers []Offer, err error) {
	err = l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		open, err := openTargets(tx.Reader, peer.ID)
		for _, target := range open {
			if err != nil || slices.Contains(arrival.Open, string(target.JID)) {
				continue
			}
			if target.State != job.Pending {
				err = giveUp(tx, target.JID, peer.ID, job.Lost) // its journal has gone
				continue
			}
			var offer Offer
			if offer, err = offerOf(tx.Reader, target.JID, peer.ID); err != nil || offer.Job == nil {
				continue
			}
			if offer.IsFor(arrival.Started) {
				offers = append(offers, offer)
			} else {
				err = giveUp(tx, target.JID, peer.ID, job.Undelivered)
			}
		}
		if tag := "salt/minion/" + peer.ID + "/start"; arrival.First {
			text := "Minion " + peer.ID + " started at " + arrival.Started.Format(time.ANSIC)
			event := minionEvent(peer.ID, tag, value.String(text))
			if arrival.Grains != nil {
				event.Set("grains", arrival.Grains)
			}
			err = errors.Join(err, addEvent(tx, tag, event))
		}
		return errors.Join(err, setConnected(tx, peer.ID, true))
	})
	return offers, err
}

// Disconnect notes that a minion has gone away.
func (l *Ledger) Disconnect(ctx context.Context, minion string) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error { return setConnected(tx, minion, false) })
}

func setConnected(tx sqldb.Tx, minion string, connected bool) error {
	err := tx.Do(`UPDATE minions SET connected = $2, seen_at = $3 WHERE id = $1`, minion, connected, now())
	return errors.Join(err, markAlive(tx))
}

// Resume is a starting master's first act. The time without a master does not
// count against any job, nor does a grace period for the minions that were connected before.
//
// Those minions count as last seen at the end of that period. No job is given
// up on before its minion's seen_at, which so covers jobs sent meanwhile too.
func (l *Ledger) Resume(ctx context.Context, grace time.Duration) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		var alive int64
		if _, err := tx.Get(`SELECT alive_at FROM ledger`, nil, &alive); err != nil {
			return err
		}
		outage := max(0, now()-alive)
		return errors.Join(
			tx.Do(`UPDATE targets SET deliver_by = deliver_by + $1 WHERE ended_at IS NULL`, outage),
			tx.Do(`UPDATE minions SET connected = TRUE WHERE seen_at > $1`, alive), // still in an earlier grace period
			tx.Do(`UPDATE minions SET seen_at = seen_at + $1
				WHERE NOT connected AND id IN (SELECT minion FROM targets WHERE ended_at IS NULL)`, outage),
			tx.Do(`UPDATE minions SET connected = FALSE, seen_at = $1 WHERE connected`, now()+grace.Milliseconds()),
			markAlive(tx))
	})
}

func markAlive(tx sqldb.Tx) error { return tx.Do(`UPDATE ledger SET alive_at = $1`, now()) }
