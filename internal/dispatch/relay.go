package dispatch

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
)

// presenceAge is how long it may take to notice that a minion has come to, or left, another master.
const presenceAge = 250 * time.Millisecond

// presence caches who is connected to any master.
type presence struct {
	mu        sync.Mutex
	read      time.Time
	addresses map[string]string
}

// Connected reports whether a minion has a stream open to any master, here or below a syndic.
func (d *Dispatcher) Connected(minion string) bool {
	d.mu.Lock()
	here := d.sessions[minion] != nil
	d.mu.Unlock()
	if here || !d.ledger.Shared() && !d.config.OrderMasters {
		return here
	}
	p := &d.others
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > presenceAge {
		if addresses, err := d.ledger.Present(); err == nil { // else nothing can be sent anyway
			p.addresses = addresses
		}
		p.read = time.Now()
	}
	_, elsewhere := p.addresses[minion]
	return elsewhere
}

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

// Dismiss ends every minion's stream, for the given reason.
func (d *Dispatcher) Dismiss(reason error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.sessions {
		s.end(reason)
	}
}

func (d *Dispatcher) dropRevoked() error {
	// Only the sessions from before the keys are read, because a later one may have a key that is newer still.
	d.mu.Lock()
	suspects := maps.Clone(d.sessions)
	d.mu.Unlock()
	keys, err := d.ledger.Keys()
	if err != nil {
		return err
	}
	for _, key := range keys {
		if s := suspects[key.GetMinion()]; s != nil && key.GetStatus() == string(identity.Accepted) && bytes.Equal(s.peer.Key, key.GetPublicKey()) {
			delete(suspects, key.GetMinion())
		}
	}
	for _, s := range suspects {
		s.end(ledger.ErrNotAccepted)
	}
	return nil
}
