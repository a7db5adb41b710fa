package roster

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// slotsPerMinion is how many of the compile slots one minion may hold or queue for.
const slotsPerMinion = 2

// slots bounds the compiles that run at once. A minion's further compiles wait behind its own, and not before other minions'.
type slots struct {
	all     *semaphore.Weighted
	waiting atomic.Int64

	mu     sync.Mutex
	shares map[string]*slotShare
}

type slotShare struct {
	*semaphore.Weighted
	users int
}

func newSlots(count int) *slots {
	return &slots{all: semaphore.NewWeighted(int64(count)), shares: map[string]*slotShare{}}
}

// WaitingCompiles counts the compiles that wait for a slot.
func (r *Roster) WaitingCompiles() int64 { return r.compiles.waiting.Load() }

func (s *slots) acquire(ctx context.Context, minion string) error {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	share := s.use(minion, 1)
	err := share.Acquire(ctx, 1)
	if err == nil {
		if err = s.all.Acquire(ctx, 1); err != nil {
			share.Release(1)
		}
	}
	if err != nil {
		s.use(minion, -1)
	}
	return err
}

func (s *slots) release(minion string) {
	s.all.Release(1)
	s.use(minion, -1).Release(1)
}

// use counts the users of a minion's share, which is kept only while it has some.
func (s *slots) use(minion string, change int) *slotShare {
	s.mu.Lock()
	defer s.mu.Unlock()
	share := s.shares[minion]
	if share == nil {
		share = &slotShare{Weighted: semaphore.NewWeighted(slotsPerMinion)}
		s.shares[minion] = share
	}
	if share.users += change; share.users == 0 {
		delete(s.shares, minion)
	}
	return share
}
