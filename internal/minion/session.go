package minion

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/wire"
)

// session keeps a stream open to one master. It reports from the journal alone,
// so a new stream, or a new daemon, simply reports everything again.
type session struct {
	daemon *daemon
	node   *node
	mine   *mineKeeper
	// met closes at the first greeting, when the pillar is loaded.
	met chan struct{}

	greeted   bool
	connected atomic.Bool
	obstacle  atomic.Pointer[string] // why no stream is open; empty while one is
	stale     atomic.Bool            // the master lacks the newest grains, or the minion the newest pillar
	dirty     *keySet
}

func newSession(d *daemon, n *node) *session {
	s := &session{daemon: d, node: n, dirty: newKeySet()}
	s.mine, s.met = newMineKeeper(s), make(chan struct{})
	s.stale.Store(true)
	return s
}

// mark keeps nothing for a master that is down, because the next greeting marks the whole journal.
func (s *session) mark(key journal.Key) {
	if s.connected.Load() {
		s.dirty.add(key)
	}
}

func (s *session) refresh(ctx context.Context) error {
	if s.stale.Store(true); !s.connected.Load() {
		return nil
	}
	return s.refreshIfStale(ctx)
}

func (s *session) refreshIfStale(ctx context.Context) error {
	if !s.stale.Swap(false) {
		return nil
	}
	_, err := s.node.refreshPillar(ctx)
	if err != nil {
		s.stale.Store(true)
	}
	return err
}

// open holds one stream until it breaks or visit ends, and reports whether it got past the greeting. Its jobs last until ctx ends.
func (s *session) open(ctx, visit context.Context) (met bool, err error) {
	link := s.node.link
	defer link.watch(visit)()
	err = link.attempt(visit, func(fleet wire.FleetClient) error {
		return s.converse(ctx, visit, fleet, func() { met = true })
	})
	s.obstacle.Store(new(cmp.Or(reasonOf(err), "the stream has ended")))
	link.complain(visit, notConnected, err)
	return met, err
}

func (s *session) keepOpen(ctx context.Context) {
	link := s.node.link
	var pause time.Duration
	for ctx.Err() == nil {
		met, err := s.open(ctx, ctx)
		if met {
			pause = 0
		}
		if status.Code(err) == codes.Unavailable {
			// Bounded, and short at first, so that a new reason, such as a changed key, is soon logged too.
			pause = max(link.firstDelay(), min(2*pause, handshakeTimeout))
			waiting, cancel := context.WithTimeout(ctx, pause)
			link.awaitMaster(waiting)
			cancel()
		} else {
			link.awaitAcceptance(ctx)
		}
	}
}
