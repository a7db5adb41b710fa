// Package ledger is a master's only truth: keys, grains, jobs, returns and events.
// Each method is one whole transaction, on disk before it returns.
package ledger

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

//go:embed migrations/*.sql
var migrations embed.FS

func scripts() fs.FS {
	all, _ := fs.Sub(migrations, "migrations") // the name is valid
	return all
}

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

// Open opens or creates a ledger. While another process has it open with the same Dir, the error is host.ErrLocked.
func Open(ctx context.Context, place Place) (_ *Ledger, err error) {
	if place.Dir, err = filepath.Abs(place.Dir); err != nil {
		return nil, err
	}
	place.Lease = max(place.Lease, minLease)
	l := &Ledger{place: place, leads: make(chan struct{})}
	if l.lock, err = place.lock(); err != nil {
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

// TryWrite commits a write, to show that the ledger takes one.
func (l *Ledger) TryWrite(ctx context.Context) error {
	// SQLite skips a change that alters nothing, and markBusy does nothing on PostgreSQL.
	return l.db.Write(ctx, func(tx sqldb.Tx) error { return errors.Join(tx.Do(`UPDATE ledger SET id = id`), l.markBusy(tx)) })
}
