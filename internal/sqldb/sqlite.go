package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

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
	pool, err := openFile(path, options)
	if err != nil {
		return nil, err
	}
	if err = migrate(ctx, goose.DialectSQLite3, pool, migrations); err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return start(pool, sqlite{}), nil
}

func openFile(path string, options url.Values) (*sql.DB, error) {
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
}

type sqlite struct{}

func (sqlite) translate(query string) string        { return query }
func (sqlite) arguments(args []any) []any           { return args }
func (sqlite) bound() (context.Context, func())     { return context.Background(), func() {} }
func (sqlite) explain(err error) error              { return err }
func (sqlite) begin(tx Tx) error                    { return tx.Do("BEGIN IMMEDIATE") }
func (sqlite) commit(tx Tx) error                   { return tx.Do("COMMIT") }
func (sqlite) now(Reader) (millis int64, err error) { return time.Now().UnixMilli(), nil }
