// Package sqldb opens a SQL database and runs transactions on it. It is the only importer of SQL drivers.
//
// Queries and migrations are written once, in what SQLite and PostgreSQL have in common, and with INDEXED BY.
// On both, transactions that write are serial.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/brine-cm/brine/internal/pause"
)

const maxReaders = 4

var (
	// ErrUnavailable says that the database's server cannot be used for now.
	ErrUnavailable = errors.New("the ledger's database is unavailable")
	// ErrInDoubt comes with ErrUnavailable if the server was lost during a commit.
	ErrInDoubt = errors.New("the change may or may not have been stored")
)

// engine is what differs between the databases.
type engine interface {
	translate(query string) string
	arguments([]any) []any
	// parts divides rows among statements, and gives the start of each with its arguments.
	parts(*Given) iter.Seq2[string, []any]
	// bound limits how long one statement takes.
	bound() (_ context.Context, cancel func())
	// explain marks the errors that are ErrUnavailable.
	explain(error) error
	begin(Tx) error
	commit(Tx) error
	now(Reader) (millis int64, _ error)
}

// DB has one writer, which commits waiting transactions together, and a few readers.
type DB struct {
	engine  engine
	pool    *sql.DB
	readers Reader
	guard   atomic.Pointer[func(Tx) error]
	writes  chan *write
	closing chan struct{}
	closed  chan struct{}

	waiting  atomic.Int64
	observer atomic.Pointer[func(Commit)]

	mu        sync.Mutex
	committed chan struct{}
}

func start(pool *sql.DB, e engine) *DB {
	pool.SetMaxOpenConns(1 + maxReaders)
	pool.SetMaxIdleConns(1 + maxReaders)
	db := &DB{
		engine: e, pool: pool, readers: Reader{statements: &statements{engine: e, on: pool}}, writes: make(chan *write),
		closing: make(chan struct{}), closed: make(chan struct{}), committed: make(chan struct{}),
	}
	go db.writeLoop()
	return db
}

// Shared reports whether other processes may write to the database too.
func (db *DB) Shared() bool {
	_, shared := db.engine.(*postgres)
	return shared
}

// Outlast tries again for as long as the error is ErrUnavailable, or until ctx ends.
func Outlast(ctx context.Context, try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrUnavailable) {
			return err
		} else if !pause.For(ctx, pollInterval/2) {
			return ctx.Err()
		}
	}
}

// Close waits for the transaction in progress.
func (db *DB) Close() error {
	close(db.closing)
	<-db.closed
	return db.pool.Close()
}

// Read returns a view of what is committed.
func (db *DB) Read() Reader { return db.readers }

// Committed returns a channel that closes at the next commit. Take it before reading, so as to miss none.
func (db *DB) Committed() <-chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.committed
}

func (db *DB) announce() {
	db.mu.Lock()
	defer db.mu.Unlock()
	close(db.committed)
	db.committed = make(chan struct{})
}
