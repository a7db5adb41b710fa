// Package pause sleeps without outlasting a context.
package pause

import (
	"context"
	"math/rand/v2"
	"time"
)

// For reports whether the time passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool { return Until(ctx, nil, d) }

// About is For with a time between half of d and all of it, so that minions spread out.
func About(ctx context.Context, d time.Duration) bool { return For(ctx, d/2+rand.N(d/2)) }

// Until is For, but also returns true as soon as early can be read from.
func Until(ctx context.Context, early <-chan struct{}, limit time.Duration) bool {
	select {
	case <-time.After(limit):
	case <-early:
	case <-ctx.Done():
		return false
	}
	return true
}
