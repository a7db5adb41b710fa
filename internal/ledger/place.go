package ledger

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/sqldb"
)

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

// File is the SQLite database, which is not used if Postgres is set.
func (p Place) File() string { return filepath.Join(p.Dir, "ledger.db") }

// String shows no password.
func (p Place) String() string {
	if p.Postgres != "" {
		return "the ledger in PostgreSQL"
	}
	return "the ledger " + p.File()
}

func (p Place) address() sqldb.Address { return sqldb.Address{Path: p.File(), Postgres: p.Postgres} }

// lock keeps this machine's other processes from the ledger, or fails with host.ErrLocked.
func (p Place) lock() (*os.File, error) {
	return host.LockFile(filepath.Join(p.Dir, "ledger.lock"), syscall.LOCK_EX|syscall.LOCK_NB)
}
