package autoapply

import (
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/brine-cm/brine/internal/ledger"
)

const (
	// A cause that arose during a run in this many revisions in a row is taken to be that run's own doing.
	dampAfter = 5
	firstDamp = time.Minute
	maxDamp   = time.Hour
	// A minion's new grains or mine data may arrive just after its result.
	runSlack = 100 * time.Millisecond

	// The revisions that one minion's grains and mine data may cause.
	minionBurst    = 10
	minionInterval = time.Minute
)

// damper puts off the causes that come too often. They are not lost: each is taken when its time is up.
type damper struct {
	// The runs since the last revision lie between these.
	runsBegan, runsEnded time.Time
	streaks              map[string]streak
	limiters             map[string]*rate.Limiter
}

type streak struct {
	count int
	until time.Time
}

func nameOf(cause ledger.Cause) string {
	return strings.Join(strings.Fields(string(cause.Kind)+" "+cause.Subject+" "+cause.Node), " ")
}

func (d *damper) ran(began, ended time.Time) {
	if d.runsBegan.IsZero() || began.Before(d.runsBegan) {
		d.runsBegan = began
	}
	d.runsEnded = ended
}

func limited(cause ledger.Cause) bool {
	return cause.Kind == ledger.CauseGrains || cause.Kind == ledger.CauseMine
}

func (d *damper) putsOff(cause ledger.Cause, now time.Time) bool {
	limiter := d.limiters[cause.Node]
	return now.Before(d.streaks[nameOf(cause)].until) || limited(cause) && limiter != nil && limiter.TokensAt(now) < 1
}

// taken counts the causes of a new revision, and returns those that are damped from now on.
func (d *damper) taken(causes []ledger.Cause, now time.Time) (damped []string) {
	if d.limiters == nil {
		d.limiters, d.streaks = map[string]*rate.Limiter{}, map[string]streak{}
	}
	earlier, charged := d.streaks, map[string]bool{}
	d.streaks = maps.Clone(earlier)
	maps.DeleteFunc(d.streaks, func(_ string, s streak) bool { return !now.Before(s.until) })
	maps.DeleteFunc(d.limiters, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= minionBurst })
	for _, cause := range causes {
		if limited(cause) && !charged[cause.Node] {
			if charged[cause.Node] = true; d.limiters[cause.Node] == nil {
				d.limiters[cause.Node] = rate.NewLimiter(rate.Every(minionInterval), minionBurst)
			}
			d.limiters[cause.Node].AllowN(now, 1)
		}
		slack := time.Duration(0)
		if limited(cause) {
			slack = runSlack
		}
		if cause.Kind == ledger.CauseHighstate || cause.At.Before(d.runsBegan) || cause.At.After(d.runsEnded.Add(slack)) {
			continue
		}
		s := streak{count: earlier[nameOf(cause)].count + 1}
		if s.count >= dampAfter {
			s.until = now.Add(min(maxDamp, firstDamp<<min(s.count-dampAfter, 10)))
			damped = append(damped, nameOf(cause))
		}
		d.streaks[nameOf(cause)] = s
	}
	d.runsBegan, d.runsEnded = time.Time{}, time.Time{}
	return damped
}

func (d *damper) damped(now time.Time) (names []string) {
	for name, s := range d.streaks {
		if now.Before(s.until) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
