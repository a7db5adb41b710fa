package minion

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/pause"
)

const defaultFailback = time.Minute

func (a *agent) failsOver() bool { return a.config.MasterType == "failover" && len(a.nodes) > 1 }

// inTrialOrder returns the order in which to try the masters.
func inTrialOrder[T any](c *config.Minion, masters []T) []T {
	masters = slices.Clone(masters)
	if c.RandomMaster || c.MasterShuffle {
		rand.Shuffle(len(masters), func(i, j int) { masters[i], masters[j] = masters[j], masters[i] })
	}
	return masters
}

// firstToAnswer picks the master that a salt-call uses: if it can, one that has accepted the minion.
func (a *agent) firstToAnswer(ctx context.Context) *node {
	if len(a.nodes) == 1 {
		return a.nodes[0]
	}
	order := inTrialOrder(a.config, a.nodes)
	if a.failsOver() {
		current := currentMaster(a.config).read()
		if i := slices.IndexFunc(order, func(n *node) bool { return n.master() == current }); i > 0 {
			order[0], order[i] = order[i], order[0]
		}
	}
	var stranger *node
	for _, n := range order {
		ledger, err := n.link.describe(ctx, probeTimeout)
		if ledger != "" {
			n.link.noteLedger(ledger)
		}
		if err == nil {
			return n
		} else if status.Code(err) == codes.Unauthenticated {
			stranger = cmp.Or(stranger, n)
		}
	}
	return cmp.Or(stranger, order[0])
}

// connectToMasters keeps a session with each master, or with one at a time.
func (d *daemon) connectToMasters(ctx context.Context) {
	if delay := d.config.StartupDelay; delay > 0 {
		pause.For(ctx, rand.N(delay))
	}
	if d.failsOver() {
		d.failOver(ctx)
		return
	}
	for _, s := range d.sessions {
		d.tasks.Go(func() { s.keepOpen(ctx) })
	}
}

// failOver stays with a master for as long as it works, and then goes round the others.
func (d *daemon) failOver(ctx context.Context) {
	order, first := inTrialOrder(d.config, d.sessions), d.sessions[0]
	failures, refused := 0, false
	for i := 0; ctx.Err() == nil; i = (i + 1) % len(order) {
		s := order[i]
		visit, leave := context.WithCancel(ctx)
		if d.config.MasterFailback && s != first {
			d.tasks.Go(func() { d.awaitFailback(visit, s, leave) })
		}
		met, err := s.open(ctx, visit)
		failedBack := visit.Err() != nil
		leave()
		if met {
			failures, refused = 0, false
		}
		failures, refused = failures+1, refused || status.Code(err) != codes.Unavailable
		switch {
		case failedBack:
			i, failures, refused = slices.Index(order, first)-1, 0, false
		case met:
			// So that the minions of a master that dies do not all reach the next at once.
			pause.For(ctx, rand.N(s.node.link.firstDelay()))
		case failures%len(order) == 0:
			wait := s.node.link.firstDelay()
			if refused {
				wait = max(wait, d.config.AcceptanceWait)
			}
			pause.About(ctx, wait)
			refused = false
		}
	}
}

// awaitFailback leaves a master once the first in the list is back.
// It lets jobs end first if their results could not follow the minion there.
func (d *daemon) awaitFailback(ctx context.Context, from *session, leave func()) {
	every, first := cmp.Or(d.config.FailbackInterval, d.config.AliveInterval, defaultFailback), d.nodes[0].link
	for pause.For(ctx, every); ctx.Err() == nil; pause.For(ctx, every) {
		ledger, err := first.describe(ctx, probeTimeout)
		if status.Code(err) == codes.Unauthenticated {
			// It may never have seen the key.
			offering, cancel := context.WithTimeout(ctx, probeTimeout)
			err = first.offerKey(offering)
			cancel()
		}
		if err == nil && (d.launcher.active.Load() == 0 || ledger != "" && ledger == from.node.link.ledger()) {
			d.log.Info("failing back", "master", first.name)
			leave()
		}
	}
}

// moveTo makes a master the current one. The pillar of the one that was left no longer gives the schedule or the beacons.
func (d *daemon) moveTo(s *session) {
	if !d.failsOver() {
		return
	}
	if d.current.Swap(s) != s {
		s.stale.Store(true)
	}
	if err := currentMaster(d.config).write(s.node.master()); err != nil {
		d.log.Warn("cannot note the current master for salt-call", "error", err)
	}
}

// hasLeft reports whether a minion that fails over is now with another master than n's.
func (d *daemon) hasLeft(n *node) bool {
	current := d.current.Load()
	return current != nil && current.node != n
}

// carries reports whether this session delivers a job that the minion started itself with the given master.
// Siblings may both do so, and their ledger keeps it once.
func (s *session) carries(master string) bool {
	own := s.daemon.nodeFor(master)
	return own == s.node || s.daemon.failsOver() || own.link.sharesLedger(s.node.link)
}
