package rollout

import (
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// A run for the map reports no reads, and nor does a minion whose runs are all dry.
func TestAHeldChangeStaysHeldWithoutReads(t *testing.T) {
	w := newWorld(defaults(), "a")
	w.change(each("app", "a"))
	w.send(w.NextWave())
	w.Learn(ledger.Report{Minion: "a", JID: w.last, State: job.Succeeded, Findings: &wire.Findings{Held: []string{"app"}}}, "")
	want(t, w.summary(), "idle a:held")
}

func TestALoneStateDoesNotMakeUpForAFailedCompile(t *testing.T) {
	w := newWorld(defaults(), "a")
	jid := job.NextID(w.Now, "")
	w.Learn(ledger.Report{Minion: "a", JID: jid, State: job.Failed, Findings: &wire.Findings{Reads: &wire.Reads{}, Failure: "no render"}}, "")
	w.Learn(ledger.Report{Minion: "a", JID: job.NextID(w.Now, jid), State: job.Succeeded, Findings: &wire.Findings{}}, "")
	if !w.Standings["a"].Strayed {
		t.Error("the reads of a compile that failed are trusted")
	}
}
