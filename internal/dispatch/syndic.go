package dispatch

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// Adopt commits and sends a job of an upper master's. It sees this master's files, and this master's pillar.
func (d *Dispatcher) Adopt(ctx context.Context, r ledger.Relayed) (job.ID, error) {
	d.config.Secrets.Add(wire.SecretTexts(r.Job.GetSecrets())...)
	d.pinFiles(r.Job)
	r.Job.Returners = nil // the master that was asked feeds them
	jid, offers, err := d.ledger.Relay(ctx, r)
	if err == nil {
		d.Send(offers)
	}
	return jid, err
}

// CloseLink notes that a syndic has gone. Like noteGone, it outlasts a full disk, and leaves a stopping master's grace period alone.
func (d *Dispatcher) CloseLink(ctx context.Context, link ledger.Link) {
	for first := true; !d.isStopping(); first = false {
		err := d.ledger.CloseLink(ctx, link)
		if err == nil {
			return
		}
		if first {
			d.log.Error("cannot note that a syndic has gone, and will keep trying", "syndic", link.ID, "error", err)
		}
		time.Sleep(time.Second)
	}
}
