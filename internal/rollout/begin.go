package rollout

import (
	"cmp"
	"slices"

	"github.com/brine-cm/brine/internal/ledger"
)

// Nominee is a minion that a revision concerns.
type Nominee struct {
	Reason string
	Work   ledger.Work
}

// Begin makes a revision the newest. It supersedes the one before, whose unfinished work it takes over.
func (s *Step) Begin(revision ledger.Revision, causes []ledger.Cause, nominees map[string]Nominee) {
	earlier := s.Nominations
	s.Revision, s.Nominations = revision, map[string]ledger.Nomination{}
	s.Update.Revision, s.Update.Causes = &revision, causes
	s.setProgress(ledger.Progress{Paused: s.Progress.Paused})
	for minion, nominee := range nominees {
		if _, known := s.Standings[minion]; !known {
			s.SetStanding(minion, ledger.Standing{})
		}
		if !earlier[minion].Verdict.Behind() {
			s.setNomination(s.nominate(minion, nominee.Reason, nominee.Work))
		}
	}
	for minion, old := range earlier {
		if !old.Verdict.Behind() {
			continue
		}
		s.setNomination(ledger.Nomination{
			Revision: revision.Seq, Minion: minion, Verdict: ledger.Pending,
			Reason: old.Reason, Since: old.Since, Good: old.Good, Work: Merge(old.Work, nominees[minion].Work),
		})
		if old.Verdict == ledger.Pending && s.Standings[minion].Flight == nil {
			s.decide(old, ledger.Superseded, "")
		}
	}
	if !revision.Routed {
		s.Base = revision.View
	}
}

// nominate comes before Base moves on to a new revision.
func (s *Step) nominate(minion, reason string, work ledger.Work) ledger.Nomination {
	good := s.Base
	if seen := s.Standings[minion].View; seen != nil && seen.Files != "" {
		good = ledger.View{Files: seen.Files, Pillar: cmp.Or(seen.Pillar, good.Pillar)}
	}
	return ledger.Nomination{
		Revision: s.Revision.Seq, Minion: minion, Verdict: ledger.Pending, Reason: reason, Since: s.Revision.Seq, Work: work, Good: good,
	}
}

// Merge joins two pieces of work for one minion. A highstate absorbs single states, and the later pace wins.
func Merge(a, b ledger.Work) ledger.Work {
	merged := ledger.Work{Highstate: a.Highstate || b.Highstate, Batch: cmp.Or(b.Batch, a.Batch), BatchWait: cmp.Or(b.BatchWait, a.BatchWait)}
	if !merged.Highstate {
		merged.Diff, merged.SLS = a.Diff || b.Diff, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.SLS, b.SLS))))
	}
	return merged
}
