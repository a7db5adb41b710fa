package access

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestFailedLoginsAreLimitedWithoutLockingTheUserOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f failures
		guesses := 0
		for ; !f.tooMany("olga", "here"); guesses++ {
			f.add("Olga", "here")
		}
		if guesses != 10 || f.tooMany("olga", "elsewhere") || f.tooMany("ivan", "here") {
			t.Errorf("%d guesses were allowed, or others are locked out too", guesses)
		}
		if time.Sleep(10 * time.Second); f.tooMany("olga", "here") {
			t.Error("no guess was forgiven")
		}
	})
}
