package autoapply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/decl"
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

func showCauses(causes []ledger.Cause) (shown []causeStatus) {
	for _, cause := range causes {
		shown = append(shown, causeStatus{cause.Kind, cause.Subject, cause.Node, stamp(cause.At)})
	}
	return shown
}

func statusOf(s *rollout.Step, minion string) minionStatus {
	n, standing := s.Nominations[minion], s.Standings[minion]
	status := minionStatus{
		Verdict: s.VerdictOf(minion), Connected: s.Connected(minion), Running: standing.Flight != nil,
		Reason: n.Reason, Detail: cmp.Or(standing.Failure, n.Detail), SLS: n.Due, Held: standing.Held, JID: string(n.JID), Wave: n.Wave, Canary: n.Canary,
	}
	if status.Verdict == ledger.Pending && !status.Running {
		switch {
		case !status.Connected:
			status.Detail = "it is offline, and catches up when it connects"
		case status.Detail == "":
			status.Detail = "it waits for its wave"
		}
	}
	return status
}

func (c *Controller) status(ctx context.Context, _ decl.Reader, _ decl.NoArgs) (status *value.Map, _ error) {
	accepted, err1 := c.Ledger.AllFacts(false, false)
	waiting, err2 := c.Ledger.WaitingCauses(0)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	all := len(waiting)
	waiting = slices.DeleteFunc(waiting, func(cause ledger.Cause) bool { return cause.Kind == ledger.CauseHighstate })
	err := c.step(ctx, func(s *rollout.Step) error {
		causes, err := c.Ledger.CausesOf(s.Revision.Seq)
		minions, counts := value.NewMap(), value.NewMap()
		for _, facts := range accepted {
			one := statusOf(s, facts.Minion)
			minions.Set(facts.Minion, value.Of(one))
			count, _ := counts.Get(string(one.Verdict)).(value.Int)
			counts.Set(string(one.Verdict), count+1)
		}
		status = value.MapOf("state", s.Phase(), "revision", s.Revision.Seq, "causes", showCauses(causes), "wave", s.Progress.Wave,
			"counts", counts, "minions", minions, "waiting", showCauses(waiting), "checking", all-len(waiting),
			"overdue_highstates", s.Overdue(),
			"damped", c.damper.damped(s.Now), "errors", c.troubleList())
		return err
	})
	return status, err
}
