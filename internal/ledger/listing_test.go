package ledger

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func TestListingGoesOnPastAnUnreadableJob(t *testing.T) {
	withLedger(t, func(f *fixture) {
		var want, got, faulty []job.ID
		for range listingPage + 1 {
			want = append(want, f.submit(Order{Minions: []string{"a"}}, "a"))
		}
		testenv.Check(f.t, f.db.Write(f.t.Context(), func(tx sqldb.Tx) error {
			return tx.Do(`UPDATE jobs SET spec = $2 WHERE jid = $1`, want[7], []byte{0xff})
		}))
		for listed, err := range f.NewestJobs() {
			testenv.Check(f.t, err)
			if got = append(got, listed.JID); listed.Fault != nil {
				faulty = append(faulty, listed.JID)
			}
		}
		if slices.Reverse(got); !slices.Equal(got, want) || !slices.Equal(faulty, want[7:8]) {
			f.t.Errorf("listed %d of %d jobs, and %v as unreadable", len(got), len(want), faulty)
		}
	})
}

// BenchmarkOutcomeOfLargeJob finds the exit code and the failed minions of a
// finished job of 10,000 minions with 1,000 states each. The aim is under 50 ms.
func BenchmarkOutcomeOfLargeJob(b *testing.B) {
	const minions, states, failEvery = 10000, 1000, 100
	l := testenv.Must(Open(b.Context(), Place{Dir: b.TempDir()}))(b)
	defer l.Close()
	order := Order{Job: &wire.Job{}, Timeout: timeout}
	for i := range minions {
		order.Minions = append(order.Minions, fmt.Sprintf("minion-%05d.example.com", i))
	}
	testenv.Must(l.Submit(b.Context(), order))(b)
	jid, run := job.ID(order.Job.GetJid()), stateRun(states)
	good, bad := wire.NewResult(job.Returned(0), run, "highstate"), wire.NewResult(job.Returned(2), run, "highstate")
	for group := range slices.Chunk(order.Minions, failEvery) {
		testenv.Check(b, l.db.Write(b.Context(), func(tx sqldb.Tx) error {
			err := record(tx, jid, group[0], bad, returnTag(jid, group[0]))
			for _, minion := range group[1:] {
				err = errors.Join(err, record(tx, jid, minion, good, returnTag(jid, minion)))
			}
			return err
		}))
	}
	for b.Loop() {
		var outcomes []job.Outcome
		var failed []string
		for _, target := range testenv.Must(l.Targets(jid, 0))(b) {
			if outcomes = append(outcomes, target.Outcome); target.State != job.Succeeded {
				failed = append(failed, target.Minion)
			}
		}
		if code := job.ExitCode(job.Passthrough, outcomes...); code != 2 || len(failed) != minions/failEvery {
			b.Fatalf("the exit code is %d, and %d minions failed", code, len(failed))
		}
	}
}

func stateRun(states int) *value.Map {
	run := value.NewMap()
	for i := range states {
		name := fmt.Sprintf("/etc/app/%d.conf", i)
		run.Set("file_|-"+name+"_|-"+name+"_|-managed", value.MapOf("name", name, "result", true, "changes", value.NewMap(),
			"comment", "File "+name+" is in the correct state", "__id__", name, "__sls__", "app", "__run_num__", i))
	}
	return run
}
