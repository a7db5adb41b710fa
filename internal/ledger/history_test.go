package ledger

import (
	"fmt"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestJobsOfListsOnlyAMinionsNewest(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.submit(Order{Minions: []string{"a"}}, "a")
		older := f.submit(Order{Minions: []string{"a", "b"}}, "ab")
		f.record(older, "a", 2, "")
		newer := f.submit(Order{Minions: []string{"a"}}, "a")
		f.submit(Order{Minions: []string{"b"}}, "b")
		var got string
		for _, part := range testenv.Must(f.JobsOf("a", 2))(f.t) {
			got += fmt.Sprintf("%s:%s ", part.Spec.GetJid(), part.State)
		}
		if want := fmt.Sprintf("%s:pending %s:failed ", newer, older); got != want {
			f.t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestVerdictsAreThoseOfOneRevision(t *testing.T) {
	withLedger(t, func(f *fixture) {
		for seq, verdict := range []Verdict{Failed, Applied} {
			revision := Revision{Seq: int64(seq + 1)}
			testenv.Must(f.Commit(f.t.Context(), &Update{Revision: &revision, Nominations: []Nomination{{Revision: revision.Seq, Minion: "a", Verdict: verdict}}}))(f.t)
		}
		if got := testenv.Must(f.Verdicts(1))(f.t); len(got) != 1 || got[0] != (Ruling{"a", Failed}) {
			f.t.Errorf("got %v", got)
		}
	})
}
