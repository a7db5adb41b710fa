package beacon

import (
	"context"
	"log/slog"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const (
	maxWaiting = 10000
	// Half of what a master takes from one minion, so that results and other events still get through.
	eventsPerSecond = 50
	eventBurst      = 2500
)

// Outbox sends events to one master, in order. While that master is down or
// slow they wait in memory. When too many wait, new ones are dropped, and that is logged.
type Outbox struct {
	log     *slog.Logger
	waiting chan Event
	dropped atomic.Int64
}

// NewOutbox returns an empty Outbox.
func NewOutbox(log *slog.Logger) *Outbox {
	return &Outbox{log: log, waiting: make(chan Event, maxWaiting)}
}

// Add never blocks.
func (o *Outbox) Add(event Event) {
	select {
	case o.waiting <- event:
	default:
		if o.dropped.Add(1) == 1 {
			o.log.Warn("dropping beacon events, because too many wait for the master", "limit", maxWaiting, "first", event.Tag)
		}
	}
}

// Run hands each event to send until ctx ends. An event that send gives up on is logged and lost.
func (o *Outbox) Run(ctx context.Context, send func(context.Context, Event) error) {
	limiter := rate.NewLimiter(eventsPerSecond, eventBurst)
	complaint := ""
	for limiter.Wait(ctx) == nil {
		select {
		case <-ctx.Done():
		case event := <-o.waiting:
			if err := send(ctx, event); err == nil {
				complaint = ""
			} else if err.Error() != complaint && ctx.Err() == nil {
				complaint = err.Error()
				o.log.Error("cannot send a beacon's event", "tag", event.Tag, "error", err)
			}
		}
		if len(o.waiting) == 0 && o.dropped.Load() > 0 {
			o.log.Warn("beacon events are no longer dropped", "lost", o.dropped.Swap(0))
		}
	}
}
