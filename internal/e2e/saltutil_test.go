package e2e

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
)

func TestKillingAllJobsStartsNoQueuedRun(t *testing.T) {
	f := startFleet(t, "web1")
	f.gatedState("first")
	f.gatedState("second")
	first := f.send("web1", "state.apply", "first")
	f.awaitRuns("first\n")
	second := f.send("web1", "state.apply", "second", "queue=True")
	f.awaitState(second, job.Queued)
	f.succeeds(f.Master, "exec", "web1", "saltutil.is_running", "state.*").has(first, second)
	f.succeeds(f.Master, "exec", "web1", "saltutil.is_running", "cmd.*").lacks(first, second)
	f.succeeds(f.Minions[0], "call", "saltutil.find_job", second).has(second).lacks(first)
	f.fails(f.Master, "exec", "web1", "saltutil.signal_job", first, "99").has("no signal 99")

	f.succeeds(f.Master, "exec", "web1", "saltutil.term_all_jobs").has("Signal 15 sent to job "+first, second)
	f.awaitState(first, job.Cancelled)
	f.awaitState(second, job.Cancelled)
	f.wantFile("runs", "first\n")
	f.succeeds(f.Master, "exec", "web1", "saltutil.kill_job", first).lacks("Signal")
}

func TestBothEndsShowTheSameFingerprints(t *testing.T) {
	f := startFleet(t, "web1")
	keys := f.succeeds(f.Master, "key", "-F")
	for _, function := range []string{"key.finger", "key.finger_master"} {
		words := strings.Fields(f.succeeds(f.Minions[0], "call", "--local", function).text)
		if finger := words[len(words)-1]; strings.Count(finger, ":") != 31 {
			t.Errorf("%s gave %q", function, finger)
		} else {
			keys.has(finger)
		}
	}
	f.fails(f.Minions[0], "call", "key.finger", "md5").has("always sha256")
}
