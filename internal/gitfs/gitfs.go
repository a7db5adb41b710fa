// Package gitfs fetches the git remotes of the file server and of git pillar. It checks each commit
// out into a folder that never changes, and those folders are served like any other root.
package gitfs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// For this long after its start, a master holds a run back for a remote's first fetch.
	firstFetchPatience = 30 * time.Second
)

// Set is the remotes of the file server, or those of the pillar.
type Set struct {
	remotes []*remote
	began   time.Time

	mu        sync.Mutex
	listeners []func(Outcome)
}

// Outcome is what came of fetching one remote.
type Outcome struct {
	Remote  *config.GitRemote
	Changed bool
	// Err says what is served meanwhile, and holds no credentials.
	Err error
}

// New returns the remotes of gitfs_remotes, and those of ext_pillar. It touches neither disk nor network.
func New(c *config.Minion, log *slog.Logger) (states, pillar *Set, err error) {
	if states, err = newFiles(c, log); err == nil {
		pillar, err = newPillar(c, log)
	}
	return states, pillar, err
}

func newFiles(c *config.Minion, log *slog.Logger) (*Set, error) {
	remotes, err := c.GitfsRemotes()
	if err != nil {
		return nil, err
	}
	return newSet(c, log, "gitfs_remotes", "gitfs", remotes)
}

func newPillar(c *config.Minion, log *slog.Logger) (*Set, error) {
	var all []*config.GitRemote
	for _, item := range c.ExtPillar {
		if entry, ok := item.(*value.Map); ok && !slices.Contains(c.ExcludeExtPillar, "git") {
			remotes, err := c.GitPillarRemotes(entry.Get("git"))
			if err != nil {
				return nil, err
			}
			all = append(all, remotes...)
		}
	}
	return newSet(c, log, "ext_pillar", "git_pillar", all)
}

func newSet(c *config.Minion, log *slog.Logger, setting, folder string, remotes []*config.GitRemote) (*Set, error) {
	s := &Set{began: time.Now()}
	for _, settings := range remotes {
		if slices.ContainsFunc(s.remotes, func(r *remote) bool { return r.ID() == settings.ID() }) {
			continue
		}
		// The suffix keeps clear of what Salt has left in the same cache.
		r, err := newRemote(settings, filepath.Join(c.CacheDir, folder+".brine", settings.ID()), log)
		if err != nil {
			return nil, c.Errorf(setting, "%s: %w", settings, err)
		}
		s.remotes = append(s.remotes, r)
	}
	return s, nil
}

// Empty reports whether there are no remotes. A nil Set has none.
func (s *Set) Empty() bool { return s == nil || len(s.remotes) == 0 }

// Listen adds a function that is called after each fetch.
func (s *Set) Listen(listener func(Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, listener)
}

// Run fetches each remote now and at its interval, until ctx ends.
func (s *Set) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	for _, r := range s.remotes {
		loops.Go(func() {
			for ctx.Err() == nil {
				s.update(ctx, r)
				pause.For(ctx, r.Interval)
			}
		})
	}
	loops.Wait()
	return nil
}

// Update fetches the remotes that pick chooses, or all if it is nil.
func (s *Set) Update(ctx context.Context, pick func(*config.GitRemote) bool) []Outcome {
	if s.Empty() {
		return nil
	}
	picked := slices.DeleteFunc(slices.Clone(s.remotes), func(r *remote) bool { return pick != nil && !pick(r.GitRemote) })
	outcomes := make([]Outcome, len(picked))
	var fetches sync.WaitGroup
	for i, r := range picked {
		fetches.Go(func() { outcomes[i] = s.update(ctx, r) })
	}
	fetches.Wait()
	return outcomes
}

func (s *Set) update(ctx context.Context, r *remote) Outcome {
	outcome := r.update(ctx)
	s.mu.Lock()
	listeners := s.listeners
	s.mu.Unlock()
	for _, listener := range listeners {
		if ctx.Err() == nil {
			listener(outcome)
		}
	}
	return outcome
}

// Faults returns the outcome of each remote whose last fetch failed.
func (s *Set) Faults() (faults []Outcome) {
	if s.Empty() {
		return nil
	}
	for _, r := range s.remotes {
		if _, err := r.current(); err != nil {
			faults = append(faults, Outcome{Remote: r.GitRemote, Err: err})
		}
	}
	return faults
}

// ClearCache deletes the fetched history, so that the next fetch starts afresh. What is being served stays.
func (s *Set) ClearCache(ctx context.Context) (err error) {
	for _, r := range s.remotes {
		err = errors.Join(err, r.locked(ctx, func() error { return os.RemoveAll(r.history()) }))
	}
	return err
}

// View returns the commits that have been fetched. They are fixed when it is first used. It is for a Set that runs.
func (s *Set) View(ctx context.Context) *View {
	return s.view(ctx, func() {
		waiting, cancel := context.WithDeadline(ctx, s.began.Add(firstFetchPatience))
		defer cancel()
		for _, r := range s.remotes {
			if served, _ := r.current(); served == nil {
				select {
				case <-r.tried:
				case <-waiting.Done():
				}
			}
		}
	})
}

// Fresh is View for a Set that does not run. Its first use fetches every remote.
func (s *Set) Fresh(ctx context.Context) *View {
	return s.view(ctx, func() { s.Update(ctx, nil) })
}

func (s *Set) view(ctx context.Context, prepare func()) *View {
	if s.Empty() {
		return nil
	}
	return &View{ctx: ctx, pins: sync.OnceValue(func() (pins []pin) {
		prepare()
		for _, r := range s.remotes {
			served, err := r.current()
			if served != nil {
				err = nil
			} else if err == nil {
				err = fmt.Errorf("the git remote %s is still being fetched for the first time", r)
			}
			pins = append(pins, pin{r, served, err})
		}
		return pins
	})}
}

// Serve returns some roots together with a view, which may be nil.
func Serve(roots []config.Root, c *config.Minion, view *View) (*files.Local, error) {
	local, err := files.NewLocal(roots, c)
	if err == nil && view != nil {
		local.Git = view
	}
	return local, err
}
