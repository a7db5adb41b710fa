package returner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// Each database has the columns that Salt's manual gives for the returner of its name.
const (
	commonTables = `CREATE TABLE jids (jid varchar(20) PRIMARY KEY, load %[1]s NOT NULL);
		CREATE TABLE salt_returns (fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, return %[1]s NOT NULL, id varchar(255) NOT NULL,
			success varchar(10) NOT NULL, full_ret %[1]s NOT NULL, alter_time timestamptz DEFAULT now());
		CREATE TABLE salt_events (id bigserial, tag varchar(255) NOT NULL, data %[1]s NOT NULL, alter_time timestamptz DEFAULT now(), master_id varchar(255) NOT NULL)`
	localCacheTables = `CREATE TABLE jids (jid varchar(20) PRIMARY KEY, started timestamptz DEFAULT now(), tgt_type text NOT NULL, cmd text NOT NULL,
			tgt text NOT NULL, kwargs text NOT NULL, ret text NOT NULL, username text NOT NULL, arg text NOT NULL, fun text NOT NULL);
		CREATE TABLE salt_returns (added timestamptz DEFAULT now(), fun text NOT NULL, jid varchar(20) NOT NULL, return text NOT NULL, id text NOT NULL, success boolean);
		CREATE TABLE salt_events (id serial, tag text NOT NULL, data text NOT NULL, alter_time timestamptz DEFAULT now(), master_id text NOT NULL)`
	jid = "20260102030405000006"
)

func result(returned value.Value) *value.Map {
	return value.MapOf("id", "web1", "jid", jid, "fun", "test.echo", "return", returned, "retcode", 0, "success", true)
}

func TestPostgresReturners(t *testing.T) {
	server := testenv.NeedPostgres(t)
	ctx, socket := t.Context(), strings.Split(server.Connection(), "'")[1]
	db := testenv.Must(sqldb.ConnectPostgres(ctx, server.Connection()))(t)
	defer db.Close(ctx)
	want := func(t *testing.T, want, query string) {
		t.Helper()
		if _, rows, err := db.Query(ctx, query); err != nil || len(rows) != 1 || value.Str(rows[0][0]) != want {
			t.Errorf("%s gave %v and %v, want %s", query, rows, err, want)
		}
	}
	for _, c := range []struct{ name, tables, path string }{
		{"postgres", fmt.Sprintf(commonTables, "text"), "{}"},
		{"pgjsonb", fmt.Sprintf(commonTables, "jsonb"), "{}"},
		{"postgres_local_cache", localCacheTables, "{return}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server.Exec("DROP TABLE IF EXISTS jids, salt_returns, salt_events;" + c.tables)
			l, _ := postgresLayout(c.name)
			env := decltest.NewEnv(t, decltest.Setup{Config: fmt.Sprintf("%s: {host: '%s', user: brine, db: postgres, sslmode: None}\n%[1]s.%[3]s: %s\nother.%[1]s.db: \"it's gone\"",
				l.prefix, socket, l.passwordKey, testenv.PostgresPassword)})
			r := testenv.Must(Open(env, c.name))(t)
			defer r.Close()

			load := value.MapOf("jid", jid, "fun", "test.echo", "tgt", "a\x00'b")
			testenv.Check(t, errors.Join(r.SaveLoad(ctx, load, nil), r.SaveLoad(ctx, load, nil)))
			want(t, jid, "SELECT jid FROM jids")

			odd := result(value.ListOf(value.String("it's; \x00 \xff é"), value.Bytes("\xfe"), value.Float(math.NaN())))
			odd.Set("ret_kwargs", value.MapOf(l.passwordKey, testenv.PostgresPassword))
			testenv.Check(t, r.Return(ctx, odd))
			want(t, `["it's; � � é", "�", "nan"]`, "SELECT (return::jsonb #> '"+c.path+"')::text FROM salt_returns")
			want(t, "web1 test.echo true", "SELECT id || ' ' || fun || ' ' || success FROM salt_returns r WHERE r::text NOT LIKE '%s3cret%'")

			event := func(tag string) *value.Map {
				return value.MapOf("tag", tag, "data", value.MapOf("_stamp", "2026-01-02T03:04:05.000000"))
			}
			server.Exec("ALTER TABLE salt_events ALTER tag TYPE varchar(5)")
			if err := r.Events(ctx, []*value.Map{event("a"), event("too long")}); !errors.Is(err, ErrRefused) {
				t.Errorf("a tag that does not fit gave %v", err)
			}
			testenv.Check(t, r.Events(ctx, []*value.Map{event("b"), event("c")}))
			want(t, "bc", "SELECT string_agg(tag, '' ORDER BY id) FROM salt_events WHERE alter_time = '2026-01-02 03:04:05Z'")

			other := result(nil)
			other.Set("ret_config", value.String("other"))
			err := r.Return(ctx, other)
			if testenv.WantError(t, err, `"it's gone" does not exist`); errors.Is(err, ErrRefused) {
				t.Error("a missing database was taken for a bad record")
			}
			other.Set("ret_kwargs", value.MapOf("db", "postgres"))
			testenv.Check(t, r.Return(ctx, other))
			other.Set("ret_kwargs", value.MapOf("sslcrl", "/some.crl"))
			testenv.WantError(t, r.Return(ctx, other), "sslcrl is not supported")
		})
	}
}

func syslogEnv(t *testing.T) (_ *decl.Env, socket string) {
	socket = filepath.Join(t.TempDir(), "log")
	return decltest.NewEnv(t, decltest.Setup{Config: "syslog: {socket: '" + socket + "', facility: LOG_LOCAL1, tag: mine}\n" +
		"loud.syslog.level: LOG_ERR\nloud.syslog.options: [LOG_PID]"}), socket
}

func TestSyslog(t *testing.T) {
	env, socket := syslogEnv(t)
	testenv.WantError(t, Send(t.Context(), env, "syslog", result(nil)), socket)
	conn := testenv.Must(net.ListenPacket("unixgram", socket))(t)
	defer conn.Close()
	want := func(pattern string, ret *value.Map) {
		t.Helper()
		testenv.Check(t, Send(t.Context(), env, "syslog", ret))
		message := make([]byte, 2*maxMessage)
		n, _, err := conn.ReadFrom(message)
		if err != nil || !regexp.MustCompile(pattern).Match(message[:n]) {
			t.Errorf("got %.200q and %v, want %s", message[:n], err, pattern)
		}
	}
	want(`^<142>\w{3} [ \d]\d [\d:]{8} mine: \{"id": "web1", .*"return": "a\\nb", .*\}$`, result(value.String("a\nb")))
	want(`xxx$`, result(value.String(strings.Repeat("x", 1<<20))))
	ret := result(nil)
	ret.Set("ret_config", value.String("loud"))
	want(fmt.Sprintf(`^<139>.* mine\[%d\]: `, os.Getpid()), ret)
	ret.Set("ret_kwargs", value.MapOf("level", "LOG_DEBUG"))
	want(`^<143>`, ret)
	ret.Set("ret_kwargs", value.MapOf("level", "LOUD"))
	testenv.WantError(t, Send(t.Context(), env, "syslog", ret), "syslog.level", "LOUD")
}

func TestSyslogOnAStream(t *testing.T) {
	env, socket := syslogEnv(t)
	listener := testenv.Must(net.Listen("unix", socket))(t)
	defer listener.Close()
	testenv.Check(t, Send(t.Context(), env, "syslog", result(nil)))
	conn := testenv.Must(listener.Accept())(t)
	defer conn.Close()
	if got := string(testenv.Must(io.ReadAll(conn))(t)); !strings.HasSuffix(got, "\"success\": true}\n") {
		t.Errorf("got %q", got)
	}
}

func TestAnyValueBecomesStorableJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\x00", "\xff", "\xed\xa0\x80", "é", "😀", `"`, `\`, "\n"}
	text := func() string { return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] }
	scalar := func() value.Value {
		return []value.Value{nil, value.Bool(true), value.Int(1), value.Float(math.Inf(-1)), value.Float(0.5),
			value.String(text()), value.Bytes(text()), value.TupleOf(value.Bytes(text()))}[random.IntN(8)]
	}
	for range 2000 {
		m := value.NewMap()
		m.SetKey(scalar(), value.ListOf(scalar(), &value.Set{Members: *value.MapOf(text(), nil)}))
		if got, err := asJSON(m); err != nil || !json.Valid([]byte(got)) || strings.Contains(got, `\u0000`) || strings.Contains(got, `\udc`) {
			t.Fatalf("%s gave %s and %v", value.Repr(m), got, err)
		}
	}
}

func TestSpoolRetriesWithoutHoldingOthersUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, log := t.TempDir(), &strings.Builder{}
		var mu sync.Mutex
		var taken []string
		down := true
		earlier := NewSpool(dir, nil)
		testenv.WantError(t, earlier.Add("../x", result(nil)), "not the name of a returner")
		for _, item := range []string{"db poison", "db first", "file refused", "file second"} {
			name, text, _ := strings.Cut(item, " ")
			testenv.Check(t, earlier.Add(name, result(value.String(text))))
			time.Sleep(time.Millisecond)
		}
		testenv.Check(t, os.WriteFile(filepath.Join(dir, "returners/file/0-damaged"), []byte("?"), 0o600))
		spool := NewSpool(dir, slog.New(slog.NewTextHandler(log, nil)))
		go spool.Run(t.Context(), func(_ context.Context, name string, ret *value.Map) error {
			mu.Lock()
			defer mu.Unlock()
			if text := ret.Text("return"); text == "refused" {
				return ErrRefused
			} else if text == "poison" || name == "db" && down {
				return errors.New("no")
			}
			taken = append(taken, ret.Text("return"))
			return nil
		})
		want := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			mu.Lock()
			defer mu.Unlock()
			if got := strings.Join(taken, " "); got != want {
				t.Errorf("taken: %q, want %q", got, want)
			}
			down = false
		}
		want(10*time.Minute, "second")
		want(2*time.Minute, "second first")
		testenv.Check(t, earlier.Add("db", result(value.String("third"))))
		spool.Wake()
		want(0, "second first third")
		if got := strings.Count(log.String(), "will be retried"); got != 1 || strings.Count(log.String(), "dropping") != 2 {
			t.Errorf("the log holds:\n%s", log)
		}
		left := list(filepath.Join(dir, "returners/db"))
		testenv.Check(t, os.Chtimes(filepath.Join(dir, "returners/db", left[0]), time.Time{}, time.Now().Add(-keepSpooled)))
		want(time.Minute, "second first third")
		if left := append(list(filepath.Join(dir, "returners/db")), list(filepath.Join(dir, "returners/file"))...); left != nil {
			t.Errorf("left over: %v", left)
		}
	})
}
