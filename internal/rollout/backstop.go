package rollout

import (
	"cmp"
	"hash/fnv"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
)

// Each minion's highstate is put off by its own part of this share of the interval.
const splayDivisor = 10

// Overdue lists the managed minions whose scheduled highstate is due, the longest overdue first.
func (s *Step) Overdue() (minions []string) {
	interval := s.Policy.HighstateInterval
	for minion, standing := range s.Standings {
		if age := s.Now.Sub(standing.HighstateAt); interval > 0 && standing.Reads != "" && age >= interval && age >= interval+splay(minion, interval) {
			minions = append(minions, minion)
		}
	}
	slices.SortFunc(minions, func(a, b string) int { return s.Standings[a].HighstateAt.Compare(s.Standings[b].HighstateAt) })
	return minions
}

func splay(minion string, interval time.Duration) time.Duration {
	sum := fnv.New64a()
	sum.Write([]byte(minion))
	return time.Duration(sum.Sum64() % uint64(interval/splayDivisor+1))
}

// Backstop returns the scheduled highstates to send now. A rollout that is moving goes first. While one is unfinished,
// the minions that it has not reached stay on their last good revision. Otherwise they get the view that current returns.
func (s *Step) Backstop(current func() (ledger.View, error)) (launches []Launch, err error) {
	overdue := s.Overdue()
	if len(overdue) == 0 || s.Phase() == Rolling {
		return nil, nil
	}
	room := s.budget()
	for _, minion := range overdue {
		if len(launches) < room && s.Standings[minion].Flight == nil && s.Connected(minion) {
			launches = append(launches, Launch{Minion: minion})
		}
	}
	view := s.Revision.View
	if len(launches) > 0 && !s.Progress.Paused && !s.halted() && !s.anyReady() {
		view, err = current()
	}
	for i, launch := range launches {
		good, _ := s.LastGood(launch.Minion)
		launches[i].View = cmp.Or(good, view)
	}
	return launches, err
}

// LastGood returns what a minion was up to date with, if the rollout has yet to reach it.
func (s *Step) LastGood(minion string) (good ledger.View, waits bool) {
	if n := s.Nominations[minion]; n.Verdict == ledger.Pending && !s.reached(minion) {
		return n.Good, true
	}
	return ledger.View{}, false
}

// reached reports whether a rollout's job is on the minion now, so that a run which queues behind it must not undo it.
func (s *Step) reached(minion string) bool {
	flight := s.Standings[minion].Flight
	return flight != nil && flight.For != nil
}
