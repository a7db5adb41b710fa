package ledger

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestOnlyCommittedEndsAreCounted(t *testing.T) {
	withLedger(t, func(f *fixture) {
		ended := map[string]int64{}
		f.Observe(func(c sqldb.Commit) {
			for _, count := range c.Counts {
				ended[count.Name] += count.N
			}
		})
		jid := f.submit(Order{Minions: []string{"a", "b", "c"}, BatchSize: 1, Failhard: true}, "a")
		testenv.WantError(f.t, f.db.Write(f.t.Context(), func(tx sqldb.Tx) error {
			return errors.Join(giveUp(tx, jid, "a", job.Lost), errors.New("undone"))
		}), "undone")
		f.record(jid, "a", 0, "b")
		f.record(jid, "a", 0, "")
		f.record(jid, "b", 1, "")
		if diff := cmp.Diff(map[string]int64{"succeeded": 1, "failed": 1, "cancelled": 1}, ended); diff != "" {
			f.t.Error(diff)
		}
	})
}

func TestCensus(t *testing.T) {
	withLedger(t, func(f *fixture) {
		ctx := f.t.Context()
		testenv.Must(f.Enrol(ctx, peer("d"), identity.Pending, 1))(f.t)
		f.connect("a", "")
		f.progress(f.submit(Order{Minions: []string{"a", "b", "c"}}, "abc"), "a", job.Running)
		testenv.Must(f.OpenCursors(ctx, []string{"app/*"}))(f.t)
		testenv.Check(f.t, f.SaveCopy(ctx, "events/syslog", Copy{Position: 1, Refused: 7, Failure: "down"}))
		want := Census{
			Minions: 3, Connected: 1, LastEvent: testenv.Must(f.LastEvent())(f.t),
			Keys:        map[identity.Status]int64{identity.Accepted: 3, identity.Pending: 1},
			OpenTargets: map[job.State]int64{job.Pending: 2, job.Running: 1},
			Returners:   map[string]int64{"events/syslog": 1},
		}
		if diff := cmp.Diff(want, testenv.Must(f.Census())(f.t)); diff != "" {
			f.t.Error(diff)
		}
	})
}
