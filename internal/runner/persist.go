package runner

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/sqldb"
)

const retryDelay = time.Second

// Persist tries a write until it succeeds or ctx ends, so that a full disk delays work and loses none.
func (s *Services) Persist(ctx context.Context, what string, write func() error) error {
	for ctx.Err() == nil {
		err := write()
		if err == nil {
			return nil
		}
		s.Pause(ctx, what, err)
	}
	return ctx.Err()
}

// Pause logs a fault that will be tried again, and waits a moment.
func (s *Services) Pause(ctx context.Context, what string, err error) {
	if ctx.Err() == nil && !errors.Is(err, sqldb.ErrUnavailable) { // the lease's renewal logs an outage, once
		s.Log.Error(what+", and will try again", "error", err)
	}
	pause.For(ctx, retryDelay)
}
