package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// ErrEmpty says that no migration has been applied to a database, or that its file is not there.
var ErrEmpty = errors.New("it has not been created")

// Address names a database: PostgreSQL's if that is set, or else the SQLite file.
type Address struct{ Path, Postgres string }

// Source is a whole database's content. A cell is nil, a bool, an int64, a float64, a string or a []byte.
type Source interface {
	Tables() []Table
	Rows(Table) iter.Seq2[[]any, error]
}

// session is one connection for one long transaction, which closing it undoes.
type session struct {
	Tx
	ctx    context.Context
	pool   *sql.DB
	conn   *sql.Conn
	shared bool
}

// connect creates and migrates nothing.
func connect(ctx context.Context, at Address) (s *session, err error) {
	s = &session{ctx: ctx, shared: at.Postgres != ""}
	var e engine = sqlite{}
	if s.shared {
		settings, err := pgx.ParseConfig(at.Postgres)
		if err != nil {
			return nil, errors.New("the connection string is not valid, or names a file that cannot be read")
		}
		if settings.ConnectTimeout == 0 {
			settings.ConnectTimeout = connectTimeout
		}
		settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
		e, s.pool = &postgres{}, stdlib.OpenDB(*settings)
	} else if _, err := os.Stat(at.Path); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrEmpty
	} else {
		// Also a reader opens it for writing, because only then does SQLite tidy its other files away afterwards.
		options := url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "foreign_keys(ON)"}}
		if s.pool, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: at.Path, RawQuery: options.Encode()}).String()); err != nil {
			return nil, err
		}
	}
	if s.conn, err = s.pool.Conn(ctx); err != nil {
		s.pool.Close()
		return nil, e.explain(err)
	}
	s.statements = &statements{engine: e, on: s.conn}
	return s, nil
}

// Close ends the transaction.
func (s *session) Close() {
	(&writer{conn: s.conn, tx: s.Tx}).disconnect()
	s.pool.Close()
}

// long runs a statement that may take as long as the tables are large.
func (s *session) long(statement string) error {
	if _, err := s.conn.ExecContext(s.ctx, statement); err != nil {
		return s.statements.explain(err)
	}
	return nil
}

// Snapshot is a database at one moment. It holds up no writer.
type Snapshot struct {
	// Format is its last migration, and Newest is this release's.
	Format, Newest int64

	*session
	tables []Table
}

// OpenSnapshot changes nothing. The error may be ErrEmpty or ErrNewer.
func OpenSnapshot(ctx context.Context, at Address, migrations fs.FS) (*Snapshot, error) {
	opened, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{session: opened}
	if err := s.describe(migrations); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) describe(migrations fs.FS) error {
	begin, migrated := `PRAGMA query_only = ON; BEGIN`, `SELECT 1 FROM sqlite_schema WHERE name = $1`
	counter := `SELECT seq FROM sqlite_sequence WHERE name = $1 AND $2 <> ''`
	if s.shared {
		begin, migrated = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; `+untimed, `SELECT 1 WHERE to_regclass($1) IS NOT NULL`
		counter = `SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, $2)), 0)`
	}
	if err := s.script(begin); err != nil {
		return err
	}
	found, err := s.Get(migrated, Args(goose.DefaultTablename), new(int))
	if found {
		_, err = s.Get(`SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename, nil, &s.Format)
	}
	if err != nil {
		return err
	} else if s.Format == 0 {
		return ErrEmpty
	}
	if migrations, s.Newest, err = Until(migrations, s.Format); err != nil {
		return err
	}
	s.tables, err = Schema(s.ctx, migrations)
	for i, table := range s.tables {
		if table.Serial != "" && err == nil {
			_, err = s.Get(counter, Args(table.Name, table.Serial), &s.tables[i].Counter)
		}
	}
	return err
}

// untimed lifts limits that a server may have set for short transactions.
const untimed = `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`

// Tables serves Source.
func (s *Snapshot) Tables() []Table { return s.tables }

func (t Table) columnList() string {
	quoted := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Rows serves Source. It holds one row at a time.
func (s *Snapshot) Rows(table Table) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		rows, err := s.conn.QueryContext(s.ctx, `SELECT `+table.columnList()+` FROM `+quote(table.Name))
		if err != nil {
			yield(nil, s.statements.explain(err))
			return
		}
		defer rows.Close()
		types, err := rows.ColumnTypes()
		for err == nil && rows.Next() {
			var row []any
			if row, err = scanCells(rows, types); err == nil && !yield(row, nil) {
				return
			}
		}
		if err = errors.Join(err, rows.Err()); err != nil {
			yield(nil, s.statements.explain(err))
		}
	}
}

// Has reports whether a table holds a row.
func (s *Snapshot) Has(table Table) (bool, error) {
	return s.Get(`SELECT 1 FROM `+quote(table.Name)+` LIMIT 1`, nil, new(int))
}

// scanCells gives each cell its column's type, which SQLite does not enforce.
func scanCells(rows *sql.Rows, types []*sql.ColumnType) ([]any, error) {
	row, into := make([]any, len(types)), make([]any, len(types))
	for i := range row {
		into[i] = &row[i]
	}
	if err := rows.Scan(into...); err != nil {
		return nil, err
	}
	for i, column := range types {
		switch cell := row[i].(type) {
		case nil, bool, float64:
		case int64:
			if column.DatabaseTypeName() == "BOOLEAN" {
				row[i] = cell != 0
			}
		case string:
			if column.DatabaseTypeName() == "BLOB" {
				row[i] = []byte(cell)
			}
		case []byte:
			if column.DatabaseTypeName() == "TEXT" {
				row[i] = string(cell)
			} else if cell == nil {
				row[i] = []byte{} // empty, and not NULL
			}
		default:
			return nil, fmt.Errorf("the column %s has the type %s, which cannot be copied", column.Name(), column.DatabaseTypeName())
		}
	}
	return row, nil
}

// Durability is what a PostgreSQL server promises of a commit.
type Durability struct {
	Fsync, FullPageWrites       bool
	SynchronousCommit, Standbys string
}

// Durability is only for PostgreSQL.
func (s *Snapshot) Durability() (d Durability, err error) {
	_, err = s.Get(`SELECT current_setting('fsync')::boolean, current_setting('full_page_writes')::boolean,
		current_setting('synchronous_commit'), current_setting('synchronous_standby_names')`, nil, &d.Fsync, &d.FullPageWrites, &d.SynchronousCommit, &d.Standbys)
	return d, err
}

// Check reads the whole of a SQLite file, and returns its first fault.
func (s *Snapshot) Check() error {
	var verdict string
	_, err := s.Get(`PRAGMA quick_check(1)`, nil, &verdict)
	if err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	return err
}
