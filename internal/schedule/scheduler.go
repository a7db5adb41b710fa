package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// A jump of the clock past this is a correction, as it is to cron. The calendar
// then starts afresh, instead of making up for a run or avoiding a second one.
const clockCorrection = 3 * time.Hour

// Runner is the daemon that runs a schedule's jobs.
type Runner interface {
	// Check refuses a job that could never run, such as one whose function does not exist.
	Check(Job) error
	// Running counts the runs of a job that have not ended, also those that an earlier daemon started.
	Running(name string) (int, error)
	// Start does not wait for the job to end.
	Start(context.Context, Job) error
}

// Scheduler starts jobs when they are due. It sleeps in between.
type Scheduler struct {
	runner     Runner
	log        *slog.Logger
	now        func() time.Time
	watchClock func(ctx context.Context, jumped func()) error
	wake       chan struct{}

	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	Job
	source value.Value // what the job was read from
	fault  error       // why it cannot run
	// planned is when due was worked out. A zero due is never.
	planned, due, lastRun time.Time
}

// New returns a Scheduler without jobs.
func New(runner Runner, log *slog.Logger) *Scheduler {
	// Without its monotonic reading, a time is compared by the wall clock.
	now := func() time.Time { return time.Now().Round(0) }
	return &Scheduler{runner: runner, log: log, now: now, watchClock: watchClock, wake: make(chan struct{}, 1)}
}

// Set replaces the schedule. A job that has not changed keeps its time, and one that is broken is logged once.
func (s *Scheduler) Set(jobs, whens *value.Map) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := make(map[string]*entry, jobs.Len())
	for name, options := range jobs.Fields() {
		if IsSetting(name) && name != "skip_function" {
			continue
		}
		options = withSettings(options, jobs)
		source, old := value.ListOf(options, usedWhens(options, whens)), s.entries[name]
		if old != nil && value.Equal(old.source, source) {
			entries[name] = old
			continue
		}
		e := s.load(name, options, whens)
		if e.source = source; old != nil && old.fault == nil {
			e.lastRun = old.lastRun
		} else if e.runOnStart {
			e.due = e.planned.Add(e.splay())
		}
		entries[name] = e
	}
	s.entries = entries
	s.rouse()
}

// withSettings returns a job's options with those that the schedule sets for all.
func withSettings(options value.Value, jobs *value.Map) value.Value {
	own, ok := options.(*value.Map)
	if !ok {
		return options
	}
	own = own.Clone()
	for _, key := range []string{"splay", "skip_during_range"} {
		if jobs.Has(key) && !own.Has(key) {
			own.Set(key, jobs.Get(key))
		}
	}
	if enabled, ok := jobs.Lookup("enabled"); ok && !value.Truthy(enabled) {
		own.Set("enabled", value.Bool(false))
	}
	return own
}

func usedWhens(options value.Value, whens *value.Map) value.Value {
	named, _ := options.(*value.Map)
	used := value.ListOf()
	for _, when := range value.Listed(named.Get("when")) {
		used.Append(whens.Get(value.Str(when)))
	}
	return used
}

func (s *Scheduler) load(name string, options value.Value, whens *value.Map) *entry {
	job, err := Parse(name, options, whens)
	if IsSetting(name) {
		err = errors.New("Brine does not support this setting")
	} else if err == nil {
		err = s.runner.Check(job)
	}
	if err != nil {
		s.log.Error("a scheduled job cannot run", "job", name, "error", err)
		return &entry{fault: err}
	}
	for _, ignored := range job.Ignored {
		s.log.Warn("ignoring an option of a scheduled job", "job", name, "reason", ignored)
	}
	e := &entry{Job: job}
	e.plan(s.now())
	return e
}

func (e *entry) plan(now time.Time) {
	if e.planned, e.due = now, e.Next(now); !e.due.IsZero() {
		e.due = e.due.Add(e.splay())
	}
}

func (s *Scheduler) rouse() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run starts jobs until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watch := sync.OnceFunc(func() {
		watcher.Go(func() {
			if err := s.watchClock(ctx, s.rouse); err != nil {
				s.log.Warn("the scheduler will not notice when the clock is set", "error", err)
			}
		})
	})
	for ctx.Err() == nil {
		var alarm <-chan time.Time
		if next := s.startDue(ctx); !next.IsZero() {
			watch()
			alarm = time.After(next.Sub(s.now()))
		}
		select {
		case <-alarm:
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

// startDue returns when the next job is due, or zero if none ever is.
func (s *Scheduler) startDue(ctx context.Context) (next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[name]
		if !e.enabled {
			continue
		}
		if s.takeDue(e, now) {
			if err := s.start(ctx, e); errors.Is(err, errStillRunning) {
				s.log.Info("skipping a scheduled job", "job", name, "reason", err)
			} else if err != nil {
				s.log.Error("cannot start a scheduled job", "job", name, "error", err)
			}
		}
		next = earlier(next, e.due)
	}
	return next
}

// takeDue reports whether a job is to run now, and plans its next run. Runs that were missed become one.
func (s *Scheduler) takeDue(e *entry, now time.Time) bool {
	if back := e.planned.Sub(now); back > clockCorrection || back > 0 && !e.byCalendar() {
		e.plan(now)
	}
	due := e.due
	if due.IsZero() || due.After(now) {
		return false
	}
	e.plan(now)
	if e.byCalendar() && now.Sub(due) > clockCorrection {
		s.log.Warn("skipping a scheduled job whose time is long past", "job", e.Name, "due", due)
		return false
	}
	return e.Allows(now)
}

var errStillRunning = errors.New("it has as many runs going as maxrunning allows")

func (s *Scheduler) start(ctx context.Context, e *entry) error {
	running, err := s.runner.Running(e.Name)
	if err != nil {
		return err
	}
	if running >= e.maxRunning {
		return errStillRunning
	}
	e.lastRun = s.now()
	return s.runner.Start(ctx, e.Job)
}

func (s *Scheduler) find(name string) (*entry, error) {
	e := s.entries[name]
	if e == nil {
		return nil, fmt.Errorf("Job %s does not exist.", name)
	}
	return e, e.fault
}

// RunNow starts a job out of turn, even if it is disabled. maxrunning still holds.
func (s *Scheduler) RunNow(ctx context.Context, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, err := s.find(name)
	if err != nil {
		return err
	}
	return s.start(ctx, e)
}

// Times returns when a job last started and when it is next due. Either is zero for never.
func (s *Scheduler) Times(name string) (last, next time.Time, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, err := s.find(name)
	if err != nil {
		return last, next, err
	}
	if e.enabled {
		next = e.due
	}
	return e.lastRun, next, nil
}
