package runner

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestAJobWhoseCommitIsInDoubtIsNotCalledUnstarted(t *testing.T) {
	db := testenv.NeedPostgresPair(t)
	book := testenv.Must(ledger.Open(t.Context(), ledger.Place{Dir: t.TempDir(), Postgres: db.Connection()}))(t)
	defer book.Close()
	r := New(&Services{Config: &config.Master{}, Ledger: book})
	spec := testenv.Must(r.NewJob(Requester{}, "runner.test.arg", value.Args{}))(t)
	db.Standby.Stop()
	refusal := make(chan error, 1)
	go func() {
		_, err := r.Start(t.Context(), spec, true, "")
		refusal <- err
	}()
	testenv.Eventually(t, "the commit waits for the standby", func() bool {
		return db.Primary.Exec(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`) != ""
	})
	err := <-refusal
	testenv.WantError(t, err, "look for the job "+spec.GetJid())
	if waiting := testenv.Must(book.Runs(job.Pending))(t); len(waiting) != 1 || strings.Contains(err.Error(), "not started") {
		t.Errorf("%v wait to run, and the caller was told: %v", waiting, err)
	}
}
