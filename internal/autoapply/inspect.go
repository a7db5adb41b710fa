package autoapply

import (
	"context"

	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

// Inspect shows the rollout as it stands to look, which must be quick, and change and keep nothing.
func (c *Controller) Inspect(ctx context.Context, look func(*rollout.Step)) error {
	return c.step(ctx, func(s *rollout.Step) error {
		look(s)
		return nil
	})
}

// CausesOf lists a revision's causes as auto_apply.status does.
func (c *Controller) CausesOf(revision int64) (value.Value, error) {
	causes, err := c.Ledger.CausesOf(revision)
	return value.Of(showCauses(causes)), err
}
