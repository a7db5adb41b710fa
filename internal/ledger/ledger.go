// Package ledger is a master's only truth: keys, grains, jobs, returns and events.
// Each method is one whole transaction, on disk before it returns.
package ledger

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Ledger is an open ledger.
type Ledger struct {
	// ID tells this ledger's jobs from those of any other in a minion's journal.
	ID string
	// Conceal, if set, gives the form in which a new job is stored, shown and offered. It is set before the first job.
	Conceal func(*wire.Job) (*wire.Job, error)

	db    *sqldb.DB
	lock  *os.File
	place Place
	// term is this master's, from Join on.
	term  int64
	leads chan struct{}

	// What a whole fleet does at once is gathered.
	statuses    gatherer[struct{}, identity.Status]
	facts       gatherer[struct{}, Facts]
	mines       gatherer[struct{}, bool]
	enrolments  gatherer[enrolment, identity.Status]
	refreshes   gatherer[refresh, struct{}]
	arrivals    gatherer[Arrival, []Offer]
	departures  gatherer[struct{}, struct{}]
	progressing gatherer[progress, struct{}]
	results     gatherer[returned, []Offer]
}

// Place says where a ledger is.
type Place struct {
	// Dir holds this machine's lock on it, and the SQLite database unless Postgres is set.
	Dir string
	// Postgres is a URL or a keyword string.
	Postgres string
	// Lease is how long a master on PostgreSQL may be silent before the others take over its work.
	Lease time.Duration
}

// PlaceOf returns where a master's settings put the ledger.
func PlaceOf(c *config.Master) Place {
	place := Place{Dir: c.DataDir, Lease: c.LedgerLease}
	if c.Ledger != "sqlite" {
		place.Postgres = c.Ledger
	}
	return place
}

// Open opens or creates a ledger. While another process has it open with the same Dir, the error is host.ErrLocked.
func Open(ctx context.Context, place Place) (_ *Ledger, err error) {
	if place.Dir, err = filepath.Abs(place.Dir); err != nil {
		return nil, err
	}
	place.Lease = max(place.Lease, minLease)
	l := &Ledger{place: place, leads: make(chan struct{})}
	if l.lock, err = host.LockFile(filepath.Join(place.Dir, "ledger.lock"), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, err
	}
	if place.Postgres != "" {
		l.db, err = sqldb.OpenPostgres(ctx, place.Postgres, place.Lease/2, scripts())
	} else {
		l.db, err = sqldb.Open(ctx, place.File(), scripts())
	}
	if err != nil {
		l.lock.Close()
		return nil, err
	}
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		if found, err := tx.Get(`SELECT id FROM ledger`, nil, &l.ID); found || err != nil {
			return err
		}
		l.ID = rand.Text()
		at, err := tx.Now()
		return errors.Join(err, tx.Do(`INSERT INTO ledger (id, last_jid, alive_at) VALUES ($1, '', $2)`, l.ID, at))
	})
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close closes the ledger.
func (l *Ledger) Close() error { return errors.Join(l.db.Close(), l.lock.Close()) }

// Changed returns a channel that closes at the next commit. Take it before reading, so as to miss none.
func (l *Ledger) Changed() <-chan struct{} { return l.db.Committed() }

// Shared reports whether other masters may use the ledger too.
func (l *Ledger) Shared() bool { return l.db.Shared() }

func now() int64 { return time.Now().UnixMilli() }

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
