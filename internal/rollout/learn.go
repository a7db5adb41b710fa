package rollout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// Learn takes in the end of a state run. For one that failed without findings, fault says why.
func (s *Step) Learn(report ledger.Report, fault string) {
	s.Update.LastReport = report.ID
	minion, found := report.Minion, report.Findings
	standing, known := s.Standings[minion]
	if report.JID == "" {
		s.forget(minion)
		return
	}
	flight := standing.Flight
	if flight != nil && flight.JID == report.JID {
		standing.Flight = nil
	} else if flight = nil; !known && found.GetReads() == nil {
		return // it is unmanaged, and stays so
	}
	unrun := report.State == job.Undelivered || report.State == job.Cancelled && flight == nil
	if found != nil {
		s.absorb(minion, &standing, found, flight)
	}
	switch {
	case unrun:
	case flight != nil && report.State != job.Succeeded && found.GetFailure() == "":
		standing.Failure = fmt.Sprintf("%s: %s", report.State, fault)
	case flight == nil && found == nil:
		standing.Strayed = true
	}
	if flight != nil && flight.For == nil && !unrun {
		standing.HighstateAt = s.Now // also after a failure, so that it is not tried again at once
	}
	if found.GetHighstate() || flight != nil && flight.For == nil && !unrun {
		standing.Highstate = ledger.Highstate{JID: report.JID, State: report.State}
	}
	s.SetStanding(minion, standing)
	if flight != nil && flight.For != nil {
		s.land(*flight.For, report, standing)
	} else {
		s.catchUp(report, standing, flight)
	}
}

func (s *Step) forget(minion string) {
	if n := s.Nominations[minion]; n.Verdict.Behind() {
		s.decide(n, ledger.Unmanaged, "its key was removed")
	}
	if _, known := s.Standings[minion]; known {
		s.SetStanding(minion, ledger.Standing{})
		s.Update.Standings[minion] = nil
	}
	delete(s.Standings, minion)
	delete(s.Nominations, minion)
}

func (s *Step) absorb(minion string, standing *ledger.Standing, found *wire.Findings, flight *ledger.Flight) {
	// A highstate that did not compile has left only some of its reads, and a run of a few states does not complete them.
	hadFailed := standing.Failure != ""
	standing.Failure = found.GetFailure()
	reads := found.GetReads()
	if reads == nil {
		standing.Strayed = standing.Strayed || hadFailed || found.GetStrayed() && flight == nil
		standing.Held = slices.Compact(slices.Sorted(slices.Values(slices.Concat(standing.Held, found.GetHeld()))))
		return
	}
	set := ledger.NewReadSet(reads)
	if s.Update.Digests == nil {
		s.Update.Digests = map[string][]byte{}
	}
	s.Update.ReadSets, s.Update.Digests[minion] = append(s.Update.ReadSets, set), found.GetDigests()
	standing.Reads, standing.Mine, standing.Opaque = set.Digest, reads.GetMine(), reads.GetOpaque()
	standing.View, standing.PillarReads, standing.PillarOpaque = &ledger.View{Files: found.GetFiles()}, "", false
	standing.Strayed, standing.Held = false, found.GetHeld()
	if flight != nil {
		standing.View = new(flight.View)
	} else if standing.Failure == "" && !found.GetHeldBack() { // the others are nominated anyway
		s.Update.Causes = append(s.Update.Causes, ledger.Cause{Kind: ledger.CauseHighstate, Node: minion})
	}
	if found.GetHighstate() || standing.HighstateAt.IsZero() {
		standing.HighstateAt = s.Now
	}
}

// land gives a rollout's job its verdict.
func (s *Step) land(n ledger.Nomination, report ledger.Report, standing ledger.Standing) {
	found := report.Findings
	if !n.Work.Highstate {
		n.Due = found.GetDue()
	}
	worked := len(n.Due) > 0 && (found.GetRan() || n.Work.Highstate)
	switch {
	case report.State == job.Undelivered:
		s.wait(n, "the job did not reach it")
		return
	case standing.Failure != "" && (report.State != job.Succeeded || found.GetRan() && n.Work.Diff && len(found.GetHeld()) == 0):
		s.decide(n, ledger.Failed, standing.Failure)
	case len(n.Due) > 0 && !worked:
		s.wait(n, "it waits for a canary")
	case len(found.GetHeld()) > 0:
		s.decide(n, ledger.Held, "")
	case worked:
		s.decide(n, ledger.Applied, "")
	default:
		s.decide(n, ledger.Unchanged, "")
	}
	if worked && n.Revision == s.Revision.Seq {
		p := s.Progress
		p.Rest = s.Now.Add(*cmp.Or(n.Work.BatchWait, &s.Policy.BatchWait))
		s.setProgress(p)
	}
}

// wait puts a minion back in the queue, where a newer revision has already put it.
func (s *Step) wait(n ledger.Nomination, why string) {
	if n.Revision != s.Revision.Seq {
		s.decide(n, ledger.Superseded, "")
		return
	}
	n.Verdict, n.Detail, n.Canary = ledger.Pending, why, false
	s.setNomination(n)
}

// catchUp settles a nomination whose work a highstate from outside the rollout has done.
func (s *Step) catchUp(report ledger.Report, standing ledger.Standing, flight *ledger.Flight) {
	n := s.Nominations[report.Minion]
	sawRevision := report.JID.Time().After(s.Revision.At) && !report.Findings.GetHeldBack()
	if flight != nil {
		sawRevision = flight.View == s.Revision.View && flight.Sent.After(s.Revision.At)
	}
	done := report.Findings.GetHighstate() && standing.Failure == "" && len(n.Work.SLS) == 0
	if n.Verdict.Behind() && standing.Flight == nil && sawRevision && done {
		n.JID, n.Due = report.JID, nil
		s.decide(n, ledger.Applied, "by a highstate outside the rollout")
	}
}
