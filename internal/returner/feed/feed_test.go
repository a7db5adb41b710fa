package feed

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// shelf writes the tags of each call on a line.
const shelf = `
def event_return(events):
    tags = [event["tag"] for event in events]
    if "poison" in tags:
        raise ValueError("not this one")
    with open(__opts__["shelf"], "a") as f:
        print(*tags, file=f)
`

type fixture struct {
	t        *testing.T
	dir      string
	services Services
	feeds    *Feeds
	stop     func()
}

func newFixture(t *testing.T, settings string) *fixture {
	t.Parallel()
	f := &fixture{t: t, dir: t.TempDir()}
	decltest.WriteTree(t, f.dir, map[string]string{"returners/shelf.py": shelf, "master": fmt.Sprintf(
		"root_dir: %s\nreturner_dirs: [%[1]s/returners]\nshelf: %[1]s/shelf\npython_executable: %s\n%s", f.dir, testenv.NeedPython(t, "json"), settings)})
	c := testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: f.dir}))(t)
	book, logFile := testenv.Must(ledger.Open(t.Context(), ledger.PlaceOf(c)))(t), testenv.Must(os.Create(filepath.Join(f.dir, "log")))(t)
	log, pool, base := slog.New(slog.NewTextHandler(logFile, nil)), new(python.Pool), decltest.NewEnv(t, decltest.Setup{})
	f.services = Services{Config: c, Ledger: book, Log: log, Env: func() (*decl.Env, func(), error) {
		env := decl.NewEnv(decl.Services{Config: &c.Minion, Registry: base.Registry, Node: base.Node, Log: log})
		return env, pool.Attach(t.Context(), env, python.Modules), nil
	}}
	f.start()
	t.Cleanup(func() { f.stop(); book.Close(); logFile.Close() })
	return f
}

func (f *fixture) start() {
	ctx, cancel := context.WithCancel(f.t.Context())
	feeds := testenv.Must(New(ctx, f.services))(f.t)
	var running sync.WaitGroup
	running.Go(func() { _ = feeds.Run(ctx) })
	f.feeds, f.stop = feeds, func() { cancel(); running.Wait() }
}

func (f *fixture) fire(tags ...string) {
	for _, tag := range tags {
		testenv.Check(f.t, f.services.Ledger.AddEvent(f.t.Context(), tag, value.NewMap()))
	}
}

func (f *fixture) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(text)
}

func (f *fixture) awaitShelf(want string) {
	f.t.Helper()
	testenv.Eventually(f.t, "the shelf to hold "+want, func() bool { return f.read("shelf") == want })
}

func (f *fixture) awaitStatus(id, key, want string) decl.Result {
	f.t.Helper()
	var status decl.Result
	onlooker := testenv.Must(New(f.t.Context(), f.services))(f.t) // as on a master that does not lead
	testenv.Eventually(f.t, id+" to have "+key+" "+want, func() bool {
		status = testenv.Must(onlooker.status(f.t.Context(), decl.Reader{}, struct{}{}))(f.t)
		return value.Str(status.Value.(*value.Map).Map(id).Get(key)) == want
	})
	return status
}

func TestOutageOfPostgresLosesNothingAndHoldsUpNoOther(t *testing.T) {
	server := testenv.NeedPostgres(t)
	server.Exec(`CREATE TABLE salt_events (id bigserial, tag varchar(5), data jsonb, alter_time timestamptz, master_id text)`)
	f := newFixture(t, fmt.Sprintf("event_return: [pgjsonb, shelf]\nreturner.pgjsonb: {host: '%s', user: brine, pass: %s, db: postgres}",
		strings.Split(server.Connection(), "'")[1], testenv.PostgresPassword))
	f.fire("a")
	f.awaitStatus("events/pgjsonb", "behind", "0")
	server.Stop()
	f.fire("b", "too-long", "c")
	f.awaitShelf("a\nb\ntoo-long\nc\n")
	if status := f.awaitStatus("events/pgjsonb", "state", "failing"); status.Retcode == 0 {
		t.Error("the status succeeds while a returner fails")
	}
	f.awaitStatus("events/shelf", "behind", "0")
	f.stop()
	if got := strings.Count(f.read("log"), "is failing"); got != 1 {
		t.Errorf("the outage was logged %d times", got)
	}
	testenv.Must(f.services.Ledger.OpenCursors(t.Context(), nil))(t) // as a master without reactors does
	f.fire("d")
	f.start()
	f.awaitStatus("events/pgjsonb", "state", "failing")
	server.Start()
	f.awaitStatus("events/pgjsonb", "behind", "0")
	f.awaitStatus("events/pgjsonb", "state", "ok")
	f.awaitStatus("events/pgjsonb", "refused", "1")
	f.awaitShelf("a\nb\ntoo-long\nc\nd\n")
	db := testenv.Must(sqldb.ConnectPostgres(t.Context(), server.Connection()))(t)
	defer db.Close(t.Context())
	if _, rows, err := db.Query(t.Context(), `SELECT string_agg(tag, '' ORDER BY id) FROM salt_events`); err != nil || value.Str(rows[0][0]) != "abcd" {
		t.Errorf("the table holds %v, %v", rows, err)
	}
}

func TestRecordThatAlwaysRaisesIsLeftOutOnceAnotherIsTaken(t *testing.T) {
	f := newFixture(t, fmt.Sprintf("event_return: shelf\nledger: %q", testenv.NeedPostgres(t).Connection()))
	f.fire("a", "poison")
	testenv.Eventually(t, "the failure to be stored", func() bool {
		return strings.Contains(testenv.Must(f.services.Ledger.CopyOf("events/shelf"))(t).Failure, "not this one")
	})
	f.fire("b")
	f.awaitStatus("events/shelf", "refused", "1")
	f.fire("c")
	f.awaitShelf("a\nb\nc\n")
}

func TestQueueAndFilters(t *testing.T) {
	f := newFixture(t, "event_return: shelf\nevent_return_queue: 2\nevent_return_queue_max_seconds: 3600\n"+
		"event_return_whitelist: [my/*]\nevent_return_blacklist: [my/no*]")
	f.fire("my/a", "other", "my/not", "my/b", "my/c")
	f.awaitShelf("my/a my/b\n")
	f.awaitStatus("events/shelf", "behind", "1")
	f.stop()
	f.services.Config.EventReturnQueueWait = time.Millisecond
	f.start()
	f.awaitShelf("my/a my/b\nmy/c\n")
}

func TestEventsThatExpireFirstAreCounted(t *testing.T) {
	f := newFixture(t, "event_return: shelf")
	f.fire("a")
	f.awaitStatus("events/shelf", "behind", "0")
	f.stop()
	f.fire("b", "c")
	testenv.Check(t, f.services.Ledger.Expire(t.Context(), time.Now().Add(time.Hour)))
	f.fire("d")
	f.start()
	f.awaitShelf("a\nd\n")
	f.awaitStatus("events/shelf", "expired", "2")
}

func TestReturnersLeaveReactorsCursorsAlone(t *testing.T) {
	f := newFixture(t, "master_job_cache: local_cache")
	f.stop()
	book := f.services.Ledger
	testenv.Must(book.OpenCursors(t.Context(), []string{"my/*"}))(t)
	f.fire("a")
	testenv.Check(t, book.DropCopyCursors(t.Context(), nil))
	if got := testenv.Must(book.OpenCursors(t.Context(), []string{"my/*"}))(t); got["my/*"] != 0 || len(f.feeds.all) != 0 {
		t.Errorf("the reactor is at %v, and the feeds are %v", got, f.feeds.ids())
	}
}
