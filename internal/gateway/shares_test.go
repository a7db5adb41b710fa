package gateway

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

// sender is a minion's stream, with every message ready at once.
type sender struct {
	grpc.ServerStream
	ctx  context.Context
	size int
	read *atomic.Int64
}

func newSender(ctx context.Context, minion string, size int) sender {
	return sender{ctx: context.WithValue(ctx, peerKey{}, identity.Peer{ID: minion}), size: size, read: new(atomic.Int64)}
}

func (s sender) Context() context.Context { return s.ctx }
func (s sender) Send(*wire.Down) error    { return nil }

func (s sender) Recv() (*wire.Up, error) {
	s.read.Add(1)
	return &wire.Up{}, nil
}

func (s sender) RecvMsg(m any) error {
	s.read.Add(1)
	m.(*wire.MinionEvent).Data = make([]byte, s.size)
	return nil
}

func (s sender) call(g *gateway, method string, handle func()) error {
	return g.withinShare(nil, s, &grpc.StreamServerInfo{FullMethod: method}, func(_ any, stream grpc.ServerStream) error {
		err := stream.RecvMsg(&wire.MinionEvent{})
		if err == nil {
			handle()
		}
		return err
	})
}

func TestAFloodWaitsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		flood func(*gateway, sender) error
		most  int64
	}{
		"requests": {func(g *gateway, s sender) error { return s.call(g, "", func() {}) }, requestBurst + 10*requestsPerSecond},
		"reconnects": {func(g *gateway, s sender) error {
			return s.call(g, wire.Fleet_Session_FullMethodName, func() {})
		}, sessionBurst + 10*sessionsPerSecond},
		"returns and progress": {func(g *gateway, s sender) error {
			_, err := pacedSession{s, g.shareOf(peerOf(s.ctx).ID)}.Recv()
			return err
		}, requestBurst + 10*requestsPerSecond + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, flooder := &gateway{}, newSender(t.Context(), "flooder", 0)
				go func() {
					for c.flood(g, flooder) == nil {
					}
				}()
				time.Sleep(10 * time.Second)
				synctest.Wait()
				if read := flooder.read.Load(); read > c.most || read < c.most-2 {
					t.Errorf("read %d in 10 s, want %d", read, c.most)
				}
				began := time.Now()
				if err := c.flood(g, newSender(t.Context(), "other", 0)); err != nil || time.Since(began) > 0 {
					t.Errorf("another minion got %v after %v", err, time.Since(began))
				}
			})
		})
	}
}

func TestAPeerThatAsksForNoGrantHasFewLargeRequestsInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, greedy, stored := &gateway{}, newSender(t.Context(), "greedy", 1<<20), make(chan struct{})
		var calls sync.WaitGroup
		var refused atomic.Int64
		for range maxRequests + 5 {
			calls.Go(func() {
				if errors.Is(greedy.call(g, "", func() { <-stored }), errBusy) {
					refused.Add(1)
				}
			})
		}
		if synctest.Wait(); greedy.read.Load() != maxReading || refused.Load() != 5 {
			t.Errorf("read %d and refused %d", greedy.read.Load(), refused.Load())
		}
		testenv.Check(t, newSender(t.Context(), "other", 1<<20).call(g, "", func() {}))
		close(stored)
		if calls.Wait(); greedy.read.Load() != maxRequests {
			t.Errorf("read %d in the end", greedy.read.Load())
		}
	})
}
