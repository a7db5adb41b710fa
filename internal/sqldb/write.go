package sqldb

import (
	"cmp"
	"context"
	"database/sql"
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
type Tx struct{ Reader }

// Exec runs a statement, and returns how many rows it changed.
func (tx Tx) Exec(query string, args ...any) (changed int64, err error) {
	err = tx.run(query, func(statement *sql.Stmt) error {
		result, err := statement.Exec(args...)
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

type write struct {
	body func(Tx) error
	err  error
	done chan struct{}
}

// Write runs body as a transaction, and returns once it is on disk or has been
// undone. Once begun it is not cancelled, so an error always means that nothing was written.
func (db *DB) Write(ctx context.Context, body func(Tx) error) error {
	w := &write{body: body, done: make(chan struct{})}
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

func (db *DB) writeLoop(conn *sql.Conn) {
	defer close(db.closed)
	defer conn.Close()
	tx := Tx{Reader{statements: &statements{on: conn}}}
	for {
		select {
		case <-db.closing:
			return
		case first := <-db.writes:
			group, err := db.commitGroup(tx, first)
			if err == nil {
				db.announce()
			} else {
				_ = tx.Do("ROLLBACK") // SQLite may have done so already
			}
			for _, w := range group {
				if w.err == nil {
					w.err = err
				}
				close(w.done)
			}
		}
	}
}

func (db *DB) commitGroup(tx Tx, next *write) ([]*write, error) {
	group, began := []*write{next}, time.Now()
	if err := tx.Do("BEGIN IMMEDIATE"); err != nil {
		return group, err
	}
	for {
		if err := runAlone(tx, next); err != nil {
			return group, err
		}
		if len(group) == maxGroup || time.Since(began) > maxGroupTime {
			return group, tx.Do("COMMIT")
		}
		select {
		case next = <-db.writes:
			group = append(group, next)
		default:
			return group, tx.Do("COMMIT")
		}
	}
}

// runAlone undoes a write that fails without undoing the others of its group.
func runAlone(tx Tx, w *write) error {
	if err := tx.Do("SAVEPOINT one"); err != nil {
		return err
	}
	var failure error
	err := w.body(Tx{Reader{tx.statements, &failure}})
	if w.err = cmp.Or(failure, err); w.err != nil {
		if err := tx.Do("ROLLBACK TO one"); err != nil {
			return w.err // SQLite has ended the whole transaction, as it does on a full disk
		}
	}
	return tx.Do("RELEASE one")
}
