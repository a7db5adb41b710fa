package rollout

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
)

// wholeHighstate stands in for an SLS where the map asks for a highstate, which too needs its canary.
const wholeHighstate = "<highstate>"

// Launch is a job to send to one minion.
type Launch struct {
	Minion string
	View   ledger.View
	// For is nil for a scheduled highstate.
	For *ledger.Nomination
	// Unless it is Unrestricted, the minion runs nothing if an SLS that is due is not among the Allowed.
	Unrestricted bool
	Allowed      []string
}

// waveInFlight leaves out a minion that went offline, unless it is a canary: the change may be why.
func (s *Step) waveInFlight() bool {
	for minion, standing := range s.Standings {
		if f := standing.Flight; f != nil && f.For != nil && !f.Stuck && (f.For.Canary || s.Connected(minion)) {
			return true
		}
	}
	return false
}

// budget is how many more jobs the whole fleet may be sent.
func (s *Step) budget() int {
	room := share(s.Policy.Batch, len(s.Standings))
	for minion, standing := range s.Standings {
		if f := standing.Flight; f != nil && !f.Stuck && s.Connected(minion) {
			room--
		}
	}
	return room
}

// isReady reports whether a minion can be sent the revision now.
func (s *Step) isReady(minion string, verdict ledger.Verdict) bool {
	return verdict == ledger.Pending && s.Standings[minion].Flight == nil && s.Connected(minion)
}

func (s *Step) anyReady() bool {
	for minion, n := range s.Nominations {
		if s.isReady(minion, n.Verdict) {
			return true
		}
	}
	return false
}

// queue lists who is ready: first those that failed before, then those whose work is known.
func (s *Step) queue() (queue []ledger.Nomination) {
	for minion, n := range s.Nominations {
		if s.isReady(minion, n.Verdict) {
			queue = append(queue, n)
		}
	}
	rank := func(n ledger.Nomination) int {
		if s.Standings[n.Minion].Failure != "" {
			return 0
		}
		return 2 - min(1, len(n.Due))
	}
	slices.SortFunc(queue, func(a, b ledger.Nomination) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Minion, b.Minion))
	})
	return queue
}

// NextWave returns the jobs to send now, if any.
//
// Only a minion can tell which of its SLS files changed. So the first canary may run anything,
// and the others only what is proven. One that needs more says so, and is the canary for that.
func (s *Step) NextWave() (wave []Launch) {
	// Most passes find nobody ready, and so go through the fleet only once.
	if s.Now.Before(s.Progress.Rest) || !s.anyReady() || s.Phase() != Rolling || s.waveInFlight() {
		return nil
	}
	queue, tried := s.queue(), s.successes()
	if len(queue) == 0 { // the last one has just disconnected
		return nil
	}
	room := share(cmp.Or(queue[0].Work.Batch, s.Policy.Batch), len(s.Nominations))
	if room = min(room, s.budget()); !s.Progress.Opened && s.Policy.Canary > 0 {
		room = min(room, 1)
	}
	proven := slices.DeleteFunc(slices.Sorted(maps.Keys(tried)), func(sls string) bool { return tried[sls] < s.Policy.Canary })
	for _, n := range queue {
		if len(wave) >= room {
			break
		}
		if n.Work.Highstate {
			n.Due = []string{wholeHighstate}
		}
		unproven := slices.DeleteFunc(slices.Clone(n.Due), func(sls string) bool { return slices.Contains(proven, sls) })
		launch := Launch{Minion: n.Minion, View: s.Revision.View, For: &n, Unrestricted: s.Policy.Canary == 0 || !s.Progress.Opened}
		if !launch.Unrestricted && slices.ContainsFunc(unproven, func(sls string) bool { return tried[sls] >= s.Policy.Canary }) {
			continue // it has its canaries in this wave
		}
		for _, sls := range unproven {
			tried[sls]++
		}
		n.Wave, n.Canary = s.Progress.Wave+1, s.Policy.Canary > 0 && (launch.Unrestricted || len(unproven) > 0)
		if !launch.Unrestricted {
			launch.Allowed = slices.Concat(proven, unproven)
		}
		wave = append(wave, launch)
	}
	return wave
}

// successes counts, for each SLS, the minions on which it has really run and succeeded in this revision.
func (s *Step) successes() map[string]int {
	counts := map[string]int{}
	for _, n := range s.Nominations {
		if n.Verdict == ledger.Applied || n.Verdict == ledger.Held {
			for _, sls := range n.Due {
				counts[sls]++
			}
		}
	}
	return counts
}

// Sent notes that a launch has become a job.
func (s *Step) Sent(launch Launch, jid job.ID) {
	standing := s.Standings[launch.Minion]
	standing.Flight = &ledger.Flight{JID: jid, Sent: s.Now, View: launch.View, For: launch.For}
	s.SetStanding(launch.Minion, standing)
	if n := launch.For; n != nil {
		n.JID, n.Detail = jid, ""
		s.setNomination(*n)
		s.setProgress(ledger.Progress{Paused: s.Progress.Paused, Opened: true, Wave: n.Wave})
	}
}

// MarkStuck fails each run that has gone on too long. Its result still counts when it comes.
func (s *Step) MarkStuck() {
	for minion, standing := range s.Standings {
		if f := standing.Flight; f != nil && !f.Stuck && s.Now.Sub(f.Sent) > s.Policy.RunTimeout {
			stuck := *f
			stuck.Stuck, standing.Flight = true, &stuck
			if s.SetStanding(minion, standing); f.For != nil {
				s.decide(*f.For, ledger.Failed, "stuck: it has not returned within "+s.Policy.RunTimeout.String())
			}
		}
	}
}
