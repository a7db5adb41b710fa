package dispatch

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// Uploaded records a result that was too large for the minion's session. The caller acknowledges it.
func (d *Dispatcher) Uploaded(ctx context.Context, peer identity.Peer, r *wire.Return) error {
	jid, err := job.ParseID(r.GetJid())
	if err = cmp.Or(err, r.GetResult().Check()); err != nil {
		return err
	}
	r.GetResult().Mask(d.config.Secrets)
	offers, err := d.ledger.Record(ctx, peer, jid, r.GetResult())
	if err == nil {
		d.Send(offers)
	} else if ctx.Err() == nil && !errors.Is(err, ledger.ErrNotAccepted) {
		d.log.Error("cannot store a minion's report", "minion", peer.ID, "error", err)
		return status.Error(codes.Unavailable, "the master cannot store the result for now") // so the minion soon tries again
	}
	return err
}
