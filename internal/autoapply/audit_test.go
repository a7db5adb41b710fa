package autoapply

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// The names need quoting.
const (
	auditTable  = `"Audit ""log"""`
	createAudit = `CREATE TABLE ` + auditTable + ` ("order" integer UNIQUE, "a;b" text, node text, value text)`
	auditNames  = `table: 'Audit "log"', id_column: order, setting_column: a;b, node_column: node, name: log`
)

// auditReader polls a table as the loop does.
type auditReader struct {
	t        *testing.T
	db       *sql.DB
	source   *auditSource
	position []byte
	skipped  error
}

func sourcesOf(t *testing.T, text string) ([]auditSettings, error) {
	return parseSources(value.Listed(testenv.Must(yaml.Load(text))(t)))
}

func newAuditReader(t *testing.T, driver, key, where string) *auditReader {
	r := &auditReader{t: t, db: testenv.Must(sql.Open(driver, where))(t)}
	r.source = &auditSource{settings: testenv.Must(sourcesOf(t, fmt.Sprintf("[{%s: %q, %s}]", key, where, auditNames)))(t)[0]}
	t.Cleanup(func() { r.source.close(); r.db.Close() })
	r.exec(createAudit)
	return r
}

func (r *auditReader) exec(statement string, args ...any) {
	r.t.Helper()
	testenv.Must(r.db.Exec(statement, args...))(r.t)
}

func (r *auditReader) add(id, setting, node any) {
	r.t.Helper()
	r.exec(`INSERT INTO `+auditTable+` VALUES ($1, $2, $3, 'a value')`, id, setting, node)
}

func (r *auditReader) take() (causes []string) {
	r.t.Helper()
	for more := true; more; {
		found := testenv.Must(r.source.poll(r.t.Context(), r.position))(r.t)
		for _, c := range found.causes {
			causes = append(causes, strings.TrimRight(c.Subject+"|"+c.App+"|"+c.Node, "|"))
		}
		r.position, r.skipped, more = found.position, found.skipped, found.more
	}
	return causes
}

func (r *auditReader) want(causes ...string) {
	r.t.Helper()
	if got := r.take(); !slices.Equal(got, causes) {
		r.t.Errorf("got %q, want %q", got, causes)
	}
}

const restoredLog = "log was restored or rewritten"

func TestAuditRowsAreTakenOnce(t *testing.T) {
	for name, test := range map[string]func(*auditReader){
		"from now": func(r *auditReader) {
			r.add(1, "old", nil)
			r.add(3, "old", nil)
			r.want()
			r.add(2, "late", nil)
			r.add(4, " ntp.servers ", "web1")
			r.want("log row 2: late|late", "log row 4: ntp.servers|ntp|web1")
			r.want()
		},
		"late": func(r *auditReader) {
			r.want()
			r.add(5, "e", nil)
			r.want("log row 5: e|e")
			for _, id := range []int{3, 4, 1, 2} {
				r.add(id, "x", "")
				r.want(fmt.Sprintf("log row %d: x|x", id))
			}
			r.want()
		},
		"many, with gaps": func(r *auditReader) {
			r.want()
			r.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) INSERT INTO ` + auditTable + ` SELECT 2 * i, 'x', '', '' FROM n`)
			if got := len(r.take()); got != 2500 {
				r.t.Errorf("took %d rows", got)
			}
			r.add(3001, "x", nil)
			r.want("log row 3001: x|x")
			r.position = nil
			r.want()
			r.want()
		},
		"bad rows": func(r *auditReader) {
			r.want()
			for i, setting := range []any{nil, "a\nb", strings.Repeat("x", 1<<20)} {
				r.add(2*i, setting, nil)
				r.add(2*i+1, "ok", nil)
				r.want(fmt.Sprintf("log row %d: ok|ok", 2*i+1))
				testenv.WantError(r.t, r.skipped, fmt.Sprintf("log row %d is skipped", 2*i))
			}
			r.add(nil, "x", nil)
			r.add(9, "ok", nil)
			r.want("log row 9: ok|ok")
			testenv.WantError(r.t, r.skipped, "'order' is not an integer")
		},
		"pruned, then restored": func(r *auditReader) {
			for id := range 4 {
				r.add(id, "old", nil)
			}
			r.want()
			r.exec(`DELETE FROM ` + auditTable + ` WHERE "order" = 0`)
			r.want()
			r.exec(`DELETE FROM ` + auditTable + ` WHERE "order" > 1`)
			r.want(restoredLog)
			r.add(2, "a", nil)
			r.want("log row 2: a|a")
			r.exec(`DELETE FROM ` + auditTable + ` WHERE "order" > 1`)
			r.add(2, "b", nil) // it has overtaken the position unseen
			r.add(3, "c", nil)
			r.want(restoredLog)
			r.want()
		},
		"a wrong column": func(r *auditReader) {
			r.source.settings.Setting = "nowhere"
			_, err := r.source.poll(r.t.Context(), nil)
			testenv.WantError(r.t, err, "nowhere")
		},
	} {
		t.Run("sqlite/"+name, func(t *testing.T) { test(newAuditReader(t, "sqlite", "sqlite", filepath.Join(t.TempDir(), "a b.db"))) })
		t.Run("postgres/"+name, func(t *testing.T) {
			t.Parallel()
			test(newAuditReader(t, "pgx", "postgres", testenv.NeedPostgres(t).Connection()))
		})
	}
}

func TestAuditTableInPostgres(t *testing.T) {
	t.Parallel()
	server := testenv.NeedPostgres(t)
	r := newAuditReader(t, "pgx", "postgres", server.Connection())
	r.want()
	slow := testenv.Must(r.db.Begin())(t)
	testenv.Must(slow.Exec(`INSERT INTO ` + auditTable + ` VALUES (1, 'slow')`))(t)
	r.add(2, "quick", nil)
	r.want("log row 2: quick|quick")
	testenv.Check(t, slow.Commit())
	r.want("log row 1: slow|slow")

	server.Run("pg_dump", "--dbname", server.Connection(), "--format=custom", "--file=dump")
	server.Run("pg_restore", "--dbname", server.Connection(), "--clean", "dump")
	r.want(restoredLog)
	r.want()
}

func TestASQLiteFileThatIsReplacedIsReadAnew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.db")
	r := newAuditReader(t, "sqlite", "sqlite", path)
	testenv.Check(t, os.WriteFile(path+".backup", testenv.Must(os.ReadFile(path))(t), 0o600))
	r.add(1, "a", nil)
	r.want()
	testenv.Check(t, os.Rename(path+".backup", path))
	r.want(restoredLog)
}

func TestAnInvalidSourceNamesItsKeyAndNoPassword(t *testing.T) {
	for text, want := range map[string]string{
		"['postgres://u:s3cret@h/db']":                                    "entry 1: must be a mapping",
		"[{postgres: [s3cret], table: a}]":                                "'postgres'",
		"[{postgres: 'postgres://u:s3cret/x@[', table: a}]":               "'postgres'",
		"[{postgres: password=s3cret, sqlite: /a, table: a}]":             "either 'postgres' or 'sqlite'",
		"[{postgres: password=s3cret}]":                                   "'table'",
		"[{postgres: password=s3cret, table: a, id_column: ''}]":          "'id_column'",
		"[{postgres: password=s3cret, table: a, colour: b}]":              "'colour'",
		"[{sqlite: a.db, table: a}]":                                      "'sqlite'",
		"[{sqlite: /a, table: a, poll_seconds: 0}]":                       "'poll_seconds'",
		"[{sqlite: /a, table: a}, {postgres: password=s3cret, table: a}]": "entry 2: 'name'",
	} {
		tables, err := sourcesOf(t, text)
		if err == nil {
			_, err = tables[0].open()
		}
		if testenv.WantError(t, err, want); strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%v shows the password", err)
		}
	}
}
