package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// bench is a running Scheduler, whose wall clock starts at midnight and can be set.
type bench struct {
	*Scheduler
	t             *testing.T
	began         time.Time
	offset, looks atomic.Int64
	running       atomic.Int64
	logged        strings.Builder

	notes  sync.Mutex
	starts []string
}

func (b *bench) Check(Job) error             { return nil }
func (b *bench) Running(string) (int, error) { return int(b.running.Load()), nil }

func (b *bench) Start(_ context.Context, j Job) error {
	b.notes.Lock()
	defer b.notes.Unlock()
	b.starts = append(b.starts, fmt.Sprint(j.Name, "@", time.Since(b.began)))
	return nil
}

func onBench(t *testing.T, jobs string, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, began: time.Now()}
		b.Scheduler = New(b, slog.New(slog.NewTextHandler(&b.logged, nil)))
		b.watchClock = func(context.Context, func()) error { return nil }
		b.now = func() time.Time {
			b.looks.Add(1)
			return time.Now().Add(time.Duration(b.offset.Load())).UTC()
		}
		b.set(jobs)
		go b.Run(t.Context())
		test(b)
	})
}

func (b *bench) set(jobs string) { b.Set(testenv.Must(yaml.Load(jobs))(b.t).(*value.Map), nil) }

func (b *bench) jump(by time.Duration) {
	b.offset.Add(int64(by))
	b.rouse()
}

// pass lets time go by, and returns the jobs that started.
func (b *bench) pass(d time.Duration) (starts []string) {
	time.Sleep(d)
	synctest.Wait()
	b.notes.Lock()
	defer b.notes.Unlock()
	starts, b.starts = b.starts, nil
	return starts
}

func (b *bench) want(d time.Duration, starts string) {
	b.t.Helper()
	if got := strings.Join(b.pass(d), " "); got != starts {
		b.t.Errorf("started %q, want %q", got, starts)
	}
}

func TestJobsStartOnTime(t *testing.T) {
	onBench(t, `{a: {function: f, minutes: 25}, b: {function: f, cron: '10 * * * *', run_on_start: True},
		c: {function: f, minutes: 20, after: '0:50'}, off: {function: f, seconds: 1, enabled: False}}`, func(b *bench) {
		b.want(time.Hour, "b@0s b@10m0s a@25m0s a@50m0s c@1h0m0s")
	})
}

func TestItSleepsUntilAJobIsDue(t *testing.T) {
	for _, jobs := range []string{"{}", "{a: {function: f, days: 2}}", "{enabled: False, a: {function: f, seconds: 1}}"} {
		onBench(t, jobs, func(b *bench) {
			b.want(0, "")
			before := b.looks.Load()
			if b.want(24*time.Hour, ""); b.looks.Load() != before {
				b.t.Errorf("%s: it woke", jobs)
			}
		})
	}
}

func TestABrokenJobIsLoggedOnceAndTheOthersKeepTheirTimes(t *testing.T) {
	const jobs = "{bad: {function: f, when: lunch}, good: {function: f, minutes: 10}}"
	onBench(t, jobs, func(b *bench) {
		b.want(9*time.Minute, "")
		b.set(jobs)
		b.want(time.Minute, "good@10m0s")
		if logged := b.logged.String(); strings.Count(logged, "\n") != 1 || !strings.Contains(logged, "job=bad") {
			b.t.Errorf("logged %q", logged)
		}
	})
}

func TestMaxRunning(t *testing.T) {
	onBench(t, "{one: {function: f, minutes: 1}, two: {function: f, minutes: 1, maxrunning: 2}}", func(b *bench) {
		b.running.Store(1)
		b.want(time.Minute, "two@1m0s")
		testenv.WantError(b.t, b.RunNow(b.t.Context(), "one"), "maxrunning")
		b.running.Store(0)
		b.want(time.Minute, "one@2m0s two@2m0s")
	})
}

func TestSplay(t *testing.T) {
	onBench(t, "{a: {function: f, cron: '0 * * * *', splay: {start: 10, end: 15}}}", func(b *bench) {
		b.want(time.Hour+9*time.Second, "")
		for range 20 {
			if starts := b.pass(6 * time.Second); len(starts) != 1 {
				b.t.Fatalf("started %q within the splay", starts)
			}
			b.want(time.Hour-6*time.Second, "")
		}
	})
}

func TestClockJumps(t *testing.T) {
	const jobs = "{every: {function: f, minutes: 40}, one: {function: f, when: 1am}}"
	onBench(t, jobs, func(b *bench) {
		b.jump(2 * time.Hour)
		b.want(time.Minute, "every@0s one@0s")
		b.jump(-90 * time.Minute) // 1am comes again
		b.want(time.Hour, "every@41m0s")
	})
	onBench(t, jobs, func(b *bench) {
		b.jump(30 * 24 * time.Hour)
		b.want(0, "every@0s")
		b.jump(-30 * 24 * time.Hour)
		b.want(time.Hour, "every@40m0s one@1h0m0s")
	})
}

func TestWatchClockEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	jumps := 0
	if err := watchClock(ctx, func() { jumps++ }); err != nil || jumps > 1 {
		t.Errorf("it saw %d jumps, and ended with %v", jumps, err)
	}
}
