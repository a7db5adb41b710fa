package autoapply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

// minionStatus is one minion's line in auto_apply.status.
type minionStatus struct {
	Verdict   ledger.Verdict `value:"verdict"`
	Connected bool           `value:"connected"`
	Running   bool           `value:"running,omitempty"`
	Reason    string         `value:"reason,omitempty"`
	Detail    string         `value:"detail,omitempty"`
	SLS       []string       `value:"sls,omitempty"`
	Held      []string       `value:"held,omitempty"`
	JID       string         `value:"jid,omitempty"`
	JobState  job.State      `value:"job_state,omitempty"`
	Wave      int            `value:"wave,omitempty"`
	Canary    bool           `value:"canary,omitempty"`
}

type causeStatus struct {
	Kind    ledger.CauseKind `value:"kind"`
	Subject string           `value:"subject,omitempty"`
	Node    string           `value:"node,omitempty"`
	At      string           `value:"at"`
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// showCauses leaves out the highstates that were merely checked along with a real change.
func showCauses(causes []ledger.Cause) (shown []causeStatus) {
	changed := slices.ContainsFunc(causes, func(cause ledger.Cause) bool { return cause.Kind != ledger.CauseHighstate })
	for _, cause := range causes {
		if cause.Kind != ledger.CauseHighstate || !changed {
			shown = append(shown, causeStatus{cause.Kind, cause.Subject, cause.Node, stamp(cause.At)})
		}
	}
	return shown
}

func statusOf(s *rollout.Step, phase rollout.Phase, minion string) minionStatus {
	n, standing := s.Nominations[minion], s.Standings[minion]
	status := minionStatus{
		Verdict: s.VerdictOf(minion), Connected: s.Connected(minion), Running: standing.Flight != nil,
		Reason: n.Reason, Detail: cmp.Or(standing.Failure, n.Detail), SLS: n.Due, Held: standing.Held, JID: string(n.JID), Wave: n.Wave, Canary: n.Canary,
	}
	if status.Verdict == ledger.Pending && !status.Running {
		switch {
		case !status.Connected:
			status.Detail = "it is offline, and catches up when it connects"
		case phase == rollout.Halted:
			status.Detail = "the rollout halted before it was reached"
		case phase == rollout.Paused || phase == rollout.Disabled:
			status.Detail = "auto-apply is " + string(phase)
		case status.Detail == "":
			status.Detail = "it waits for its wave"
		}
	}
	return status
}

type statusArgs struct {
	Rescan bool `arg:"rescan" doc:"Read the roots, so that a file that was just saved is listed as waiting."`
}

// waitingCauses lists the changes that no revision has taken yet. A caller reads the rollout afterwards, and so misses none.
func (c *Controller) waitingCauses(ctx context.Context, rescan bool) ([]ledger.Cause, error) {
	waiting, err := c.Ledger.WaitingCauses(0)
	if err != nil || !rescan {
		return waiting, err
	}
	newest, err := c.Ledger.Revisions(1)
	if err != nil || len(newest) == 0 {
		return waiting, err
	}
	saved, err := c.savedSince(ctx, newest[0].View)
	if err != nil {
		c.report("roots", err)
	}
	return abridge(append(waiting, saved...)), nil
}

// savedSince looks as the loop does, so that asking often stores no ignored file.
func (c *Controller) savedSince(ctx context.Context, view ledger.View) ([]ledger.Cause, error) {
	s := c.current()
	if triggered, err := c.triggered(ctx, s, view); err != nil || !triggered {
		return nil, err
	}
	now, err := c.glance(ctx, view)
	if err != nil {
		return nil, err
	}
	return c.fileCauses(s, view, now), nil
}

func (c *Controller) status(ctx context.Context, _ decl.Reader, a statusArgs) (status *value.Map, _ error) {
	c.catchUp(ctx)
	accepted, err1 := c.Ledger.Accepted()
	waiting, err2 := c.waitingCauses(ctx, a.Rescan)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	all := len(waiting)
	waiting = slices.DeleteFunc(waiting, func(cause ledger.Cause) bool { return cause.Kind == ledger.CauseHighstate })
	settling, jobs := len(c.withoutPutOff(slices.Clone(waiting))) > 0, c.newJobStates()
	err := c.step(ctx, func(s *rollout.Step) error {
		causes, err := c.Ledger.CausesOf(s.Revision.Seq)
		minions, counts, phase := value.NewMap(), value.NewMap(), s.Phase()
		for _, minion := range accepted {
			one := statusOf(s, phase, minion)
			one.JobState = jobs.of(s.Nominations[minion])
			minions.Set(minion, value.Of(one))
			countOne(counts, string(one.Verdict))
		}
		status = value.MapOf("state", phase, "revision", s.Revision.Seq, "causes", showCauses(causes), "wave", s.Progress.Wave,
			"counts", counts, "minions", minions, "waiting", showCauses(waiting), "checking", all-len(waiting),
			"overdue_highstates", s.Overdue(), "settling", settling && s.Policy.Enabled,
			"damped", c.damper.damped(s.Now), "errors", c.troubleList())
		return err
	})
	return status, cmp.Or(err, jobs.err)
}
