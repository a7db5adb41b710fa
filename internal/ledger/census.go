package ledger

import (
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
)

// Observe reports each of this master's commits. Its counts are of the targets that ended, named by their job.State.
func (l *Ledger) Observe(observer func(sqldb.Commit)) { l.db.Observe(observer) }

// WaitingWrites counts this master's writes that are not on disk yet. A round that is being written counts as one.
func (l *Ledger) WaitingWrites() int64 {
	return l.db.Waiting() + l.enrolments.backlog() + l.refreshes.backlog() + l.arrivals.backlog() +
		l.departures.backlog() + l.progressing.backlog() + l.results.backlog()
}

// Census is the whole ledger in numbers. Its parts are read one after another.
type Census struct {
	// Minions includes those below syndics.
	Minions, Connected int64
	Keys               map[identity.Status]int64
	OpenTargets        map[job.State]int64
	LastEvent          int64
	// Returners holds the last event that each has dealt with.
	Returners map[string]int64
}

// Census reads nothing that grows with the ledger's history.
func (l *Ledger) Census() (c Census, err error) {
	r := l.db.Read()
	if _, err = r.Get(`SELECT count(*), count(*) FILTER (WHERE connected) FROM minions`, nil, &c.Minions, &c.Connected); err != nil {
		return c, err
	}
	if c.Keys, err = sqldb.Map[identity.Status, int64](r, `SELECT status, count(*) FROM minion_keys GROUP BY status`); err != nil {
		return c, err
	}
	c.OpenTargets, err = sqldb.Map[job.State, int64](r, `SELECT state, count(*) FROM targets INDEXED BY targets_open WHERE ended_at IS NULL GROUP BY state`)
	if err != nil {
		return c, err
	}
	cursors, err := sqldb.Map[string, int64](r, `SELECT reader, last_event FROM cursors`)
	if err != nil {
		return c, err
	}
	c.Returners = map[string]int64{}
	for reader, position := range cursors {
		if returner, row, ok := splitCopyCursor(reader); ok && row == "" {
			c.Returners[returner] = position
		}
	}
	c.LastEvent, err = lastEvent(r) // last, so that no cursor is past it
	return c, err
}
