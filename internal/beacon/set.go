package beacon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Minion is what beacons need of the daemon that they run in.
type Minion struct {
	ID  string
	Log *slog.Logger
	// Call runs an execution function that only reads.
	Call         func(ctx context.Context, function string, args ...value.Value) (value.Value, error)
	StateRunning func() bool
	// Config says where the tree's own beacons are, and Python gives one of them its Env. Both may be nil.
	Config *config.Minion
	Python func(context.Context) (_ *decl.Env, release func())
	// Send takes an event with its whole tag, and does not block.
	Send func(Event)
}

// Set is a minion's running beacons. One goroutine uses it at a time.
type Set struct {
	minion  Minion
	beacons map[string]*running
}

// running is a beacon at work, in its own goroutine.
type running struct {
	Beacon
	Minion
	name      string
	source    value.Value
	stop      func()
	complaint string
	missing   *UnavailableError
}

// NewSet returns a Set without beacons.
func NewSet(m Minion) *Set { return &Set{m, map[string]*running{}} }

// Update runs these beacons and no others, until ctx ends. One that has not
// changed is not disturbed, and one that is broken is logged once.
func (s *Set) Update(ctx context.Context, entries *value.Map) {
	if enabled, ok := entries.Lookup("enabled"); ok && !value.Truthy(enabled) {
		entries = nil
	}
	for name, r := range s.beacons {
		if entry, ok := entries.Lookup(name); !ok || !value.Equal(entry, r.source) || r.wasSynced() {
			r.stop()
			delete(s.beacons, name)
		}
	}
	for name, entry := range entries.Fields() {
		if name != "enabled" && s.beacons[name] == nil {
			s.beacons[name] = s.start(ctx, name, entry)
		}
	}
}

func (s *Set) start(ctx context.Context, name string, entry value.Value) *running {
	b, err := Parse(s.minion.Config, name, entry)
	r := &running{Beacon: b, Minion: s.minion, name: name, source: entry, stop: func() {}}
	r.missing, _ = errors.AsType[*UnavailableError](err)
	if r.complain(err); err != nil || !b.enabled {
		return r
	}
	// Stopping does not wait, because a look at a dead mount may never return. A stopped beacon sends nothing.
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		if err := b.watcher.watch(ctx, r); ctx.Err() == nil {
			r.complain(err)
		}
	}()
	return r
}

// wasSynced reports whether the beacon's kind was missing, and has come since.
func (r *running) wasSynced() bool {
	return r.missing != nil && slices.Contains(Available(r.Config), r.missing.Kind)
}

// complain logs a fault, unless it is the same as the one before. Nil says that all is well again.
func (r *running) complain(err error) {
	if err == nil {
		r.complaint = ""
	} else if err.Error() != r.complaint {
		r.complaint = err.Error()
		r.Log.Error("a beacon does not work", "beacon", r.name, "error", err)
	}
}

func (r *running) paused() bool { return r.yieldToRuns && r.StateRunning() }

func (r *running) emit(ctx context.Context, events []Event) {
	for _, event := range events {
		if ctx.Err() == nil {
			r.Send(Event{Tag: "salt/beacon/" + r.ID + "/" + r.name + "/" + event.Tag, Data: event.Data})
		}
	}
}

// poller is a beacon that looks at the machine once in each interval. It may have both events and a fault.
type poller func(context.Context, Minion) ([]Event, error)

func (p poller) watch(ctx context.Context, r *running) error {
	ticker := time.NewTicker(cmp.Or(r.interval, defaultInterval))
	defer ticker.Stop()
	for ctx.Err() == nil {
		if !r.paused() {
			events, err := p(ctx, r.Minion)
			if r.emit(ctx, events); ctx.Err() == nil {
				r.complain(err)
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	return nil
}
