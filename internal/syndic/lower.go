package syndic

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/wire"
)

// feedRest keeps a busy ledger from being read at every commit.
const feedRest = 5 * time.Millisecond

// Lower is a master's side of its own syndic: it takes jobs from above, and tells what its ledger holds.
type Lower struct {
	wire.UnimplementedLowerServer
	Ledger     *ledger.Ledger
	Dispatcher *dispatch.Dispatcher
	Log        *slog.Logger
}

// Link serves wire.LowerServer.
func (l *Lower) Link(stream wire.Lower_LinkServer) error {
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	mark, clock := first.GetBookmark(), minion.NewOfferClock(time.Now())
	switch mark.GetLedger() {
	case "":
		return errors.New("a link starts with a bookmark")
	case l.Ledger.ID:
		return errors.New("syndic_master names this same master, or one that shares its ledger")
	}
	out := &outbox{ledger: l.Ledger.ID, send: stream.Send}
	f := &feed{ledger: l.Ledger, upper: mark.GetLedger(), out: out, census: newCensus(l.Ledger, out, mark.GetMinions(), l.Log), watched: map[job.ID]int64{}}
	if err := f.resume(mark); err != nil {
		return err
	}
	relayed, refused := make(chan job.ID, 1024), make(chan []string, 16) // when the first is full, the upper master waits
	// Both end when the stream closes. Neither can be waited for, as that is what unblocks them.
	go func() { end(l.receive(ctx, stream, f.upper, &clock, relayed, refused)) }()
	go func() { end(f.run(ctx, relayed, refused)) }()
	<-ctx.Done()
	return context.Cause(ctx)
}

func (l *Lower) receive(ctx context.Context, stream wire.Lower_LinkServer, upper string, clock *minion.OfferClock, relayed chan<- job.ID, refused chan<- []string) error {
	for {
		down, err := stream.Recv()
		if err != nil {
			return err
		}
		switch message := down.GetMessage().(type) {
		case *wire.Downward_Refusal:
			select {
			case refused <- message.Refusal.GetMinions():
			default: // the next census brings it again
			}
		case *wire.Downward_Relay:
			jid, err := l.relay(ctx, upper, message.Relay, clock)
			if err != nil {
				return err
			}
			select {
			case relayed <- jid:
			case <-ctx.Done():
			}
		}
	}
}

// relay counts the time that a job was held up on its way, so that a frozen syndic starts no stale job.
func (l *Lower) relay(ctx context.Context, upper string, r *wire.Relay, clock *minion.OfferClock) (job.ID, error) {
	_, err := job.ParseID(r.GetJob().GetJid())
	for _, id := range r.GetMinions() {
		err = cmp.Or(err, identity.CheckMinionID(id))
	}
	if err != nil {
		return "", err
	}
	now := time.Now()
	sent := now.Add(-clock.HeldUp(now, r.GetSentAfterMs()))
	return l.Dispatcher.Adopt(ctx, ledger.Relayed{
		Upper: upper, Job: r.GetJob(), Minions: r.GetMinions(), Later: r.GetLater(),
		Released:  sent.Add(-time.Duration(r.GetAgeMs()) * time.Millisecond),
		DeliverBy: sent.Add(time.Duration(r.GetExpiresInMs()) * time.Millisecond),
	})
}
