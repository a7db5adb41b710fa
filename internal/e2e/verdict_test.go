package e2e

import (
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestRunThatWasReportedCancelledNeverStarts(t *testing.T) {
	f := newFleet(t, "web1")
	web1, network := f.Minions[0], f.proxied(f.Minions[0])
	f.check(f.Start(f.ctx))
	for _, name := range []string{"first", "second", "third"} {
		f.gatedState(name)
	}
	f.send("web1", "state.apply", "first")
	f.awaitRuns("first\n")
	second := f.send("web1", "state.apply", "second", "queue=True")
	f.awaitState(second, job.Queued)

	// The master hears that the queued run has died, but the minion never hears that it heard.
	network.lose(toMinion)
	book := testenv.Must(journal.Open(web1.Path("data")))(t)
	keys := testenv.Must(book.Keys())(t)
	record, _, err := book.Read(keys[len(keys)-1])
	if f.check(err); record.GetJob().GetJid() != second || record.GetPid() <= 0 {
		t.Fatalf("the newest job in the journal is %v", record)
	}
	f.check(syscall.Kill(int(record.GetPid()), syscall.SIGKILL))
	f.awaitState(second, job.Cancelled)

	f.check(web1.Signal(syscall.SIGKILL))
	network.cut()
	f.start(web1)
	third := f.send("web1", "state.apply", "third", "queue=True")
	f.open()
	f.awaitState(third, job.Succeeded)
	f.wantFile("runs", "first\nthird\n")
}
