package minion

import (
	"log/slog"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// sentUp is a stream that keeps what the minion sends.
type sentUp struct {
	grpc.BidiStreamingClient[wire.Up, wire.Down]
	messages []*wire.Up
}

func (s *sentUp) Send(up *wire.Up) error {
	s.messages = append(s.messages, up)
	return nil
}

func newConversation(t *testing.T) (*conversation, *sentUp) {
	dir := t.TempDir()
	c := testenv.Must(config.LoadMinion(config.Source{
		Product: "brine", Dir: dir, Overrides: value.MapOf("id", "solo", "file_client", "local", "root_dir", dir),
	}))(t)
	d, stream := &daemon{}, &sentUp{}
	testenv.Check(t, d.prepare(t.Context(), c, slog.New(slog.DiscardHandler)))
	t.Cleanup(d.tasks.Wait)
	return &conversation{session: newSession(d, d.nodes[0]), stream: stream, ledger: "L1", clock: NewOfferClock(time.Now())}, stream
}

func TestRefusedJobIsNotRunWhenOfferedAgain(t *testing.T) {
	for want, first := range map[job.State]struct{ expiresInMs, active int64 }{
		job.Undelivered: {-1, 0},
		job.Failed:      {time.Hour.Milliseconds(), maxJobs},
	} {
		c, stream := newConversation(t)
		spec := testenv.Must(ownJob(c.daemon.config, "root", "test.ping", value.Args{}))(t)
		key := testenv.Must(journal.NewKey(c.ledger, spec.GetJid()))(t)
		c.daemon.launcher.active.Store(first.active)
		_ = c.consider(t.Context(), &wire.Offer{Job: spec, ExpiresInMs: first.expiresInMs})
		c.daemon.launcher.active.Store(0)
		testenv.Check(t, c.consider(t.Context(), &wire.Offer{Job: spec, ExpiresInMs: time.Hour.Milliseconds()}))
		if c.daemon.book.Has(key) {
			t.Errorf("a job that was refused as %s has begun", want)
		}
		testenv.Check(t, c.reportJob(t.Context(), key, true))
		if got := stream.messages[0].GetReturn().GetResult().Outcome().State; got != want {
			t.Errorf("the job was reported as %q, want %s", got, want)
		}
	}
}

func TestNothingPilesUpForAMasterThatIsDown(t *testing.T) {
	c, _ := newConversation(t)
	c.mark(journal.Key{Ledger: "L2", JID: job.NextID(time.Now(), "")})
	if dirty := c.dirty.take(); len(dirty) > 0 {
		t.Errorf("the session kept %v", dirty)
	}
}
