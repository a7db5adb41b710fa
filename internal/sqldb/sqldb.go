// Package sqldb opens a SQL database and runs transactions on it. It is the only importer of SQL drivers.
//
// Queries and migrations are written once, in what SQLite and PostgreSQL have in common, and with greatest() and
// INDEXED BY. On both, transactions that write are serial.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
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
		} else if !pause(ctx, pollInterval/2) {
			return ctx.Err()
		}
	}
}

func pause(ctx context.Context, d time.Duration) (completed bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, migrations fs.FS) error {
	provider, err := goose.NewProvider(dialect, pool, migrations)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("its format is %d, and this release reads up to %d; upgrade Brine", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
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

// statements prepares each query once.
type statements struct {
	engine
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	}
	prepared sync.Map
}

func (s *statements) get(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := s.on.PrepareContext(ctx, s.translate(query))
	if err == nil {
		s.prepared.Store(query, statement)
	}
	return statement, err
}

// Reader runs queries, inside a transaction or outside one. They are short, and are not cancelled.
type Reader struct {
	statements *statements
	failure    *error // a write's first; nil outside one
}

// run refuses every statement of a write after one has failed. SQLite may have ended the
// transaction, as it does on a full disk, and would then commit each later statement by itself.
func (r Reader) run(query string, args []any, use func(context.Context, *sql.Stmt, []any) error) error {
	if r.failure != nil && *r.failure != nil {
		return *r.failure
	}
	ctx, cancel := r.statements.bound()
	defer cancel()
	statement, err := r.statements.get(ctx, query)
	if err == nil {
		err = use(ctx, statement, r.statements.arguments(args))
	}
	if err == nil || errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if err = r.statements.explain(err); r.failure != nil {
		*r.failure = err
	}
	return err
}

// Now returns the database's own time, in milliseconds since 1970.
func (r Reader) Now() (int64, error) { return r.statements.now(r) }

// Get scans one row into dest, and reports whether there was one.
func (r Reader) Get(query string, args []any, dest ...any) (bool, error) {
	err := r.run(query, args, func(ctx context.Context, statement *sql.Stmt, args []any) error {
		return statement.QueryRowContext(ctx, args...).Scan(dest...)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Args lists a query's arguments.
func Args(args ...any) []any { return args }

// All returns every row, each scanned into the fields that columns points to.
func All[T any](r Reader, query string, args []any, columns func(*T) []any) (all []T, _ error) {
	err := r.run(query, args, func(ctx context.Context, statement *sql.Stmt, args []any) error {
		rows, err := statement.QueryContext(ctx, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			all = append(withRoom(all, 1), *new(T))
			if err := rows.Scan(columns(&all[len(all)-1])...); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Column is All for a query with one column.
func Column[T any](r Reader, query string, args ...any) ([]T, error) {
	return All(r, query, args, func(row *T) []any { return []any{row} })
}
