// Package dispatch gets jobs from the ledger to the minions, and their results back.
package dispatch

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/roster"
)

const (
	tick        = 250 * time.Millisecond
	slowestTick = time.Second
	// Each offer on its way has a goroutine and a buffer, which the next can reuse if these are let go first.
	pushesAtOnce = 32
)

// Dispatcher holds the minions' open streams. All else is in the ledger.
type Dispatcher struct {
	config *config.Master
	ledger *ledger.Ledger
	roster *roster.Roster
	files  *fileserver.Server
	log    *slog.Logger

	mu       sync.Mutex
	sessions map[string]*session
	stopping bool
	others   presence
}

// New returns a dispatcher with no minions connected.
func New(c *config.Master, l *ledger.Ledger, r *roster.Roster, files *fileserver.Server, log *slog.Logger) *Dispatcher {
	return &Dispatcher{config: c, ledger: l, roster: r, files: files, log: log, sessions: map[string]*session{}}
}

// Run advances deadlines and batches until ctx ends. Only the leading master does.
func (d *Dispatcher) Run(ctx context.Context) error {
	failing, rest := false, tick
	for pause.For(ctx, rest) {
		began := time.Now()
		offers, err := d.ledger.Advance(ctx, d.config.LostAfter)
		if err == nil {
			d.Send(offers)
		} else if !failing && ctx.Err() == nil {
			d.log.Error("cannot advance jobs, and will keep trying", "error", err)
		}
		// Each look reads every open target, so with thousands of them it is taken less often.
		failing, rest = err != nil, min(max(tick, 30*time.Since(began)), slowestTick)
	}
	return nil
}

// Sessions counts the minions that are connected to this master.
func (d *Dispatcher) Sessions() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.sessions)
}

// Stopping says that the streams which now end do so because of the master,
// so that their minions get the grace period when it starts again.
func (d *Dispatcher) Stopping() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stopping = true
}

// Send passes committed offers to the minions that are connected. The others get theirs when they connect.
func (d *Dispatcher) Send(offers []ledger.Offer) {
	if !d.ledger.Shared() { // else every master finds them in the ledger, this one too
		d.push(offers)
	}
}

func (d *Dispatcher) push(offers []ledger.Offer) {
	for some := range slices.Chunk(offers, pushesAtOnce) {
		d.mu.Lock()
		for _, offer := range some {
			if s := d.sessions[offer.Minion]; s != nil {
				s.push(offer)
			}
		}
		d.mu.Unlock()
		runtime.Gosched()
	}
}

// Dismiss ends every minion's stream, for the given reason.
func (d *Dispatcher) Dismiss(reason error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.sessions {
		s.end(reason)
	}
}
