package dispatch

import (
	"sync"
	"time"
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
