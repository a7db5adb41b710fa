// Package reactor answers events with jobs. Each reactor has its own cursor in
// the event log, and its jobs commit with that cursor, so it answers each event once.
package reactor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// A cursor is saved after this many events that it had no interest in, so that a restart need not read them again.
const saveEvery = 10000

// reactor is one tag pattern of the configuration, with its files in order.
type reactor struct {
	pattern string
	files   []string
	last    int64
	// seen is the last event that it has dealt with, which may be well past the stored one.
	seen atomic.Int64
}

// Reactors are all of a master's.
type Reactors struct {
	runners  *runner.Runners
	all      []*reactor
	patterns []string
	opened   atomic.Bool
}

// New reads the setting "reactor".
func New(runners *runner.Runners) *Reactors {
	r := &Reactors{runners: runners}
	var patterns []string
	for _, item := range runners.Config.Reactors {
		entry, ok := item.(*value.Map)
		if !ok {
			runners.Log.Error(runners.Config.Errorf("reactor", "skipping %s: each item is 'TAG: [FILE, ...]'", value.Repr(item)).Error())
		}
		for pattern, listed := range entry.Fields() {
			if !slices.Contains(patterns, pattern) {
				patterns, r.all = append(patterns, pattern), append(r.all, &reactor{pattern: pattern})
			}
			files, isList := value.Items(listed)
			if !isList {
				files = []value.Value{listed}
			}
			for _, file := range files {
				one := r.all[slices.Index(patterns, pattern)]
				one.files = append(one.files, value.Str(file))
			}
		}
	}
	r.patterns = patterns
	return r
}

// Open finds each reactor's place in the event log. One that is new starts from now.
func (r *Reactors) Open(ctx context.Context) error {
	positions, err := r.runners.Ledger.OpenCursors(ctx, r.patterns)
	for _, one := range r.all {
		one.last = positions[one.pattern]
		one.seen.Store(one.last)
	}
	r.opened.Store(err == nil)
	return err
}

// Lag returns how far the slowest reactor is behind an event. It is 0 until they are open.
func (r *Reactors) Lag(newest int64) (events int64) {
	if r.opened.Load() {
		for _, one := range r.all {
			events = max(events, newest-one.seen.Load())
		}
	}
	return events
}

// Run answers events until ctx ends. A slow or broken reactor holds up no other. Only the leading master runs them.
func (r *Reactors) Run(ctx context.Context) error {
	if r.runners.Persist(ctx, "cannot start the reactors", func() error { return r.Open(ctx) }) != nil {
		return nil
	}
	var running sync.WaitGroup
	for _, one := range r.all {
		running.Go(func() {
			for ctx.Err() == nil {
				err := r.runners.Ledger.Tail(ctx, one.last, func(event ledger.Event) error { return r.visit(ctx, one, event) })
				r.runners.Pause(ctx, "the reactor for "+one.pattern+" cannot use the ledger", err)
			}
		})
	}
	running.Wait()
	return nil
}

func (r *Reactors) visit(ctx context.Context, one *reactor, event ledger.Event) error {
	matches := glob.Match(one.pattern, event.Tag)
	if !matches && event.Seq-one.last < saveEvery {
		one.seen.Store(event.Seq)
		return nil
	}
	var orders []ledger.Order
	var outage error
	if matches {
		orders, outage = r.answer(ctx, one, event)
	}
	if err := cmp.Or(ctx.Err(), outage); err != nil {
		return err // the answer may be incomplete
	}
	offers, err := r.runners.Ledger.React(ctx, one.pattern, event.Seq, orders)
	if err == nil {
		one.last = event.Seq
		one.seen.Store(event.Seq)
		r.runners.Dispatcher.Send(offers)
	}
	return err
}

// answer reports each file or reaction that fails in one line, and goes on with the others.
func (r *Reactors) answer(ctx context.Context, one *reactor, event ledger.Event) (orders []ledger.Order, outage error) {
	report := func(err error) {
		if errors.Is(err, sqldb.ErrUnavailable) {
			outage = err
			return
		}
		for _, cause := range firstLines(err) {
			if ctx.Err() == nil {
				r.runners.Log.Error("a reactor failed: "+cause, "tag", event.Tag)
			}
		}
	}
	data, err := r.runners.Ledger.EventData(event)
	if err != nil {
		report(err)
		return nil, outage
	}
	for _, file := range one.files {
		reactions, err := r.render(ctx, file, event.Tag, data)
		if err != nil {
			report(err)
		}
		for _, reaction := range reactions {
			if order, err := r.order(reaction); err != nil {
				report(reaction.explain(err))
			} else if len(order.Minions) > 0 {
				orders = append(orders, order)
			}
		}
	}
	return orders, outage
}

// firstLines has one line for each of the faults that err joins.
func firstLines(err error) (lines []string) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		line, _, _ := strings.Cut(err.Error(), "\n")
		return []string{line}
	}
	for _, fault := range joined.Unwrap() {
		lines = append(lines, firstLines(fault)...)
	}
	return lines
}
