// Package schedule reads Salt's schedules, says when a job is next due, and
// starts jobs at those times for a minion or a master.
package schedule

import (
	"math/rand/v2"
	"time"

	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Job is one entry of a schedule.
type Job struct {
	Name, Function string
	Args           value.Args
	Metadata       *value.Map
	// ReturnJob says that a master is to get the result.
	ReturnJob bool
	// Returners get a copy of the result.
	Returners *wire.Returners
	// Ignored holds an error for each option that has no effect.
	Ignored []error

	enabled, runOnStart bool
	maxRunning          int
	timing
}

// timing is all that decides when a job runs.
type timing struct {
	trigger            trigger // nil for a job that only runs on request
	minSplay, maxSplay time.Duration
	after, until       *moment
	only, skip         *window
	runAfterSkip       bool
}

// trigger gives its first time after t, or zero if there is none.
type trigger interface{ Next(t time.Time) time.Time }

// interval is due a fixed time after the run before.
type interval time.Duration

func (i interval) Next(t time.Time) time.Time { return t.Add(time.Duration(i)) }

// Next returns when the job is next due after now, without its splay, or zero if it never is.
func (t timing) Next(now time.Time) time.Time {
	if t.trigger == nil {
		return time.Time{}
	}
	next := t.trigger.Next(now)
	if t.until != nil && t.until.recurs == fixed && next.After(t.until.asOf(now)) {
		return time.Time{}
	}
	if t.runAfterSkip && t.skip != nil && t.skip.holds(next) {
		return t.skip.end.Next(next)
	}
	return next
}

// Allows reports whether the job may run at a time when it is due.
func (t timing) Allows(now time.Time) bool {
	return (t.after == nil || !now.Before(t.after.asOf(now))) &&
		(t.until == nil || now.Before(t.until.asOf(now))) &&
		(t.only == nil || t.only.holds(now)) &&
		(t.skip == nil || !t.skip.holds(now))
}

func (t timing) splay() time.Duration { return t.minSplay + rand.N(t.maxSplay-t.minSplay+1) }

// byCalendar reports whether the job is due at times of day, rather than after an interval.
func (t timing) byCalendar() bool {
	_, isInterval := t.trigger.(interval)
	return t.trigger != nil && !isInterval
}
