package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"

	"github.com/pressly/goose/v3"
)

// Source is a whole database's content. A cell is nil, a bool, an int64, a float64, a string or a []byte.
type Source interface {
	Tables() []Table
	Rows(Table) iter.Seq2[[]any, error]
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
