package minion

import (
	"context"
	"crypto/rand"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/beacon"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

// newBeacons costs nothing until a beacon has something to send.
func (d *daemon) newBeacons(ctx context.Context) *beacon.Set {
	outboxes := sync.OnceValue(func() []*beacon.Outbox { return d.openOutboxes(ctx) })
	return beacon.NewSet(beacon.Minion{
		ID: d.config.ID, Log: d.log, Call: d.query, StateRunning: d.book.StateRunning,
		Config: d.config, Python: d.pythonEnv,
		Send: func(event beacon.Event) {
			event.Key = rand.Text()
			for _, outbox := range outboxes() {
				outbox.Add(event)
			}
		},
	})
}

// openOutboxes gives each master its own, so that one which is down holds up no other.
func (d *daemon) openOutboxes(ctx context.Context) (outboxes []*beacon.Outbox) {
	if len(d.sessions) == 0 {
		d.log.Warn("beacons have no effect, because a masterless minion has nowhere to send their events")
	}
	if d.failsOver() {
		outbox := beacon.NewOutbox(d.log)
		go outbox.Run(ctx, d.sendToCurrent)
		return []*beacon.Outbox{outbox}
	}
	for _, s := range d.sessions {
		outbox := beacon.NewOutbox(d.log.With("master", s.node.master()))
		outboxes = append(outboxes, outbox)
		go outbox.Run(ctx, s.sendWhenConnected)
	}
	return outboxes
}

// sendWhenConnected keeps an event for as long as the master is down, or has not accepted the minion's key.
func (s *session) sendWhenConnected(ctx context.Context, event beacon.Event) error {
	for !s.connected.Load() && ctx.Err() == nil {
		pause.For(ctx, s.node.link.firstDelay())
	}
	return s.node.link.sendEvent(ctx, event.Key, event.Tag, event.Data)
}

// sendToCurrent follows a minion that fails over from master to master.
func (d *daemon) sendToCurrent(ctx context.Context, event beacon.Event) error {
	for ; ctx.Err() == nil; pause.For(ctx, d.nodes[0].link.firstDelay()) {
		if s := d.current.Load(); s != nil && s.connected.Load() {
			if err := s.node.link.sendEvent(atOnce(ctx), event.Key, event.Tag, event.Data); status.Code(err) != codes.Unavailable {
				return err
			}
		}
	}
	return ctx.Err()
}

// pythonEnv returns the Env in which one of the tree's own beacons runs for as long as it lasts.
func (d *daemon) pythonEnv(ctx context.Context) (_ *decl.Env, release func()) {
	n := d.bestNode()
	services := decl.Services{Config: d.config, Registry: d.registry, Node: n, Log: d.log, Mine: mine{n}, Daemon: d.asked}
	if n.link != nil {
		services.Master = n.link
	}
	env := decl.NewEnv(services)
	return env, d.python.Attach(ctx, env, python.Modules)
}

// query calls a function for a beacon. That is no job, so it has no journal entry, and never waits for a state run.
func (d *daemon) query(ctx context.Context, function string, args ...value.Value) (value.Value, error) {
	env := decl.NewEnv(decl.Services{Config: d.config, Registry: d.registry, Node: d.bestNode(), Log: d.log})
	result, err := env.Call(ctx, decl.FromState, function, value.Positional(args...))
	return result.Value, err
}
