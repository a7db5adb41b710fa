package minion

import (
	"sync"

	"github.com/brine-cm/brine/internal/journal"
)

// keySet holds the jobs that have news for a master, and wakes whoever reports them.
type keySet struct {
	wake chan struct{}

	mu   sync.Mutex
	keys map[journal.Key]struct{}
}

func newKeySet() *keySet {
	return &keySet{wake: make(chan struct{}, 1), keys: map[journal.Key]struct{}{}}
}

func (s *keySet) add(key journal.Key) {
	s.mu.Lock()
	s.keys[key] = struct{}{}
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *keySet) take() map[journal.Key]struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := s.keys
	s.keys = map[journal.Key]struct{}{}
	return keys
}
