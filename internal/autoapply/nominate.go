package autoapply

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/wire"
)

// nominator finds the minions that some changes may concern. When in doubt it nominates: the minion's own diff decides.
type nominator struct {
	*Controller
	settings settings
	state    ledger.Rollout
	now      snapshots

	routed, unrouted []ledger.Cause
	// What the unrouted causes say:
	everyone   bool            // the roots changed, so what cannot be seen may have too
	allPillars bool            // every pillar is to be compiled again
	called     map[string]bool // this minion's is, for an audit row or a call
	newGrains  map[string]bool
	ranAlone   map[string]bool // this minion ran a highstate outside a rollout
	mine       map[string]bool

	fileChanges, pillarChanges *changes

	mu     sync.Mutex
	learnt map[string]pillarReads
}

// pillarReads is what compiling a minion's pillar read.
type pillarReads struct {
	set    ledger.ReadSet
	opaque bool
}

func (c *Controller) newNominator(s settings, state ledger.Rollout, now snapshots, causes []ledger.Cause) *nominator {
	n := &nominator{
		Controller: c, settings: s, state: state, now: now, learnt: map[string]pillarReads{},
		called: map[string]bool{}, newGrains: map[string]bool{}, ranAlone: map[string]bool{}, mine: map[string]bool{},
		fileChanges: &changes{ledger: c.Ledger, server: c.Files, now: now.files}, pillarChanges: &changes{ledger: c.Ledger, server: c.pillar, now: now.pillar},
	}
	for _, cause := range causes {
		if len(s.routes[cause.App]) > 0 && cause.App != "" {
			n.routed = append(n.routed, cause)
			continue
		}
		switch n.unrouted = append(n.unrouted, cause); {
		case cause.Kind == ledger.CauseFile || cause.Kind == ledger.CauseCommit:
			n.everyone = true
		case cause.Kind == ledger.CauseMine:
			n.mine[cause.Subject] = true
		case cause.Kind == ledger.CauseGrains:
			n.newGrains[cause.Node] = true
		case cause.Kind == ledger.CauseHighstate:
			n.ranAlone[cause.Node] = true
		case cause.Node != "":
			n.called[cause.Node] = true
		default:
			n.everyone, n.allPillars = true, true
		}
	}
	return n
}

// routedOnly says that the map answers for all that the operator did, so that nobody's reads are looked at.
func (n *nominator) routedOnly() bool {
	return len(n.routed) > 0 && !slices.ContainsFunc(n.unrouted, func(c ledger.Cause) bool { return c.Kind != ledger.CauseHighstate })
}

// concernsAnyone reports whether causes that came from minions make a difference to some minion.
func (n *nominator) concernsAnyone(ctx context.Context) (bool, error) {
	reasons, err := n.each(ctx, func(minion string, s ledger.Standing) string {
		switch {
		case n.state.Nominations[minion].Verdict == ledger.Pending && s.Flight == nil:
			return "" // it gets the newest revision anyway
		case n.newGrains[minion]:
			return cmp.Or(n.mineReason(s), n.valueReason(ctx, minion, s))
		case n.ranAlone[minion] && n.sawAnUndoneEdit(ctx, minion, s):
			return "it ran on an edit that was then undone"
		}
		return n.mineReason(s)
	})
	return len(reasons) > 0, err
}

// sawAnUndoneEdit finds a highstate that fell between an edit and its undoing, of which no revision
// knows. A difference that is ignored or cannot be seen does not count, because it never triggers.
func (n *nominator) sawAnUndoneEdit(ctx context.Context, minion string, s ledger.Standing) bool {
	seen := n.seenBy(s).Files
	if read, _ := n.fileChanges.among(seen, s.Reads); read != "" && len(n.causesIn(n.settings, n.Files, seen, n.now.files)) > 0 {
		return true
	}
	if n.now.pillar.Digest != n.state.Revision.Pillar {
		return false
	}
	if n.valueReason(ctx, minion, s) == "" {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	learnt, compiled := n.learnt[minion]
	delete(n.learnt, minion) // so that the next revision compares its pillar again
	return compiled && !learnt.opaque
}

// nominate returns the minions of a new revision.
func (n *nominator) nominate(ctx context.Context) (map[string]rollout.Nominee, error) {
	nominees := n.route()
	if n.routedOnly() {
		return nominees, nil
	}
	reasons, err := n.each(ctx, func(minion string, s ledger.Standing) string {
		return cmp.Or(n.readReason(ctx, minion, s), n.otherReason(minion, s))
	})
	for minion, reason := range reasons {
		routed := nominees[minion]
		nominees[minion] = rollout.Nominee{Reason: cmp.Or(routed.Reason, reason), Work: rollout.Merge(routed.Work, ledger.Work{Diff: true})}
	}
	return nominees, err
}

// each asks for every managed minion's reason, and returns those that are not empty.
func (n *nominator) each(ctx context.Context, reasonOf func(string, ledger.Standing) string) (map[string]string, error) {
	reasons, minions := map[string]string{}, make(chan string, len(n.state.Standings))
	for minion, standing := range n.state.Standings {
		if standing.Reads != "" {
			minions <- minion
		}
	}
	close(minions)
	// A goroutine for each minion would spend a third of its time growing its stack.
	var workers sync.WaitGroup
	for range 2 * runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for minion := range minions {
				if ctx.Err() != nil {
					return
				}
				if reason := reasonOf(minion, n.state.Standings[minion]); reason != "" {
					n.mu.Lock()
					reasons[minion] = reason
					n.mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return reasons, ctx.Err()
}

func (n *nominator) otherReason(minion string, s ledger.Standing) string {
	switch {
	case s.Failure != "":
		return "its last run failed"
	case s.Strayed:
		return "a run outside auto-apply has moved its baseline"
	case s.Flight != nil:
		return "it was in the middle of a run"
	case s.Opaque != "" && (n.everyone || n.called[minion]):
		return "it calls " + s.Opaque + ", whose inputs cannot be seen"
	}
	return ""
}

func (n *nominator) mineReason(s ledger.Standing) string {
	if i := slices.IndexFunc(s.Mine, func(name string) bool { return n.mine[name] }); i >= 0 {
		return "it read " + readset.Describe(decl.NewRead(decl.ReadMine, s.Mine[i]))
	}
	return ""
}

func (n *nominator) seenBy(s ledger.Standing) ledger.View { return *cmp.Or(s.View, &n.state.Base) }

// readReason names a read of the minion's that now gives another answer.
func (n *nominator) readReason(ctx context.Context, minion string, s ledger.Standing) string {
	seen := n.seenBy(s)
	if read, err := n.fileChanges.among(seen.Files, s.Reads); err != nil {
		return "what it last saw is unknown: " + oneLine(err.Error())
	} else if read != "" {
		return "it read " + read
	}
	if reason := n.mineReason(s); reason != "" || !n.mustCompile(minion, s, seen) {
		return reason
	}
	return n.valueReason(ctx, minion, s)
}

func (n *nominator) valueReason(ctx context.Context, minion string, s ledger.Standing) string {
	reason, err := n.compareValues(ctx, minion, s)
	if err != nil {
		return "its pillar could not be compared: " + oneLine(err.Error())
	}
	return reason
}

func (n *nominator) mustCompile(minion string, s ledger.Standing, seen ledger.View) bool {
	if n.allPillars || n.called[minion] || n.newGrains[minion] || n.everyone && s.PillarOpaque {
		return true
	}
	read, err := n.pillarChanges.among(seen.Pillar, s.PillarReads)
	return read != "" || err != nil
}

// compareValues compiles the minion's pillar, and compares each grain and pillar key that its states read.
func (n *nominator) compareValues(ctx context.Context, minion string, s ledger.Standing) (string, error) {
	reads, digests, err := n.Ledger.ValuesRead(s.Reads, minion)
	if err != nil {
		return "", err
	}
	grains, err := n.Roster.Grains(minion)
	if err != nil || grains == nil {
		return "its grains are unknown", err
	}
	log := &decl.ReadSet{}
	request := decl.PillarRequest{SaltEnv: reads.GetSaltenv(), PillarEnv: reads.GetPillarenv()}
	compiled, _, err := n.Roster.CompilePillarFrom(ctx, n.now.pillar.Files(), log, minion, grains, request)
	if err != nil {
		return "", err
	}
	if faults := pillar.Errors(compiled); len(faults) > 0 {
		return "its pillar does not render: " + oneLine(faults[0]), nil
	}
	summary := readset.Summarise(log.All())
	learnt := pillarReads{ledger.NewReadSet(&wire.Reads{Files: summary.GetFiles()}), summary.GetOpaque() != "" || len(summary.GetMine()) > 0}
	n.mu.Lock()
	n.learnt[minion] = learnt
	n.mu.Unlock()
	if read, changed := (readset.Data{Grains: grains, Pillar: compiled}).Changed(reads.GetValues(), digests); changed {
		return "it read " + readset.Describe(read), nil
	}
	return "", nil
}

// store keeps what was learnt of the minions that were not nominated. After a new
// revision they follow its view; otherwise each keeps the one that it was checked against.
func (n *nominator) store(step *rollout.Step, revised bool) {
	stored := map[string]bool{}
	for minion, before := range step.Standings {
		after := before
		if step.Nominations[minion].Verdict.Behind() {
			continue
		}
		if learnt, ok := n.learnt[minion]; ok {
			after.PillarReads, after.PillarOpaque = learnt.set.Digest, learnt.opaque
			after.View = &ledger.View{Files: n.seenBy(before).Files, Pillar: n.now.pillar.Digest}
			if !stored[learnt.set.Digest] {
				stored[learnt.set.Digest], step.Update.ReadSets = true, append(step.Update.ReadSets, learnt.set)
			}
		}
		if revised {
			after.View = nil
		}
		if after.View != before.View || after.PillarReads != before.PillarReads || after.PillarOpaque != before.PillarOpaque {
			step.SetStanding(minion, after)
		}
	}
}
