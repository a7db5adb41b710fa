package doctor

import (
	"strings"
	"testing"
	"time"
)

func TestThresholds(t *testing.T) {
	at := time.Now()
	clock := func(offset, delay time.Duration) func(*exam) {
		return func(e *exam) { e.clock("it", at, at.Add(offset), at.Add(delay)) }
	}
	for _, c := range []struct {
		check func(*exam)
		level Level
		text  string
	}{
		{clock(4*time.Second, 5*time.Second), OK, "within"},
		{clock(-2*time.Second, 0), Warning, "2s ahead of"},
		{clock(time.Minute, time.Second), Failure, "59s behind"},
		{func(e *exam) { e.space("/d", 2<<30, false) }, OK, "2048 MiB"},
		{func(e *exam) { e.space("/d", 500<<20, false) }, Warning, "500 MiB"},
		{func(e *exam) { e.space("/d", 1<<20, false) }, Failure, "1 MiB"},
		{func(e *exam) { e.space("/d", 2<<30, true) }, Failure, "inodes"},
		{func(e *exam) { e.installed("minion", "0.0.1") }, Warning, "0.0.1"},
	} {
		e := &exam{}
		c.check(e)
		if got := e.findings[0]; got.Level != c.level || !strings.Contains(got.Summary, c.text) || (got.Fix == "") != (got.Level == OK) {
			t.Errorf("got %+v, want %s with %q", got, c.level, c.text)
		}
	}
}
