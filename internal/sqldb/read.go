package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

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

// Map is All for a query with two columns: a key, and its value.
func Map[K comparable, V any](r Reader, query string, args ...any) (map[K]V, error) {
	return asMap(All(r, query, args, (*pair[K, V]).columns))
}

type pair[K comparable, V any] struct {
	key   K
	value V
}

func (p *pair[K, V]) columns() []any { return []any{&p.key, &p.value} }

func asMap[K comparable, V any](rows []pair[K, V], err error) (map[K]V, error) {
	found := make(map[K]V, len(rows))
	for _, row := range rows {
		found[row.key] = row.value
	}
	return found, err
}
