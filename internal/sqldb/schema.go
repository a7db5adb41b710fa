package sqldb

import (
	"context"
	"database/sql"
	"io/fs"
	"slices"

	"github.com/pressly/goose/v3"
)

// Table describes a table of either database. Its JSON names are a stored format.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	// Serial is the column that numbers new rows, if there is one. Counter is the last number that it gave out.
	Serial  string `json:"serial,omitempty"`
	Counter int64  `json:"counter,omitempty"`
	// Seeded says that a migration puts rows into it.
	Seeded bool `json:"-"`
}

// Schema lists the tables that migrations make, each after those that it refers to. It learns
// them by running the migrations in memory, so other tables of a shared database are never touched.
func Schema(ctx context.Context, migrations fs.FS) (tables []Table, _ error) {
	pool, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	pool.SetMaxOpenConns(1) // each connection would have its own database
	if err := migrate(ctx, goose.DialectSQLite3, pool, migrations); err != nil {
		return nil, err
	}
	var failure error
	r := Reader{&statements{engine: sqlite{}, on: pool}, &failure}
	texts := func(query string, args ...any) []string {
		found, _ := Column[string](r, query, args...) // failure has the error
		return found
	}
	var seen []string
	var add func(name string)
	add = func(name string) {
		if slices.Contains(seen, name) {
			return
		}
		seen = append(seen, name)
		for _, parent := range texts(`SELECT "table" FROM pragma_foreign_key_list($1)`, name) {
			add(parent)
		}
		table := Table{Name: name, Columns: texts(`SELECT name FROM pragma_table_info($1) ORDER BY cid`, name)}
		table.Seeded = len(texts(`SELECT '' FROM `+quote(name)+` LIMIT 1`)) > 0
		if serial := texts(`SELECT c.name FROM pragma_table_info($1) AS c, sqlite_schema AS s
			WHERE c.pk AND s.name = $1 AND s.sql LIKE '%PRIMARY KEY AUTOINCREMENT%'`, name); len(serial) > 0 {
			table.Serial = serial[0]
		}
		tables = append(tables, table)
	}
	for _, name := range texts(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> $1 ORDER BY name`, goose.DefaultTablename) {
		add(name)
	}
	return tables, failure
}
