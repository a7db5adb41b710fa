// Package autoapply pushes each saved change to the minions that it affects. It is a
// reconciler: it works from the ledger until every minion has the newest revision, and events only wake it.
package autoapply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// The ledger may commit thousands of times a second. The loop looks at most this often.
	minPause = 25 * time.Millisecond
	maxPause = time.Second

	reloadInterval = time.Second
	rescanInterval = 30 * time.Second
	tidyInterval   = time.Hour
	keepRevisions  = 30 * 24 * time.Hour
)

var errNotLeading = errors.New("only the leading master can change a rollout; run this as a job of its own")

// Controller is a master's auto-apply.
type Controller struct {
	*runner.Services
	// OnApplied, if set before Run, hears how long each change took to be applied on each minion.
	OnApplied func(time.Duration)

	pillar   *fileserver.Server
	debounce debounce
	wake     chan struct{}

	// Only the loop uses these.
	lastCause                   int64
	reloaded, rescanned, tidied time.Time
	watcher                     *watcher
	pollers                     pollers

	mu       sync.Mutex
	settings settings
	state    *ledger.Rollout // a cache of the ledger's; nil after a write that failed
	owned    bool            // state was loaded by the leader, its only writer
	loaded   time.Time
	troubles map[string]string
	damper   damper
}

// New checks the settings. The pillar server takes the snapshots of the pillar roots.
func New(s *runner.Services, pillar *fileserver.Server) (*Controller, error) {
	c := &Controller{Services: s, pillar: pillar, wake: make(chan struct{}, 1), troubles: map[string]string{}, reloaded: time.Now()}
	var err error
	if c.settings, err = parseSettings(s.Config); err == nil {
		c.report("map", c.settings.faults)
	}
	c.wakeOnCommits()
	return c, err
}

// Configured reports whether the master has an auto_apply block.
func (c *Controller) Configured() bool { return c.current().present }

// LastGood returns what a minion was up to date with, if a rollout has yet to reach it.
func (c *Controller) LastGood(ctx context.Context, minion string) (good ledger.View, waits bool, err error) {
	if c.Configured() {
		err = c.Inspect(ctx, func(s *rollout.Step) { good, waits = s.LastGood(minion) })
	}
	return good, waits, err
}

func (c *Controller) current() settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings
}

// Run is the loop. It returns when ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer func() { c.watcher.close() }()
	defer c.pollers.stop()
	c.wakeWhenHashed()
	for ctx.Err() == nil {
		changed := c.Ledger.Changed()
		if err := c.pass(ctx); ctx.Err() == nil {
			c.report("rollout", err)
		}
		pause := time.NewTimer(c.idleFor())
		select {
		case <-changed:
		case <-c.wake:
		case <-pause.C:
		case <-ctx.Done():
		}
		time.Sleep(minPause)
	}
	return nil
}

func (c *Controller) idleFor() time.Duration {
	s := c.current()
	if due, armed := c.debounce.deadline(s); armed && bool(s.Enabled) {
		return min(maxPause, time.Until(due))
	}
	return maxPause
}

func (c *Controller) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// every reports whether an interval has passed since last, and then moves last on.
func every(last *time.Time, interval time.Duration) bool {
	if time.Since(*last) < interval {
		return false
	}
	*last = time.Now()
	return true
}

func (c *Controller) pass(ctx context.Context) error {
	if every(&c.reloaded, reloadInterval) {
		c.reload()
	}
	if !c.Ledger.Leading() {
		return nil
	}
	if err := c.learn(ctx); err != nil {
		return err
	}
	if every(&c.tidied, tidyInterval) {
		if err := c.step(ctx, func(s *rollout.Step) error { return c.Ledger.Tidy(ctx, s.Rollout, s.Now.Add(-keepRevisions)) }); err != nil {
			return err
		}
	}
	s := c.current()
	c.followSources(ctx, s)
	if c.follow(s); !s.present {
		return c.dropCauses(ctx)
	}
	// Roots that cannot be read must not hold up the rollout that is under way.
	c.revise(ctx, s)
	return c.step(ctx, func(step *rollout.Step) error { return c.dispatch(ctx, step, s) })
}

// reload keeps the settings in force if the new ones are wrong, but still obeys the kill switch.
func (c *Controller) reload() {
	saved, err := config.LoadMaster(c.Config.Source())
	var fresh settings
	if err == nil {
		fresh, err = parseSettings(saved)
	}
	c.report("settings", err)
	c.mu.Lock()
	before := c.settings
	if err == nil {
		c.settings = fresh
	} else if saved != nil && saved.Opts.Map("auto_apply").Get("enabled") != value.Bool(true) {
		c.settings.Enabled = false
	}
	now := c.settings
	c.mu.Unlock()
	if c.report("map", now.faults); now.Enabled != before.Enabled {
		c.Log.Warn("auto-apply was switched", "enabled", bool(now.Enabled))
		c.debounce.arm()
	}
}

// report shows a fault in the status until it is mended, and logs it once.
func (c *Controller) report(part string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		delete(c.troubles, part)
	} else if text := err.Error(); c.troubles[part] != text && !errors.Is(err, context.Canceled) {
		c.troubles[part] = text
		c.Log.Error("auto-apply: "+text, "part", part)
	}
}

// step makes one decision on the stored state, commits it, and then acts on it.
func (c *Controller) step(ctx context.Context, decide func(*rollout.Step) error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Another master only reads, and what it has read soon goes stale.
	leading := c.Ledger.Leading()
	if c.state == nil || !c.owned && (leading || time.Since(c.loaded) > minPause) {
		state, err := c.Ledger.Rollout()
		if err != nil {
			return err
		}
		c.state, c.owned, c.loaded = state, leading, time.Now()
	}
	s := &rollout.Step{Rollout: c.state, Policy: c.settings.policy(), Now: time.Now(), Connected: c.Dispatcher.Connected}
	var offers []ledger.Offer
	if err = decide(s); err == nil {
		noteVerdicts(s)
		if u := &s.Update; u.LastReport != 0 || u.Revision != nil || u.Progress != nil || len(u.Causes)+len(u.Orders)+len(u.Standings)+len(u.Nominations) > 0 {
			if err = errNotLeading; leading {
				offers, err = c.Ledger.Commit(ctx, u)
			}
		}
	}
	if err != nil {
		c.state = nil
		return err
	}
	c.Dispatcher.Send(offers)
	c.logNotices(s.Update.Notices)
	c.timeApplied(s)
	return nil
}

func (c *Controller) dropCauses(ctx context.Context) error {
	waiting, err := c.Ledger.WaitingCauses(0)
	// The others wait for the block to come back: its file may only be half written.
	if waiting = slices.DeleteFunc(waiting, func(cause ledger.Cause) bool { return !cause.Kind.FromMinion() }); err != nil || len(waiting) == 0 {
		return err
	}
	_, err = c.Ledger.Commit(ctx, &ledger.Update{Causes: waiting})
	return err
}

// troubleList is for a caller that holds the lock.
func (c *Controller) troubleList() *value.Map {
	listed := value.NewMap()
	for _, part := range slices.Sorted(maps.Keys(c.troubles)) {
		listed.Set(part, value.String(c.troubles[part]))
	}
	for _, fault := range c.gitFaults() {
		listed.Set("git "+fault.Remote.String(), value.String(fault.Err.Error()))
	}
	return listed
}
