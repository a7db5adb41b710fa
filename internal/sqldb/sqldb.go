// Package sqldb opens a SQL database and runs transactions on it. It is the only importer of SQL drivers.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const maxReaders = 4

// DB has one writer, which commits waiting transactions together, and a few readers.
type DB struct {
	pool    *sql.DB
	readers Reader
	writes  chan *write
	closing chan struct{}
	closed  chan struct{}

	mu        sync.Mutex
	committed chan struct{}
}

// Open opens or creates the SQLite database at path, and applies the numbered
// migrations that it lacks. One from a newer release is refused untouched.
func Open(ctx context.Context, path string, migrations fs.FS) (*DB, error) {
	// SQLite gives its other files this one's permissions.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	file.Close()
	options := url.Values{"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)"}}
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1 + maxReaders)
	pool.SetMaxIdleConns(1 + maxReaders)
	var conn *sql.Conn
	if err = migrate(ctx, pool, migrations); err == nil {
		conn, err = pool.Conn(ctx)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	db := &DB{
		pool: pool, readers: Reader{statements: &statements{on: pool}}, writes: make(chan *write),
		closing: make(chan struct{}), closed: make(chan struct{}), committed: make(chan struct{}),
	}
	go db.writeLoop(conn)
	return db, nil
}

func migrate(ctx context.Context, pool *sql.DB, migrations fs.FS) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, migrations)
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
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	prepared sync.Map
}

func (s *statements) get(query string) (*sql.Stmt, error) {
	if known, ok := s.prepared.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := s.on.PrepareContext(context.Background(), query)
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
func (r Reader) run(query string, use func(*sql.Stmt) error) error {
	if r.failure != nil && *r.failure != nil {
		return *r.failure
	}
	statement, err := r.statements.get(query)
	if err == nil {
		err = use(statement)
	}
	if r.failure != nil && !errors.Is(err, sql.ErrNoRows) {
		*r.failure = err
	}
	return err
}

// Get scans one row into dest, and reports whether there was one.
func (r Reader) Get(query string, args []any, dest ...any) (bool, error) {
	err := r.run(query, func(statement *sql.Stmt) error { return statement.QueryRow(args...).Scan(dest...) })
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Args lists a query's arguments.
func Args(args ...any) []any { return args }

// All returns every row, each scanned into the fields that columns points to.
func All[T any](r Reader, query string, args []any, columns func(*T) []any) (all []T, _ error) {
	err := r.run(query, func(statement *sql.Stmt) error {
		rows, err := statement.Query(args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var row T
			if err := rows.Scan(columns(&row)...); err != nil {
				return err
			}
			all = append(all, row)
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
