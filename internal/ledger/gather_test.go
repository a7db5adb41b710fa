package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func TestRoundsAreFairAndABadCallFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type asked = call[string, string]
		var g gatherer[string, string]
		var rounds []string
		gate, bad := make(chan struct{}), errors.New("bad")
		serve := func(round []*asked) (err error) {
			<-gate
			var names []string
			for _, c := range round {
				if c.answer, names = c.query, append(names, c.query); c.query == "x1" {
					err = bad
				}
			}
			rounds = append(rounds, strings.Join(names, " "))
			return err
		}
		cancelled, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for _, name := range []string{"a0", "a1", "a2", "L1", "L2", "x1", "w1", "b1"} {
			ctx, c, want, wantErr := t.Context(), &asked{peer: peer(name[:1]), query: name, size: 1}, name, error(nil)
			switch name {
			case "L1":
				c.size = maxRoundBytes
			case "x1":
				want, wantErr = "", bad
			case "w1":
				ctx, want, wantErr = cancelled, "", context.Canceled
			}
			callers.Go(func() {
				if got, err := g.do(ctx, c, serve); got != want || !errors.Is(err, wantErr) {
					t.Errorf("%s got %q and %v", name, got, err)
				}
			})
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		close(gate)
		callers.Wait()
		if want := []string{"a0", "a1 x1 b1", "a1", "x1 b1", "x1", "b1", "a2", "L1", "L2"}; !slices.Equal(rounds, want) {
			t.Errorf("the rounds were %q, want %q", rounds, want)
		}
	})
}

// together holds the writer until every call waits, so that all but the first share a round.
func (f *fixture) together(ids []string, do func(id string)) {
	var callers sync.WaitGroup
	testenv.Check(f.t, f.db.Write(f.t.Context(), func(sqldb.Tx) error {
		for _, id := range ids {
			callers.Go(func() { do(id) })
		}
		synctest.Wait()
		return nil
	}))
	callers.Wait()
}

func TestACrowdEnrolsConnectsAndReturnsTogether(t *testing.T) {
	withLedger(t, func(f *fixture) {
		const revoked = "m13"
		ctx, ids := f.t.Context(), []string{}
		for i := range 58 { // every size of part
			ids = append(ids, fmt.Sprintf("m%02d", i))
		}
		check := func(id string, err error) {
			if id == revoked != errors.Is(err, ErrNotAccepted) || id != revoked && err != nil {
				f.t.Errorf("%s: %v", id, err)
			}
		}
		f.together(ids, func(id string) {
			if status, err := f.Enrol(ctx, peer(id), identity.Accepted, 0); status != identity.Accepted {
				f.t.Errorf("%s is %q: %v", id, status, err)
			}
		})
		jid := f.submit(Order{Minions: ids}, strings.Join(ids, ""))
		testenv.Must(f.ChangeKeys(ctx, []*wire.Key{{Minion: revoked, PublicKey: peer(revoked).Key}}))(f.t)
		f.together(ids, func(id string) { check(id, f.SetFacts(ctx, peer(id), []byte(id), nil, false)) })
		f.together(ids, func(id string) {
			offers, err := f.Connect(ctx, peer(id), Arrival{Started: f.began, First: true})
			if check(id, err); err == nil && (len(offers) != 1 || offers[0].Minion != id) {
				f.t.Errorf("%s was offered %v", id, offers)
			}
		})
		f.together(ids, func(id string) { check(id, f.Progress(ctx, peer(id), jid, job.Running, 1)) })
		before := testenv.Must(f.LastEvent())(f.t)
		f.together(slices.Concat(ids, ids), func(id string) {
			_, err := f.Record(ctx, peer(id), jid, wire.NewResult(job.Returned(0), value.String(id), "odd\x00text"))
			check(id, err)
		})
		results := testenv.Must(f.SmallResults(jid, ids, 100))(f.t)
		if events := testenv.Must(f.Events(before, 1000))(f.t); len(events) != len(ids)-1 || len(results) != len(ids)-1 || results[revoked] != nil {
			f.t.Errorf("there are %d events and %d results", len(events), len(results))
		}
		for id, result := range results {
			facts := testenv.Must(f.FactsOf(id))(f.t)
			if wire.Readable(result.GetValue()) != value.String(id) || string(facts.Grains) != id || facts.SealedPillar != nil {
				f.t.Errorf("%s has %v and %v", id, result, facts)
			}
		}
		if tooLarge := testenv.Must(f.SmallResults(jid, ids, 2))(f.t); len(tooLarge) > 0 {
			f.t.Errorf("%d results are within two bytes", len(tooLarge))
		}
		f.together(ids[1:], func(id string) { check("", f.Disconnect(ctx, id)) })
		if present := testenv.Must(f.Present())(f.t); len(present) != 1 {
			f.t.Errorf("present: %v", present)
		}
	})
}

func TestACrowdCannotPassTheLimitOnPendingKeys(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.together(strings.Fields("p q r s t u"), func(id string) {
			if _, err := f.Enrol(f.t.Context(), peer(id), identity.Pending, 3); err != nil && !errors.Is(err, ErrTooManyPending) {
				f.t.Error(err)
			}
		})
		if keys := testenv.Must(f.Keys())(f.t); len(keys) != 3+3 {
			f.t.Errorf("the keys are %v", keys)
		}
	})
}
