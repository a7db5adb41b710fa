package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/sqldb"
)

// One transaction deletes at most this many rows of each kind, so that jobs are never held up for long.
const (
	expireJobs   = 100
	expireEvents = 10000
)

// Expire deletes the ended jobs and the events that are older than the given time.
func (l *Ledger) Expire(ctx context.Context, before time.Time) error {
	for more := true; more; {
		err := l.db.Write(ctx, func(tx sqldb.Tx) error {
			jobs, err1 := tx.Exec(`DELETE FROM jobs WHERE jid IN (
				WITH open AS (SELECT DISTINCT jid FROM targets WHERE ended_at IS NULL)
				SELECT jid FROM jobs WHERE changed_at < $1 AND jid NOT IN (SELECT jid FROM open)
					AND jid NOT IN (SELECT child FROM steps WHERE jid IN (SELECT jid FROM open) AND child IS NOT NULL) LIMIT $2)`,
				before.UnixMilli(), expireJobs)
			events, err2 := tx.Exec(`DELETE FROM events WHERE at < $1 AND seq IN (SELECT seq FROM events ORDER BY seq LIMIT $2)`,
				before.UnixMilli(), expireEvents)
			more = jobs == expireJobs || events == expireEvents
			return errors.Join(err1, err2)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
