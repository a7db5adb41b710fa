package sqldb

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
)

func migrations(newer bool) fstest.MapFS {
	all := fstest.MapFS{"001_first.sql": {Data: []byte("-- +goose Up\nCREATE TABLE numbers (n INTEGER PRIMARY KEY);")}}
	if newer {
		all["002_second.sql"] = &fstest.MapFile{Data: []byte("-- +goose Up\nALTER TABLE numbers ADD name TEXT;")}
	}
	return all
}

func insert(n int) func(Tx) error {
	return func(tx Tx) error { return tx.Do(`INSERT INTO numbers (n) VALUES ($1)`, n) }
}

func wantNumbers(t *testing.T, db *DB, want ...int) {
	t.Helper()
	if got := testenv.Must(Column[int](db.Read(), `SELECT n FROM numbers ORDER BY n`))(t); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFailedWriteLeavesItsGroupAlone(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		testFailedWrite(t, testenv.Must(Open(t.Context(), filepath.Join(t.TempDir(), "db"), migrations(false)))(t), "UNIQUE")
	})
	t.Run("postgres", func(t *testing.T) {
		testFailedWrite(t, testenv.Must(OpenPostgres(t.Context(), testenv.NeedPostgres(t).Connection(), time.Minute, migrations(false)))(t), "unique")
	})
}

func TestGivenRowsComeBackAsTheyWere(t *testing.T) {
	type row struct {
		number, same int64
		text         string
		flag, absent bool
		data         []byte
	}
	lite := testenv.Must(Open(t.Context(), filepath.Join(t.TempDir(), "db"), migrations(false)))(t)
	defer lite.Close()
	server := testenv.Must(OpenPostgres(t.Context(), testenv.NeedPostgres(t).Connection(), time.Minute, migrations(false)))(t)
	defer server.Close()
	for _, count := range []int{1, manyRows - 1, manyRows, 3*manyRows + 1} {
		given, want := NewGiven("number BIGINT, same BIGINT, words TEXT, flag BOOLEAN, blank TEXT, data BLOB"), []row{}
		for i := range count {
			r := row{int64(i), 7, `{"a", b}`, i == count-1, true, []byte{0, 1}}
			given.Add(r.number, r.same, r.text, r.flag, nil, r.data)
			want = append(want, r)
		}
		for _, db := range []*DB{lite, server} {
			got, err := AllGiven(db.Read(), given, `SELECT number, same, words, flag, blank IS NULL, data FROM given`,
				func(r *row) []any { return []any{&r.number, &r.same, &r.text, &r.flag, &r.absent, &r.data} })
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%d rows came back from %T as %v: %v", count, db.engine, got, err)
			}
		}
	}
}

func TestPostgresOutageIsNamedAndOutlasted(t *testing.T) {
	server := testenv.NeedPostgres(t)
	db := testenv.Must(OpenPostgres(t.Context(), server.Connection(), time.Minute, migrations(true)))(t)
	defer db.Close()
	testenv.Check(t, db.Write(t.Context(), insert(1)))
	wantNumbers(t, db, 1)
	server.Stop()
	_, readErr := Column[int](db.Read(), `SELECT n FROM numbers ORDER BY n`)
	for _, err := range []error{readErr, db.Write(t.Context(), insert(2))} {
		if !errors.Is(err, ErrUnavailable) || strings.Contains(err.Error(), testenv.PostgresPassword) {
			t.Errorf("while the server was down, the error was: %v", err)
		}
	}
	server.Start()
	testenv.Check(t, db.Write(t.Context(), insert(3)))
	wantNumbers(t, db, 1, 3)
	_, err := OpenPostgres(t.Context(), server.Connection(), time.Minute, migrations(false))
	testenv.WantError(t, err, "upgrade Brine")
}

func testFailedWrite(t *testing.T, db *DB, duplicate string) {
	defer db.Close()
	// These writes are all waiting before the first begins, so they form one group.
	waiting := writer{DB: &DB{engine: db.engine, pool: db.pool, writes: make(chan *write, 3)}}
	defer waiting.disconnect()
	group := []*write{
		{body: insert(1)},
		{body: func(tx Tx) error { return errors.Join(insert(2)(tx), errors.New("changed its mind")) }},
		{body: func(tx Tx) error { return errors.Join(insert(3)(tx), insert(1)(tx)) }},
		{body: insert(4)},
	}
	for _, w := range group[1:] {
		waiting.writes <- w
	}
	for next := group[0]; next != nil; {
		testenv.Must(waiting.commitGroup(next))(t)
		if next = nil; len(waiting.writes) > 0 { // a slow machine ends a group early
			next = <-waiting.writes
		}
	}
	testenv.Check(t, errors.Join(group[0].err, group[3].err))
	testenv.WantError(t, group[1].err, "changed its mind")
	testenv.WantError(t, group[2].err, duplicate)
	wantNumbers(t, db, 1, 4)
}

func TestFullDatabaseRefusesAWriteAndLosesNothing(t *testing.T) {
	db := testenv.Must(Open(t.Context(), filepath.Join(t.TempDir(), "db"), migrations(true)))(t)
	defer db.Close()
	testenv.Check(t, db.Write(t.Context(), func(tx Tx) error { return errors.Join(insert(1)(tx), tx.Do(`PRAGMA max_page_count = 20`)) }))
	testenv.WantError(t, db.Write(t.Context(), func(tx Tx) error {
		// The ledger's transactions go on after a statement fails, and join the errors.
		return errors.Join(insert(2)(tx), tx.Do(`INSERT INTO numbers VALUES (3, zeroblob(1000000))`), insert(4)(tx))
	}), "full")
	testenv.Check(t, db.Write(t.Context(), insert(5)))
	wantNumbers(t, db, 1, 5)
}

func TestOlderDatabaseIsUpgradedAndANewerOneRefusedUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name")
	db := testenv.Must(Open(t.Context(), path, migrations(false)))(t)
	committed := db.Committed()
	testenv.Check(t, db.Write(t.Context(), insert(1)))
	<-committed
	testenv.Check(t, db.Close())
	if err := db.Write(t.Context(), insert(2)); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed database gave %v", err)
	}

	db = testenv.Must(Open(t.Context(), path, migrations(true)))(t)
	wantNumbers(t, db, 1)
	testenv.Check(t, db.Close())

	before := testenv.Must(os.ReadFile(path))(t)
	_, err := Open(t.Context(), path, migrations(false))
	testenv.WantError(t, err, path, "upgrade Brine")
	if len(before) == 0 || !bytes.Equal(before, testenv.Must(os.ReadFile(path))(t)) {
		t.Error("the file has changed")
	}
}
