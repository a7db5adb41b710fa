package autoapply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

// whyDepth bounds the nominations that are searched for a state, and the revisions whose causes are listed.
const whyDepth = 100

type whyArgs struct {
	Minion string `arg:"minion,required" doc:"The minion's id."`
	State  string `arg:"state" doc:"A state's id, or an SLS. The answer is then about the last auto-apply that chose it."`
}

type stateReason struct {
	ID  string `value:"id"`
	SLS string `value:"sls"`
	Why string `value:"why"`
}

// whyAnswer is where a minion stands now, and the nomination that was asked about.
type whyAnswer struct {
	Minion    string         `value:"minion"`
	Verdict   ledger.Verdict `value:"verdict"`
	JobState  job.State      `value:"job_state,omitempty"`
	Running   bool           `value:"running,omitempty"`
	Connected bool           `value:"connected"`
	Revision  int64          `value:"revision"`
	Summary   string         `value:"summary"`
	// Nomination is a verdictRecord with its revision, causes and states, or nil.
	Nomination value.Value `value:"nomination"`
}

func (c *Controller) why(ctx context.Context, _ decl.Reader, a whyArgs) (answer whyAnswer, _ error) {
	c.catchUp(ctx)
	if err := c.checkAccepted(a.Minion); err != nil {
		return answer, err
	}
	jobs := c.newJobStates()
	err := c.Inspect(ctx, func(s *rollout.Step) {
		status := statusOf(s, s.Phase(), a.Minion)
		answer = whyAnswer{
			Minion: a.Minion, Verdict: status.Verdict, JobState: jobs.of(s.Nominations[a.Minion]), Running: status.Running,
			Connected: status.Connected, Revision: s.Revision.Seq, Summary: summarise(s, a.Minion, status),
		}
	})
	if err != nil {
		return answer, err
	}
	n, states, err := c.lastNomination(a)
	if err != nil || n == nil {
		return answer, err
	}
	causes, err := c.causesBehind(*n)
	shown := value.MapOf("revision", n.Revision, "causes", causes)
	shown.Update(value.Of(recordOf(*n, jobs)).(*value.Map))
	shown.Set("states", value.Of(states))
	answer.Nomination = shown
	return answer, cmp.Or(err, jobs.err)
}

func (c *Controller) checkAccepted(minion string) error {
	minions, err := c.Ledger.Accepted()
	if err == nil && !slices.Contains(minions, minion) {
		err = fmt.Errorf("no accepted minion is called '%s'%s", minion, diag.DidYouMean(minion, minions))
	}
	return err
}

// summarise says why a minion has its verdict.
func summarise(s *rollout.Step, minion string, status minionStatus) string {
	_, nominated := s.Nominations[minion]
	switch verdict := status.Verdict; {
	case verdict == ledger.Unmanaged:
		return "it has never run a highstate, so it is left alone"
	case verdict == ledger.Failed:
		return status.Detail
	case s.Revision.Seq == 0:
		return "the master has no auto_apply setting, so nothing is pushed"
	case verdict == ledger.Pending && !status.Running:
		return status.Detail
	case verdict == ledger.Pending && status.Connected:
		return "its job has been sent, and has not ended"
	case verdict == ledger.Pending:
		return "it went offline before its job ended"
	case verdict == ledger.Held:
		return "changes in " + strings.Join(status.Held, ", ") + " are held, and wait for a highstate"
	case verdict == ledger.Applied:
		return strings.TrimSpace(fmt.Sprintf("revision %d was applied %s", s.Revision.Seq, status.Detail))
	case nominated:
		return fmt.Sprintf("revision %d nominated it, but none of its states changed", s.Revision.Seq)
	case s.Revision.Seq == 1:
		return "no change has become a revision since auto-apply began"
	case s.Revision.Routed:
		return fmt.Sprintf("the map does not send revision %d to it", s.Revision.Seq)
	}
	return fmt.Sprintf("it read nothing that changed in revision %d", s.Revision.Seq)
}

// lastNomination returns the minion's newest, or the newest that chose the state, with each state's reason.
func (c *Controller) lastNomination(a whyArgs) (*ledger.Nomination, []stateReason, error) {
	nominations, err := c.Ledger.NominationsOf(a.Minion, whyDepth)
	if err != nil {
		return nil, nil, err
	}
	for _, n := range nominations {
		result, err := c.Ledger.Result(n.JID, n.Minion)
		if err != nil {
			return nil, nil, err
		}
		var states []stateReason
		for _, reason := range result.GetFindings().GetReasons() {
			if a.State == "" || a.State == reason.GetId() || a.State == reason.GetSls() {
				states = append(states, stateReason{reason.GetId(), reason.GetSls(), reason.GetWhy()})
			}
		}
		// Its SLS files are on record for longer than its job.
		if a.State == "" || len(states) > 0 || slices.Contains(n.Due, a.State) {
			return &n, states, nil
		}
	}
	return nil, nil, nil
}

// causesBehind also lists the causes of the revisions that a nomination was carried over from.
func (c *Controller) causesBehind(n ledger.Nomination) (shown []value.Value, _ error) {
	for revision := n.Since; revision <= n.Revision; revision = max(revision+1, n.Revision-whyDepth+2) {
		causes, err := c.Ledger.CausesOf(revision)
		if err != nil {
			return nil, err
		}
		causes = slices.DeleteFunc(causes, func(cause ledger.Cause) bool {
			return cause.Node != "" && cause.Node != n.Minion && cause.Kind != ledger.CauseMine
		})
		for _, cause := range showCauses(causes) {
			entry := value.MapOf("revision", revision)
			entry.Update(value.Of(cause).(*value.Map))
			shown = append(shown, entry)
		}
	}
	return shown, nil
}
