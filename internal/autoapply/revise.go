package autoapply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
)

// snapshots is a view with its content.
type snapshots struct{ files, pillar *fileserver.Snapshot }

func (s snapshots) view() ledger.View {
	return ledger.View{Files: s.files.Digest, Pillar: s.pillar.Digest}
}

func (c *Controller) scan(ctx context.Context) (snapshots, error) {
	files, err1 := c.Files.Current(ctx)
	pillar, err2 := c.pillar.Current(ctx)
	return snapshots{files, pillar}, errors.Join(err1, err2)
}

// stored returns a copy of the state, for work that takes too long to hold the lock.
func (c *Controller) stored(ctx context.Context) (state ledger.Rollout, err error) {
	err = c.Inspect(ctx, func(s *rollout.Step) {
		state = *s.Rollout
		state.Standings, state.Nominations = maps.Clone(state.Standings), maps.Clone(state.Nominations)
	})
	return state, err
}

// revise makes a new revision once changes have come to rest. A fault stays in the status until the next try.
func (c *Controller) revise(ctx context.Context, s settings) {
	if err := c.noticeChanges(ctx); err != nil {
		c.report("roots", err)
	} else if bool(s.Enabled) && c.debounce.take(s) {
		c.report("roots", c.cut(ctx, s))
	}
}

// noticeChanges starts or prolongs the wait for rest.
func (c *Controller) noticeChanges(ctx context.Context) error {
	if err := c.ensureFirst(ctx); err != nil {
		return err
	}
	arrived, err := c.Ledger.WaitingCauses(c.lastCause)
	for _, cause := range arrived {
		if c.lastCause = cause.ID; cause.Kind.FromMinion() {
			c.debounce.arm()
		} else {
			c.debounce.prolong()
		}
	}
	if every(&c.rescanned, rescanInterval) { // for what no notification told of, and what was put off
		c.debounce.arm()
	}
	return err
}

// ensureFirst starts from the roots as they are, so that switching auto-apply on pushes nothing.
func (c *Controller) ensureFirst(ctx context.Context) error {
	var newest int64
	if err := c.Inspect(ctx, func(s *rollout.Step) { newest = s.Revision.Seq }); err != nil || newest > 0 {
		return err
	}
	now, err := c.scan(ctx) // it waits for large files, which would otherwise seem new later
	if err != nil {
		return err
	}
	if err := c.passCommits(ctx, now); err != nil {
		return err
	}
	c.report("roots", nil) // an earlier try's fault would make a watch stop before the next change is pushed
	return c.step(ctx, func(s *rollout.Step) error {
		s.Begin(ledger.Revision{Seq: 1, At: s.Now, View: now.view()}, []ledger.Cause{{Kind: ledger.CauseStart}}, nil)
		return nil
	})
}

func (c *Controller) cut(ctx context.Context, s settings) error {
	// The causes are read before the roots, so that the snapshot holds whatever they tell of.
	causes, err := c.Ledger.WaitingCauses(0)
	if err != nil {
		return err
	}
	began := time.Now()
	state, err := c.stored(ctx)
	if err != nil {
		return err
	}
	if causes = c.withoutPutOff(causes); len(causes) == 0 {
		if triggered, err := c.triggered(ctx, s, state.Revision.View); err != nil || !triggered {
			return err
		}
	}
	now, err := c.glance(ctx, state.Revision.View)
	if err != nil {
		return err
	}
	causes = c.withoutPutOff(append(causes, c.fileCauses(s, state.Revision.View, now)...))
	if len(causes) == 0 {
		return nil
	}
	n := c.newNominator(s, state, now, causes)
	fromMinions := !slices.ContainsFunc(causes, func(cause ledger.Cause) bool { return !cause.Kind.FromMinion() })
	if fromMinions {
		if concerned, err := n.concernsAnyone(ctx); err != nil || !concerned {
			return cmp.Or(err, c.step(ctx, func(step *rollout.Step) error {
				step.Update.Causes = causes
				n.store(step, false)
				return nil
			}))
		}
	}
	nominees, err := n.nominate(ctx)
	if err != nil {
		return err
	}
	err = c.step(ctx, func(step *rollout.Step) error {
		revision := ledger.Revision{Seq: step.Revision.Seq + 1, At: began, View: now.view(), Routed: n.routedOnly()}
		step.Begin(revision, abridge(causes), nominees)
		n.store(step, !revision.Routed)
		noteRevision(step, c.damp(step, causes))
		return nil
	})
	if err != nil {
		return err
	}
	return c.passCommits(ctx, now)
}

func (c *Controller) withoutPutOff(causes []ledger.Cause) []ledger.Cause {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(causes, func(cause ledger.Cause) bool { return c.damper.putsOff(cause, time.Now()) })
}

func (c *Controller) damp(s *rollout.Step, causes []ledger.Cause) []string {
	for _, standing := range s.Standings {
		if standing.Flight != nil {
			c.damper.ran(standing.Flight.Sent, s.Now)
		}
	}
	return c.damper.taken(causes, s.Now)
}
