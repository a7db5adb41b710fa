package ledger

import (
	"crypto/sha256"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	timeout   = 5 * time.Second
	grace     = ReconnectGrace
	lostAfter = time.Hour
)

// fixture is a ledger on a clock that only sleeping moves. The minions a, b and c are accepted.
type fixture struct {
	*Ledger
	t     *testing.T
	dir   Place
	began time.Time
}

func withLedger(t *testing.T, test func(f *fixture)) {
	t.Run("sqlite", func(t *testing.T) { withLedgerAt(t, Place{Dir: t.TempDir()}, test) })
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		withLedgerAt(t, Place{Dir: t.TempDir(), Postgres: testenv.NeedPostgres(t).Connection(), Lease: time.Hour}, test)
	})
}

func withLedgerAt(t *testing.T, place Place, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, dir: place, began: time.Now()}
		f.Ledger = testenv.Must(Open(t.Context(), f.dir))(t)
		defer func() { f.Close() }()
		for _, id := range []string{"a", "b", "c"} {
			testenv.Must(f.Enrol(t.Context(), peer(id), identity.Accepted, 0))(t)
		}
		test(f)
	})
}

func peer(id string) identity.Peer {
	key := sha256.Sum256([]byte(id))
	return identity.Peer{ID: id, Key: key[:]}
}

func (f *fixture) wantOffers(want string, offers []Offer, err error) {
	f.t.Helper()
	var got string
	for _, offer := range testenv.Must(offers, err)(f.t) {
		got += offer.Minion
	}
	if got != want {
		f.t.Errorf("offered to %q, want %q", got, want)
	}
}

func (f *fixture) connect(id, wantOffers string, open ...string) {
	f.t.Helper()
	offers, err := f.Connect(f.t.Context(), peer(id), Arrival{Started: f.began, Open: open})
	f.wantOffers(wantOffers, offers, err)
}

func (f *fixture) submit(order Order, wantOffers string) job.ID {
	f.t.Helper()
	order.Job, order.Timeout = &wire.Job{}, timeout
	offers, err := f.Submit(f.t.Context(), order)
	f.wantOffers(wantOffers, offers, err)
	return job.ID(order.Job.GetJid())
}

func (f *fixture) record(jid job.ID, id string, retcode int, wantOffers string) {
	f.t.Helper()
	offers, err := f.Record(f.t.Context(), peer(id), jid, wire.NewResult(job.Returned(retcode), value.Int(retcode), ""))
	f.wantOffers(wantOffers, offers, err)
}

func (f *fixture) progress(jid job.ID, id string, state job.State) {
	testenv.Check(f.t, f.Progress(f.t.Context(), peer(id), jid, state, 1))
}

func (f *fixture) pass(d time.Duration, wantOffers string) {
	f.t.Helper()
	time.Sleep(d)
	offers, err := f.Advance(f.t.Context(), lostAfter)
	f.wantOffers(wantOffers, offers, err)
}

func (f *fixture) restart(outage time.Duration) {
	if f.Shared() { // the database's clock does not follow the test's
		testenv.Check(f.t, f.db.Write(f.t.Context(), func(tx sqldb.Tx) error {
			at, err := tx.Now()
			return errors.Join(err, tx.Do(`UPDATE ledger SET alive_at = $1`, at-outage.Milliseconds()))
		}))
	}
	testenv.Check(f.t, f.Close())
	time.Sleep(outage)
	f.Ledger = testenv.Must(Open(f.t.Context(), f.dir))(f.t)
	testenv.Check(f.t, f.Join(f.t.Context(), ""))
}

func (f *fixture) wantStates(jid job.ID, want string) {
	f.t.Helper()
	var states []string
	for _, target := range testenv.Must(f.Targets(jid, 0))(f.t) {
		states = append(states, string(target.State))
	}
	if got := strings.Join(states, " "); got != want {
		f.t.Errorf("the targets are %q, want %q", got, want)
	}
}

func TestTargetOnlyMovesForward(t *testing.T) {
	withLedger(t, func(f *fixture) {
		jid := f.submit(Order{Minions: []string{"a"}}, "a")
		f.wantStates(jid, "pending")
		f.progress(jid, "a", job.Queued)
		f.wantStates(jid, "queued")
		f.progress(jid, "a", job.Running)
		f.progress(jid, "a", job.Queued)
		f.record(jid, "b", 0, "")
		f.wantStates(jid, "running")
		f.record(jid, "a", 2, "")
		f.record(jid, "a", 0, "")
		f.progress(jid, "a", job.Running)
		f.wantStates(jid, "failed")
		if got := wire.Readable(testenv.Must(f.Result(jid, "a"))(f.t).GetValue()); got != value.Int(2) {
			f.t.Errorf("the result is %v, want the first", got)
		}
	})
}

func TestLateResultReplacesAGuess(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.connect("b", "")
		f.connect("c", "")
		jid := f.submit(Order{Minions: []string{"a", "b", "c"}}, "abc")
		f.progress(jid, "b", job.Running)
		f.progress(jid, "c", job.Running)
		testenv.Check(f.t, f.Disconnect(f.t.Context(), "b"))
		f.pass(timeout+time.Second, "")
		f.wantStates(jid, "undelivered running running")
		f.pass(lostAfter, "")
		f.wantStates(jid, "undelivered lost running")
		f.record(jid, "a", 0, "")
		f.record(jid, "b", 1, "")
		f.wantStates(jid, "succeeded failed running")
	})
}

func TestConnectOffersOnlyWhatTheMinionMayStillRun(t *testing.T) {
	withLedger(t, func(f *fixture) {
		plain := f.submit(Order{Minions: []string{"a", "b", "c"}}, "abc")
		f.connect("a", "a")
		f.connect("a", "", string(plain))
		f.progress(plain, "c", job.Running)
		f.connect("c", "")
		f.submit(Order{Minions: []string{"b"}, TTL: time.Hour}, "b")
		time.Sleep(time.Second)
		f.began = time.Now()
		f.connect("b", "b")
		f.wantStates(plain, "pending undelivered lost")
	})
}

func TestBatchRefillsAfterItsWait(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.connect("b", "")
		f.connect("c", "")
		jid := f.submit(Order{Minions: []string{"a", "b", "c"}, BatchSize: 1, BatchWait: time.Minute}, "b")
		f.record(jid, "c", 0, "")
		f.connect("c", "")
		f.record(jid, "b", 1, "")
		f.pass(time.Minute-time.Second, "")
		f.wantStates(jid, "pending failed pending")
		f.pass(time.Second, "c")
		f.record(jid, "c", 0, "")
		f.restart(time.Minute)
		f.pass(0, "a")
	})
}

func TestFailhardCancelsWhatABatchHasNotSent(t *testing.T) {
	withLedger(t, func(f *fixture) {
		jid := f.submit(Order{Minions: []string{"a", "b", "c"}, BatchSize: 1, Failhard: true}, "a")
		f.record(jid, "a", 0, "b")
		f.record(jid, "b", 1, "")
		f.pass(time.Second, "")
		f.wantStates(jid, "succeeded failed cancelled")
	})
}

func TestTimeWithoutAMasterDoesNotCount(t *testing.T) {
	withLedger(t, func(f *fixture) {
		f.connect("a", "")
		f.connect("b", "")
		jid := f.submit(Order{Minions: []string{"a", "b", "c"}}, "abc")
		f.restart(24 * time.Hour)
		f.restart(24 * time.Hour)
		f.pass(timeout-time.Second, "")
		f.wantStates(jid, "pending pending pending")
		f.pass(grace-timeout, "")
		f.wantStates(jid, "pending pending undelivered")
		f.connect("a", "a")
		f.pass(2*time.Second, "")
		f.wantStates(jid, "pending undelivered undelivered")
	})
}

func TestDeletingAKeyForgetsItsMinion(t *testing.T) {
	withLedger(t, func(f *fixture) {
		ctx, a := f.t.Context(), peer("a")
		testenv.Check(f.t, f.SetFacts(ctx, a, []byte("grains"), []byte("pillar"), true))
		pending, running := f.submit(Order{Minions: []string{"a"}}, "a"), f.submit(Order{Minions: []string{"a"}}, "a")
		f.progress(running, "a", job.Running)
		testenv.Must(f.ChangeKeys(ctx, []*wire.Key{{Minion: a.ID, PublicKey: a.Key}}))(f.t)
		f.wantStates(pending, "undelivered")
		f.wantStates(running, "lost")
		if err := f.SetFacts(ctx, a, []byte("grains"), nil, true); !errors.Is(err, ErrNotAccepted) || testenv.Must(f.FactsOf("a"))(f.t).Grains != nil {
			f.t.Errorf("its facts are kept, and a write gave %v", err)
		}
	})
}

func TestPendingKeysAreCapped(t *testing.T) {
	withLedger(t, func(f *fixture) {
		for _, id := range []string{"x", "x", "y"} {
			if _, err := f.Enrol(f.t.Context(), peer(id), identity.Pending, 1); errors.Is(err, ErrTooManyPending) != (id == "y") {
				f.t.Errorf("%s gave %v", id, err)
			}
		}
	})
}

func TestExpireSparesOpenJobs(t *testing.T) {
	withLedger(t, func(f *fixture) {
		ended, open := f.submit(Order{Minions: []string{"a"}}, "a"), f.submit(Order{Minions: []string{"a"}}, "a")
		f.record(ended, "a", 0, "")
		testenv.Check(f.t, f.Expire(f.t.Context(), time.Now().Add(time.Second)))
		if _, err := f.Job(ended); !errors.Is(err, ErrNoJob) {
			f.t.Errorf("the ended job gave %v", err)
		}
		f.wantStates(open, "pending")
	})
}

func TestLedgerHasOneOwnerAndKeepsItsID(t *testing.T) {
	withLedger(t, func(f *fixture) {
		if _, err := Open(f.t.Context(), f.dir); !errors.Is(err, host.ErrLocked) {
			f.t.Errorf("a second owner got %v", err)
		}
		id, first := f.ID, f.submit(Order{}, "")
		f.restart(0)
		if second := f.submit(Order{}, ""); f.ID != id || second <= first {
			f.t.Errorf("%s of %s came after %s of %s", second, f.ID, first, id)
		}
	})
}
