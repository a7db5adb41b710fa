package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
)

const (
	// A connected minion that was offered a job in time has this much longer to say that it has it.
	answerSlack = 10 * time.Second
	// While jobs are open, the ledger notes this often that a master runs, so that Join can measure an outage.
	aliveInterval = 2 * time.Second
)

// due is what the passing of time calls for.
type due struct {
	overdue []openTarget
	batches []job.ID
	alive   bool
}

func findDue(r sqldb.Reader, lostAfter time.Duration) (d due, err error) {
	open, err := r.Get(`SELECT alive_at < $1 FROM ledger WHERE EXISTS (SELECT 1 FROM targets WHERE ended_at IS NULL)`,
		sqldb.Args(now()-aliveInterval.Milliseconds()), &d.alive)
	if !open {
		return d, err
	}
	d.overdue, err = sqldb.All(r, `SELECT jid, minion, state FROM targets INDEXED BY targets_open LEFT JOIN minions ON id = minion
		WHERE ended_at IS NULL AND (state <> 'pending' OR deliver_by < $1) AND CASE
			WHEN state <> 'pending' THEN NOT connected AND seen_at + $2 < $1
			WHEN connected THEN deliver_by + $3 < $1 AND seen_at + $3 < $1
			ELSE deliver_by < $1 AND coalesce(seen_at, 0) < $1 END`,
		sqldb.Args(now(), lostAfter.Milliseconds(), answerSlack.Milliseconds()), openColumns)
	if err != nil {
		return d, err
	}
	d.batches, err = sqldb.Column[job.ID](r, `SELECT DISTINCT jid FROM targets INDEXED BY targets_open WHERE ended_at IS NULL AND released_at IS NULL`)
	return d, err
}

// Advance does what the passing of time calls for: it ends the targets that were not reached, or whose
// minions have been silent for lostAfter, and returns what batches can send next.
func (l *Ledger) Advance(ctx context.Context, lostAfter time.Duration) (offers []Offer, err error) {
	if d, err := findDue(l.db.Read(), lostAfter); err != nil || (!d.alive || l.Shared()) && len(d.overdue)+len(d.batches) == 0 {
		return nil, err
	}
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		if l.Shared() { // the database may just have come back
			if err := l.noteAlive(tx); err != nil {
				return err
			}
		}
		d, err := findDue(tx.Reader, lostAfter)
		err = errors.Join(err, giveUpAll(tx, d.overdue))
		for _, jid := range d.batches {
			released, releaseErr := l.release(tx, jid)
			offers, err = append(offers, released...), errors.Join(err, releaseErr)
		}
		if d.alive {
			err = errors.Join(err, l.markBusy(tx))
		}
		return err
	})
	return offers, err
}
