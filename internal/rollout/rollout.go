// Package rollout decides how a revision spreads: canary first, then in waves. Each
// decision is a function of the stored state and the time, and becomes one ledger.Update.
package rollout

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
)

// Policy is the settings that a rollout follows.
type Policy struct {
	Enabled           bool
	Canary            int
	Batch             string // a count or a percentage
	BatchWait         time.Duration
	MaxFailures       string // a count or a percentage
	RunTimeout        time.Duration
	HighstateInterval time.Duration
}

// Phase is the state of auto-apply as a whole.
type Phase string

// The phases.
const (
	Idle     Phase = "idle"
	Rolling  Phase = "rolling"
	Halted   Phase = "halted"
	Paused   Phase = "paused"
	Disabled Phase = "disabled"
)

// Step changes a Rollout in memory, and collects the same changes in an Update. If that
// does not commit, the Rollout must be loaded again.
type Step struct {
	*ledger.Rollout
	Policy Policy
	Now    time.Time
	// Connected reports whether a minion can be sent a job.
	Connected func(minion string) bool

	Update ledger.Update
	// Decided lists the nominations that got a verdict, for the log.
	Decided []ledger.Nomination
}

// SetStanding stores a minion's standing.
func (s *Step) SetStanding(minion string, standing ledger.Standing) {
	if s.Update.Standings == nil {
		s.Update.Standings = map[string]*ledger.Standing{}
	}
	s.Standings[minion], s.Update.Standings[minion] = standing, &standing
}

func (s *Step) setNomination(n ledger.Nomination) {
	n.At = s.Now
	if s.Update.Nominations = append(s.Update.Nominations, n); n.Revision == s.Revision.Seq {
		s.Nominations[n.Minion] = n
	}
}

func (s *Step) decide(n ledger.Nomination, verdict ledger.Verdict, detail string) {
	n.Verdict, n.Detail = verdict, detail
	s.setNomination(n)
	s.Decided = append(s.Decided, n)
}

func (s *Step) setProgress(p ledger.Progress) { s.Progress, s.Update.Progress = p, &p }

// VerdictOf is a minion's verdict now. It stays failed or pending for as long as its baseline is behind.
func (s *Step) VerdictOf(minion string) ledger.Verdict {
	standing := s.Standings[minion]
	n, nominated := s.Nominations[minion]
	switch {
	case standing.Failure != "" || standing.Flight != nil && standing.Flight.Stuck:
		return ledger.Failed
	case nominated && n.Verdict != ledger.Held:
		return n.Verdict
	case len(standing.Held) > 0:
		return ledger.Held
	case nominated:
		return ledger.Applied // a highstate has since run what was held
	case standing.Reads == "":
		return ledger.Unmanaged
	}
	return ledger.Unchanged
}

// Failures counts the minions that failed in the newest revision. A stuck run counts whatever revision it is for.
func (s *Step) Failures() (count int) {
	for minion, n := range s.Nominations {
		if flight := s.Standings[minion].Flight; n.Verdict == ledger.Failed || flight != nil && flight.Stuck && flight.For != nil {
			count++
		}
	}
	return count
}

func (s *Step) halted() bool {
	number, isShare := strings.CutSuffix(s.Policy.MaxFailures, "%")
	tolerated, _ := strconv.ParseFloat(number, 64) // the settings have been checked
	if isShare {
		tolerated = math.Floor(tolerated * float64(len(s.Nominations)) / 100)
	}
	return float64(s.Failures()) > tolerated
}

// Phase is idle also while only minions that are offline have work left.
func (s *Step) Phase() Phase {
	switch {
	case !s.Policy.Enabled:
		return Disabled
	case s.Progress.Paused:
		return Paused
	case s.halted():
		return Halted
	case s.anyReady() || s.waveInFlight():
		return Rolling
	}
	return Idle
}

// Pause stops or restarts the sending of waves. Jobs that were sent go on.
func (s *Step) Pause(paused bool) {
	p := s.Progress
	p.Paused = paused
	s.setProgress(p)
}

// Retry makes every failed minion pending again, and returns them. The first is the next canary.
func (s *Step) Retry() (minions []string) {
	for _, minion := range slices.Sorted(maps.Keys(s.Standings)) {
		n, nominated := s.Nominations[minion]
		if s.VerdictOf(minion) != ledger.Failed || s.Standings[minion].Flight != nil || s.Revision.Seq == 0 {
			continue
		}
		if !nominated || !n.Verdict.Behind() {
			n = s.nominate(minion, "its last run failed", ledger.Work{Diff: true})
		}
		n.Verdict = ledger.Pending
		s.setNomination(n)
		minions = append(minions, minion)
	}
	if len(minions) > 0 {
		s.setProgress(ledger.Progress{Paused: s.Progress.Paused, Wave: s.Progress.Wave})
	}
	return minions
}

func share(size string, total int) int {
	count, _ := job.BatchSize(size, total) // the settings have been checked
	return max(1, count)
}
