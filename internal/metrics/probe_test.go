package metrics

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHungReadingIsNeitherAwaitedNorRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var readings atomic.Int32
		release := make(chan struct{})
		p := probe[int32]{patience: time.Second, read: func() int32 {
			defer func() { <-release }()
			return readings.Add(1)
		}}
		want := func(when string, answer, count int32) {
			t.Helper()
			if got := p.get(); got != answer || readings.Load() != count {
				t.Errorf("%s, the answer is %d after %d readings; want %d after %d", when, got, readings.Load(), answer, count)
			}
		}
		want("while it hangs", 0, 1)
		want("while it still hangs", 0, 1)
		close(release)
		want("once it has ended", 1, 1)
		time.Sleep(maxRest)
		want("after a rest", 2, 2)
	})
}
