package ledger

import (
	"errors"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

func TestTakingOverFencesAMasterAndAdoptsItsRuns(t *testing.T) {
	connection, ctx := testenv.NeedPostgres(t).Connection(), t.Context()
	open := func() *Ledger {
		l := testenv.Must(Open(ctx, Place{Dir: t.TempDir(), Postgres: connection, Lease: lostAfter}))(t)
		t.Cleanup(func() { l.Close() })
		return l
	}
	old, heir := open(), open()
	testenv.Check(t, old.Join(ctx, "key"))
	testenv.WantError(t, heir.Join(ctx, "another"), "another cluster key")
	testenv.Check(t, heir.Join(ctx, "key"))
	spec := &wire.Job{}
	testenv.Must(old.Submit(ctx, OnMaster(spec)))(t)
	wantHeir := func(leads bool, runs int) {
		t.Helper()
		if own := testenv.Must(heir.OwnRuns())(t); heir.Leading() != leads || len(own) != runs {
			t.Fatalf("the second master leads: %v, with %d runs; want %v and %d", heir.Leading(), len(own), leads, runs)
		}
	}
	always, never := func() bool { return true }, func() bool { return false }
	testenv.Check(t, heir.renew(ctx, always))
	wantHeir(false, 0)

	testenv.Check(t, old.db.Write(ctx, func(tx sqldb.Tx) error { return tx.Do(`UPDATE masters SET expires_at = 0 WHERE term = $1`, old.term) }))
	testenv.Check(t, heir.renew(ctx, never))
	wantHeir(false, 0)
	testenv.Check(t, heir.renew(ctx, always))
	wantHeir(true, 1)

	for _, err := range []error{old.StartRun(ctx, job.ID(spec.GetJid())), old.renew(ctx, always)} {
		if !errors.Is(err, ErrDeposed) {
			t.Errorf("a write of the deposed master gave: %v", err)
		}
	}
	if state := testenv.Must(heir.OwnRuns())(t)[0].State; state != job.Pending {
		t.Errorf("the run is %s", state)
	}
}
