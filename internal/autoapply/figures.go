package autoapply

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
)

// Figures is the rollout in numbers.
type Figures struct {
	Phase    rollout.Phase
	Revision int64
	Wave     int
	// Faults counts the errors in the status.
	Faults   int
	Verdicts map[ledger.Verdict]int64
}

// Figures counts a fleet of the given size, in which the minions that have no standing are unmanaged.
func (c *Controller) Figures(ctx context.Context, minions int64) (f Figures, _ error) {
	err := c.Inspect(ctx, func(s *rollout.Step) {
		f = Figures{
			Phase: s.Phase(), Revision: s.Revision.Seq, Wave: s.Progress.Wave, Faults: c.troubleList().Len(),
			Verdicts: map[ledger.Verdict]int64{ledger.Unmanaged: max(0, minions-int64(len(s.Standings)))},
		}
		for minion := range s.Standings {
			f.Verdicts[s.VerdictOf(minion)]++
		}
	})
	return f, err
}

// timeApplied is for a step that has committed.
func (c *Controller) timeApplied(s *rollout.Step) {
	changed := map[int64]time.Time{}
	for _, n := range s.Decided {
		if n.Verdict != ledger.Applied || c.OnApplied == nil {
			continue
		}
		if _, known := changed[n.Since]; !known {
			changed[n.Since], _ = c.Ledger.ChangedAt(n.Since) // a lost sample is no fault of the rollout's
		}
		if at := changed[n.Since]; !at.IsZero() {
			c.OnApplied(max(0, s.Now.Sub(at)))
		}
	}
}
