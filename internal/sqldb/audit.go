package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// MaxAuditText is the length in characters of the longest setting or node that is read whole.
const MaxAuditText = 255

// AuditNames locates an audit table. Schema and Node may be empty.
type AuditNames struct{ Schema, Table, ID, Setting, Node string }

// AuditTable reads a table in somebody else's database. It connects when it is used.
type AuditTable struct {
	pool     *sql.DB
	names    AuditNames
	postgres bool
}

// AuditRow is one row. A text that is NULL is empty.
type AuditRow struct {
	// ID is not Valid unless the column holds an integer.
	ID            sql.NullInt64
	Setting, Node string
}

// Span is the ids from From to To, both included.
type Span struct{ From, To int64 }

// OpenPostgresAudit takes a URL or a keyword string, as psql does. No error shows it.
func OpenPostgresAudit(connection string, names AuditNames) (*AuditTable, error) {
	parsed, err := pgx.ParseConfig(connection)
	if err != nil {
		// The driver hides only the passwords that it recognises.
		return nil, errors.New("is not a valid connection string, or names a file that cannot be read")
	}
	parsed.DefaultQueryExecMode = pgx.QueryExecModeExec // prepared statements outlive neither a pooler nor a restore
	return &AuditTable{stdlib.OpenDB(*parsed), names, true}, nil
}

// OpenSQLiteAudit opens a file read-only.
func OpenSQLiteAudit(path string, names AuditNames) (*AuditTable, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	options := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(5000)"}}
	pool, err := openFile(path, options)
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(0) // an open connection would go on reading a file that has been replaced
	return &AuditTable{pool: pool, names: names}, nil
}

// Close ends the connection.
func (t *AuditTable) Close() error { return t.pool.Close() }

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// column is qualified, because SQLite takes a bare quoted name that it does not know for a string.
func column(name string) string { return "t." + quote(name) }

func text(name string) string {
	if name == "" {
		return "''"
	}
	return fmt.Sprintf("coalesce(substr(CAST(%s AS TEXT), 1, %d), '')", column(name), MaxAuditText+1)
}

func (t *AuditTable) table() string {
	if t.names.Schema == "" {
		return quote(t.names.Table)
	}
	return quote(t.names.Schema) + "." + quote(t.names.Table)
}

// Generation changes when PostgreSQL's table or database is made anew, as from a dump. For SQLite it is empty.
func (t *AuditTable) Generation(ctx context.Context) (generation string, _ error) {
	if !t.postgres {
		return "", nil
	}
	err := t.pool.QueryRowContext(ctx, `SELECT concat(oid, '/', $1::text::regclass::oid) FROM pg_database WHERE datname = current_database()`,
		t.table()).Scan(&generation)
	return generation, withoutAddress(err)
}

// Within returns the first rows whose ids lie in the spans, lowest first.
func (t *AuditTable) Within(ctx context.Context, limit int, spans ...Span) ([]AuditRow, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	return t.rows(ctx, t.between(spans...), "ASC", limit)
}

// Newest returns the last rows, highest first.
func (t *AuditTable) Newest(ctx context.Context, limit int) ([]AuditRow, error) {
	return t.rows(ctx, t.between(Span{-math.MaxInt64, math.MaxInt64}), "DESC", limit)
}

// Stray returns a row, if there is one, whose id lies in no span: it is NULL, or in SQLite a text.
func (t *AuditTable) Stray(ctx context.Context) ([]AuditRow, error) {
	if rows, err := t.rows(ctx, column(t.names.ID)+" IS NULL", "ASC", 1); err != nil || len(rows) > 0 {
		return rows, err
	}
	return t.rows(ctx, fmt.Sprintf("%s > %d", column(t.names.ID), int64(math.MaxInt64)), "ASC", 1)
}

func (t *AuditTable) between(spans ...Span) string {
	conditions := make([]string, len(spans))
	for i, span := range spans {
		conditions[i] = fmt.Sprintf("%s BETWEEN %d AND %d", column(t.names.ID), span.From, span.To)
	}
	return strings.Join(conditions, " OR ")
}

func (t *AuditTable) rows(ctx context.Context, where, order string, limit int) (all []AuditRow, _ error) {
	rows, err := t.pool.QueryContext(ctx, fmt.Sprintf("SELECT %s, %s, %s FROM %s AS t WHERE %s ORDER BY 1 %s LIMIT %d",
		column(t.names.ID), text(t.names.Setting), text(t.names.Node), t.table(), where, order, limit))
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer rows.Close()
	for rows.Next() {
		var row AuditRow
		var id any
		if err := rows.Scan(&id, &row.Setting, &row.Node); err != nil {
			return nil, err
		}
		row.ID.Int64, row.ID.Valid = id.(int64)
		all = append(all, row)
	}
	return all, rows.Err()
}

// withoutAddress drops the user and the database, where a part of a password that was not escaped ends up.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return fmt.Errorf("cannot connect: %w", failure.Unwrap())
	}
	return err
}
