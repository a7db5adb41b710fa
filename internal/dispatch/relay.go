package dispatch

import (
	"context"

	"github.com/brine-cm/brine/internal/ledger"
)

// Relay acts, until ctx ends, on what any master has committed: it sends jobs to this one's minions, and drops those whose keys are revoked.
func (d *Dispatcher) Relay(ctx context.Context) error {
	var done ledger.Marks
	for d.ledger.Shared() && ctx.Err() == nil {
		changed := d.ledger.Changed()
		// What fails is tried again at the next poll. The lease's renewal reports an outage.
		marks, err := d.ledger.Marks()
		if err == nil && marks.Revocations != done.Revocations && d.dropRevoked() == nil {
			done.Revocations = marks.Revocations
		}
		if err == nil && marks.Releases != done.Releases {
			if offers, err := d.ledger.OffersBetween(done.Releases, marks.Releases); err == nil {
				d.push(offers)
				done.Releases = marks.Releases
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}
