package e2e

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// oldFleet is a master and the minion web1, in a copy of what a release left behind. See testdata/released/make.sh.
type oldFleet struct{ *fleet }

const oldMaster = `
id: hub
auto_accept: False
keep_jobs_seconds: 0
auto_apply: {enabled: True, debounce_seconds: 0.1, batch_wait: 0, highstate_interval_hours: 0}
`

func forEachRelease(t *testing.T, test func(*testing.T, oldFleet)) {
	t.Parallel()
	archives := testenv.Must(filepath.Glob("testdata/released/*.zip"))(t)
	if len(archives) == 0 {
		t.Fatal("there is no released data")
	}
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			f := oldFleet{newFleet(t, "web1")}
			archive := testenv.Must(zip.OpenReader(name))(t)
			defer archive.Close()
			f.check(f.Copy(archive))
			f.check(f.Master.Configure(oldMaster))
			f.check(f.Minions[0].Configure("grains: {role: web}"))
			test(t, f)
		})
	}
}

func (f oldFleet) jid(name string) string { return strings.TrimSpace(f.read(name)) }

func (f oldFleet) parse(text string) (data any) {
	f.t.Helper()
	f.check(json.Unmarshal([]byte(text), &data))
	return data
}

// covers compares JSON data, and lets a later release add keys.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for key, item := range want {
			have, found := got[key]
			ok = ok && found && covers(have, item)
		}
		return ok
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, covers)
	}
	return got == want
}

// wantSameAnswers repeats the commands with which the release showed its ledger.
func (f oldFleet) wantSameAnswers() {
	for line := range strings.Lines(f.read("answers")) {
		var answer struct {
			Command []string
			Printed any
		}
		f.check(json.Unmarshal([]byte(line), &answer))
		command := f.Master.Command(f.ctx, answer.Command[0], append(answer.Command[1:], "--out=json")...)
		if got := string(testenv.Must(command.Output())(f.t)); !covers(f.parse(got), answer.Printed) {
			f.t.Errorf("the release answered %sand this one %s", line, got)
		}
	}
}

// eventsUpTo reads the whole event log, up to the first event with the given tag.
func (f oldFleet) eventsUpTo(last string) (events []*wire.Event) {
	master := f.dial(f.Master)
	stream := testenv.Must(master.Events(f.ctx, &wire.EventsRequest{After: new(int64(0)), Tag: "*"}))(f.t)
	for len(events) == 0 || events[len(events)-1].GetTag() != last {
		events = append(events, testenv.Must(stream.Recv())(f.t))
	}
	return events
}

func (f oldFleet) wantSameEvents() {
	lines := strings.Split(strings.TrimSpace(f.read("events")), "\n")
	last, _, _ := strings.Cut(lines[len(lines)-1], "\t")
	events := f.eventsUpTo(last)
	for i, event := range events[len(events)-len(lines):] {
		tag, want, _ := strings.Cut(lines[i], "\t")
		got := testenv.Must(value.JSON(wire.Readable(event.GetData()), value.JSONOptions{}))(f.t)
		if event.GetTag() != tag || !covers(f.parse(got), f.parse(want)) {
			f.t.Errorf("the release had the event %s\nand this one has %s\t%s", lines[i], event.GetTag(), got)
		}
	}
}

func TestAnUpgradeGoesOnWhereTheReleaseStopped(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f oldFleet) {
		f.start(f.Master)
		f.wantSameAnswers()
		f.wantSameEvents()

		f.start(f.Minions[0])
		f.awaitState(f.jid("undelivered"), job.Succeeded).has("kept in the journal")
		f.awaitState(f.jid("interrupted"), job.Interrupted)
		f.awaitState(f.jid("orchestration"), job.Succeeded).has("first step", "second step")
		testenv.Eventually(t, "the journal is empty", func() bool {
			return len(testenv.Must(os.ReadDir(f.Minions[0].Path("data", "journal", "open")))(t)) == 0
		})
		f.succeeds(f.Minions[0], "call", "mine.send", "another", "mine_function=test.echo", "two")
		f.succeeds(f.Master, "run", "cache.mine", "web1").has("hello", "two")

		// The baseline says that the other SLS needs no run.
		f.write("salt/motd.sls", "another motd: test.succeed_with_changes")
		watched := f.succeeds(f.Master, "rollout", "watch", "--out=json", "--out-file", f.Path("status"))
		if want := `{"revision": 3, "minions": {"web1": {"verdict": "applied", "sls": ["motd"]}}}`; !covers(f.parse(f.read("status")), f.parse(want)) {
			t.Errorf("the rollout ended as %s%s, want %s", watched.text, f.read("status"), want)
		}

		f.succeeds(f.Minions[0], "call", "event.send", "the/end")
		returns := slices.DeleteFunc(f.eventsUpTo("the/end"), func(event *wire.Event) bool {
			return event.GetTag() != "salt/job/"+f.jid("undelivered")+"/ret/web1"
		})
		if len(returns) != 1 {
			t.Errorf("the journal's result was recorded %d times", len(returns))
		}
	})
}

func (f oldFleet) restoreAndCompare() {
	f.check(os.RemoveAll(f.Master.Path("data")))
	f.check(os.RemoveAll(f.Master.Path("pki")))
	f.succeeds(f.Master, "restore", f.Path("backup")).has("Unfinished jobs cancelled: 4.")
	f.start(f.Master)
	f.wantSameAnswers()
	f.wantSameEvents()
	f.awaitState(f.jid("undelivered"), job.Cancelled)
	f.start(f.Minions[0])
}

func TestAReleasesBackupRestoresToSQLite(t *testing.T) {
	forEachRelease(t, func(_ *testing.T, f oldFleet) { f.restoreAndCompare() })
}

func TestAReleasesBackupRestoresToPostgres(t *testing.T) {
	forEachRelease(t, func(t *testing.T, f oldFleet) {
		f.check(f.Master.Configure(oldMaster + `ledger: "` + testenv.NeedPostgres(t).Connection() + `"`))
		f.restoreAndCompare()
	})
}
