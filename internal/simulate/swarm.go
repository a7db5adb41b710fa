// Package simulate runs thousands of light minions in one process, and measures a master under them.
// Each has its own key and TLS connection, and speaks the real protocol. None touches the machine.
package simulate

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// MaxMinions is about as many connections as one address can make to one port.
	MaxMinions = 60000
	// MaxResultSize keeps a state run's result below wire.MaxPacked.
	MaxResultSize = 16 << 20

	pollInterval = 10 * time.Millisecond
)

// Minions describes a swarm.
type Minions struct {
	Count int
	// Prefix starts each id, and a number ends it.
	Prefix string
	// ResultSize is the size of a state run's result in bytes, before compression.
	ResultSize int
	// MasterFinger, if set, is the only master's key that is trusted. Otherwise the first one seen is.
	MasterFinger string
}

func (m Minions) check() error {
	if m.Count < 1 || m.Count > MaxMinions {
		return fmt.Errorf("the number of minions must be from 1 to %d, not %d", MaxMinions, m.Count)
	}
	if m.ResultSize < 0 || m.ResultSize > MaxResultSize {
		return fmt.Errorf("a result's size must be from 0 to %d bytes, not %d", MaxResultSize, m.ResultSize)
	}
	return errors.Join(identity.CheckMinionID(m.id(m.Count)), raiseFileLimit(m.Count))
}

func (m Minions) id(number int) string { return fmt.Sprintf("%s%05d", m.Prefix, number) }

// Swarm is a set of simulated minions.
type Swarm struct {
	minions  []*minion
	stateRun *wire.Result
	stop     context.CancelFunc
	tasks    sync.WaitGroup

	finger    atomic.Pointer[string]
	connected atomic.Int64
	greetings atomic.Int64
	trouble   atomic.Pointer[error]
}

// NewSwarm makes the minions' keys and grains, for the master at HOST:PORT. It connects nothing yet.
func NewSwarm(master string, m Minions) (*Swarm, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	s := &Swarm{stateRun: stateRun(m.ResultSize), stop: func() {}}
	if m.MasterFinger != "" {
		s.finger.Store(&m.MasterFinger)
	}
	for number := 1; number <= m.Count; number++ {
		member, err := newMinion(s, master, m.id(number), number)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.minions = append(s.minions, member)
	}
	return s, nil
}

func (s *Swarm) trust(master ed25519.PublicKey) error {
	finger := identity.Fingerprint(master)
	s.finger.CompareAndSwap(nil, &finger)
	if trusted := *s.finger.Load(); !strings.EqualFold(trusted, finger) {
		return fmt.Errorf("the master's key has the fingerprint %s, not %s", finger, trusted)
	}
	return nil
}

// Start has all the minions connect at once, and stay connected until Close.
func (s *Swarm) Start(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	for _, m := range s.minions {
		s.tasks.Go(func() { m.keepOpen(ctx) })
	}
}

// Close disconnects the minions, and forgets their keys.
func (s *Swarm) Close() {
	s.stop()
	for _, m := range s.minions {
		m.conn.Close()
	}
	s.tasks.Wait()
}

// Status says how many minions are connected, and the latest reason that one had not to be.
func (s *Swarm) Status() string {
	connected := int(s.connected.Load())
	status := fmt.Sprintf("%d of %d minions are connected", connected, len(s.minions))
	if trouble := s.trouble.Load(); trouble != nil && connected < len(s.minions) {
		status += ": " + (*trouble).Error()
	}
	return status
}

// Await waits until every minion has its pillar and an open session.
func (s *Swarm) Await(ctx context.Context) error { return s.awaitGreetings(ctx, 0) }

// awaitGreetings also waits for a total of sessions begun, as a minion may not have noticed yet that its last one has ended.
func (s *Swarm) awaitGreetings(ctx context.Context, total int64) error {
	for s.greetings.Load() < total || int(s.connected.Load()) < len(s.minions) {
		if !pause.For(ctx, pollInterval) {
			return fmt.Errorf("%w; %s", context.Cause(ctx), s.Status())
		}
	}
	return nil
}
