package pause

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhateverComesFirstEndsAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		began, early := time.Now(), make(chan struct{})
		close(early)
		if !Until(ctx, early, time.Hour) || !For(ctx, time.Minute) || For(ctx, time.Minute) || time.Since(began) != 90*time.Second {
			t.Errorf("the pauses ended wrongly, after %v", time.Since(began))
		}
	})
}
