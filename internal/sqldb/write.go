package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"
)

// One sync serves every transaction that was waiting, up to these limits.
const (
	maxGroup     = 1000
	maxGroupTime = 50 * time.Millisecond
)

// ErrClosed says that the database has been closed.
var ErrClosed = errors.New("the database is closed")

// Tx is a transaction. It reads its own writes, and fails as a whole once any statement has failed.
type Tx struct {
	Reader
	counts *[]Count // its write's; nil in a guard
}

// Exec runs a statement, and returns how many rows it changed.
func (tx Tx) Exec(query string, args ...any) (changed int64, err error) {
	err = tx.run(query, args, func(ctx context.Context, statement *sql.Stmt, args []any) error {
		result, err := statement.ExecContext(ctx, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// Do is Exec without the count.
func (tx Tx) Do(query string, args ...any) error {
	_, err := tx.Exec(query, args...)
	return err
}

// script runs several statements without arguments in one exchange.
func (tx Tx) script(text string) error {
	ctx, cancel := tx.statements.bound()
	defer cancel()
	if _, err := tx.statements.on.ExecContext(ctx, text); err != nil {
		return tx.statements.explain(err)
	}
	return nil
}

type write struct {
	body   func(Tx) error
	counts []Count
	err    error
	done   chan struct{}
}

// Write runs body as a transaction, and returns once it is on disk or has been
// undone. Once begun it is not cancelled, so any error but ErrInDoubt means that nothing was written.
func (db *DB) Write(ctx context.Context, body func(Tx) error) error {
	w := &write{body: body, done: make(chan struct{})}
	db.waiting.Add(1)
	defer db.waiting.Add(-1)
	select {
	case db.writes <- w:
		<-w.done
		return w.err
	case <-db.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Guard makes every later write depend on a check, which runs first in its transaction.
func (db *DB) Guard(check func(Tx) error) { db.guard.Store(&check) }

// writer is the connection that writes. It has none after a failure, until it next needs one.
type writer struct {
	*DB
	conn *sql.Conn
	tx   Tx
}

func (db *DB) writeLoop() {
	defer close(db.closed)
	w := writer{DB: db}
	defer w.disconnect()
	for {
		select {
		case <-db.closing:
			return
		case first := <-db.writes:
			began := time.Now()
			group, err := w.commitGroup(first)
			db.report(group, time.Since(began), err)
			if err == nil {
				db.announce()
			} else {
				w.disconnect() // which undoes the transaction, in whatever state it is
			}
			for _, one := range group {
				one.err = cmp.Or(one.err, err)
				close(one.done)
			}
		}
	}
}

func (w *writer) disconnect() {
	if w.conn != nil {
		w.tx.statements.prepared.Range(func(_, statement any) bool {
			_ = statement.(*sql.Stmt).Close() // its connection is about to go
			return true
		})
		discard(w.conn)
		w.conn = nil
	}
}

// discard closes a connection instead of returning it to its pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (w *writer) begin() (err error) {
	if w.conn != nil && w.engine.begin(w.tx) != nil {
		w.disconnect() // the server may have restarted since the last write
	}
	if w.conn == nil {
		ctx, cancel := w.engine.bound()
		defer cancel()
		if w.conn, err = w.pool.Conn(ctx); err != nil {
			return w.engine.explain(err)
		}
		w.tx = Tx{Reader: Reader{statements: &statements{engine: w.engine, on: w.conn}}}
		err = w.engine.begin(w.tx)
	}
	if guard := w.guard.Load(); guard != nil && err == nil {
		err = (*guard)(w.tx)
	}
	return err
}

func (w *writer) commitGroup(next *write) ([]*write, error) {
	group, err := []*write{next}, w.begin()
	for began := time.Now(); ; group = append(group, next) {
		// Those that waited for a database which is down all fail together.
		if err == nil {
			if err := runAlone(w.tx, next); err != nil {
				return group, err
			}
		}
		if len(group) < maxGroup && time.Since(began) <= maxGroupTime {
			select {
			case next = <-w.writes:
				continue
			default:
			}
		}
		if err != nil {
			return group, err
		}
		return group, w.engine.commit(w.tx)
	}
}

// runAlone undoes a write that fails without undoing the others of its group.
func runAlone(tx Tx, w *write) error {
	if err := tx.Do("SAVEPOINT one"); err != nil {
		return err
	}
	var failure error
	err := w.body(Tx{Reader{tx.statements, &failure}, &w.counts})
	if w.err = cmp.Or(failure, err); w.err != nil {
		if err := tx.Do("ROLLBACK TO one"); err != nil {
			return w.err // SQLite has ended the whole transaction, as it does on a full disk
		}
	}
	return tx.Do("RELEASE one")
}
