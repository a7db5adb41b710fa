package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// receive ends the session if the ledger cannot take a report. The minion then sends it again.
func (d *Dispatcher) receive(ctx context.Context, s *session) error {
	for {
		up, err := s.stream.Recv()
		if err != nil {
			return err
		}
		switch message := up.GetMessage().(type) {
		case *wire.Up_Progress:
			err = d.progress(ctx, s, message.Progress)
		case *wire.Up_Return:
			err = d.record(ctx, s, message.Return)
		}
		if err != nil {
			if ctx.Err() == nil {
				d.log.Error("cannot store a minion's report", "minion", s.peer.ID, "error", err)
			}
			return err
		}
	}
}

func (d *Dispatcher) progress(ctx context.Context, s *session, p *wire.Progress) error {
	state := job.State(p.GetState())
	if state != job.Queued && state != job.Running {
		return fmt.Errorf("%.40q is not a state of a job in progress", state)
	}
	return d.ledger.Progress(ctx, s.peer, job.ID(p.GetJid()), state, p.GetPid())
}

func (d *Dispatcher) record(ctx context.Context, s *session, r *wire.Return) error {
	jid, err := d.screen(r)
	if err != nil {
		return err
	}
	offers, err := d.ledger.Record(ctx, s.peer, jid, r.GetResult())
	if err == nil {
		s.enqueue(func() { s.acks = append(s.acks, jid) })
		d.Send(offers)
	}
	return err
}

// Uploaded records a result that was too large for the minion's session. The caller acknowledges it.
func (d *Dispatcher) Uploaded(ctx context.Context, peer identity.Peer, r *wire.Return) error {
	jid, err := d.screen(r)
	if err != nil {
		return err
	}
	offers, err := d.ledger.Record(ctx, peer, jid, r.GetResult())
	if err == nil {
		d.Send(offers)
	} else if ctx.Err() == nil && !errors.Is(err, ledger.ErrNotAccepted) {
		d.log.Error("cannot store a minion's report", "minion", peer.ID, "error", err)
		return status.Error(codes.Unavailable, "the master cannot store the result for now") // so the minion soon tries again
	}
	return err
}

// screen checks a return, and masks the secrets in it.
func (d *Dispatcher) screen(r *wire.Return) (job.ID, error) {
	jid, err := job.ParseID(r.GetJid())
	if err = cmp.Or(err, r.GetResult().Check()); err == nil {
		r.GetResult().Mask(d.config.Secrets)
	}
	return jid, err
}
