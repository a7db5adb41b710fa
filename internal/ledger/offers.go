package ledger

import (
	"errors"
	"math"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// Offer is a job that is due to be sent to a minion.
type Offer struct {
	Job                 *wire.Job
	Minion              string
	Released, DeliverBy time.Time
	// Later says that it is also for a minion that starts after it was released.
	Later bool
}

// IsFor reports whether a minion process that started at the given time may run the job.
func (o Offer) IsFor(started time.Time) bool { return o.Later || !started.After(o.Released) }

// release lets go as many of a job's held targets as its batch has room for, those that are connected first.
func (l *Ledger) release(tx sqldb.Tx, jid job.ID) ([]Offer, error) {
	stored, err := loadJob(tx.Reader, jid)
	if err != nil {
		return nil, err
	}
	at, room := now(), math.MaxInt32
	if stored.batchSize > 0 {
		var busy int
		_, err = tx.Get(`SELECT count(*) FROM targets WHERE jid = $1 AND released_at IS NOT NULL AND (ended_at IS NULL OR ended_at > $2)`,
			sqldb.Args(jid, at-stored.batchWait), &busy)
		if room = stored.batchSize - busy; err != nil || room <= 0 {
			return nil, err
		}
	}
	minions, err := sqldb.Column[string](tx.Reader, `SELECT minion FROM targets WHERE jid = $1 AND released_at IS NULL AND ended_at IS NULL
		ORDER BY (SELECT connected FROM minions WHERE id = minion) DESC NULLS LAST, minion LIMIT $2`, jid, room)
	if err != nil || len(minions) == 0 {
		return nil, err
	}
	count, err := countRelease(tx)
	offers, given := make([]Offer, len(minions)), sqldb.NewGiven("job TEXT, id TEXT, at BIGINT, deadline BIGINT, counted BIGINT")
	for i, minion := range minions {
		offers[i] = stored.offer(minion, at, at+stored.window())
		given.Add(jid, minion, at, at+stored.window(), count)
	}
	return offers, errors.Join(err,
		tx.DoGiven(given, `UPDATE targets SET released_at = at, deliver_by = deadline, released_in = counted FROM given WHERE jid = job AND minion = id`))
}

func countRelease(tx sqldb.Tx) (count int64, err error) {
	_, err = tx.Get(`UPDATE ledger SET releases = releases + 1 RETURNING releases`, nil, &count)
	return count, err
}

// Marks count the commits of any master that every master must act on.
type Marks struct{ Releases, Revocations int64 }

// Marks returns the counts so far.
func (l *Ledger) Marks() (m Marks, err error) {
	_, err = l.db.Read().Get(`SELECT releases, revocations FROM ledger`, nil, &m.Releases, &m.Revocations)
	return m, err
}

// OffersBetween returns what was released, after one count of releases and up to another, for this master's minions.
func (l *Ledger) OffersBetween(after, upTo int64) ([]Offer, error) {
	return readOffers(l.db.Read(), `SELECT jid, minion, released_at, deliver_by FROM targets JOIN connections USING (minion)
		WHERE ended_at IS NULL AND state = 'pending' AND released_in > $1 AND released_in <= $2 AND master = $3`, after, upTo, l.term)
}

// readOffers takes a query for a job, a minion, a time of release and a deadline. The offers of one job share its Job.
func readOffers(r sqldb.Reader, query string, args ...any) ([]Offer, error) {
	type row struct {
		jid                 job.ID
		minion              string
		released, deliverBy int64
	}
	rows, err := sqldb.All(r, query, args, func(r *row) []any { return []any{&r.jid, &r.minion, &r.released, &r.deliverBy} })
	offers, jobs := make([]Offer, len(rows)), jobCache{}
	for i, row := range rows {
		stored, err := jobs.load(r, row.jid)
		if err != nil {
			return nil, err
		}
		offers[i] = stored.offer(row.minion, row.released, row.deliverBy)
	}
	return offers, err
}
