// Package feed copies a master's ledger to its returners. Each follows the event log with a cursor of its own.
package feed

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
)

// Services are the parts of a master that feeds use.
type Services struct {
	Config *config.Master
	Ledger *ledger.Ledger
	Log    *slog.Logger
	// Env returns a new Env on the master's own machine, with Python.
	Env func() (_ *decl.Env, release func(), _ error)
}

// Feeds are all of a master's.
type Feeds struct {
	Services
	all []*feed
}

// subject is what a feed copies.
type subject string

const (
	jobs      subject = "jobs"
	events    subject = "events"
	scheduled subject = "schedule" // the results of the master's scheduled runners that name the returner
)

// New gives each new returner its cursor, so it must come before the master takes jobs.
func New(ctx context.Context, s Services) (*Feeds, error) {
	f, c := &Feeds{Services: s}, s.Config
	var ofSchedule []string
	for _, entry := range c.Schedule.All() {
		if options, _ := entry.(*value.Map); value.Truthy(options.Get("returner")) {
			ofSchedule = append(ofSchedule, value.CommaList(options.Get("returner"))...)
		}
	}
	for _, setting := range []struct {
		key     string
		subject subject
		names   []string
	}{
		{"master_job_cache", jobs, []string{c.MasterJobCache}}, {"ext_job_cache", jobs, []string{c.ExtJobCache}},
		{"event_return", events, c.EventReturn}, {"schedule", scheduled, ofSchedule}, {"schedule_returner", scheduled, c.ScheduleReturner},
	} {
		for _, name := range value.CommaList(value.Strings(setting.names)) {
			if err := returner.CheckName(name); err != nil {
				return nil, c.Errorf(setting.key, "%w", err)
			}
			if one := (&feed{Services: s, subject: setting.subject, name: name}); name != returner.Ledger && !slices.Contains(f.ids(), one.id()) {
				f.all = append(f.all, one)
			}
		}
	}
	return f, s.Ledger.AddCopyCursors(ctx, f.ids())
}

func (f *Feeds) ids() (ids []string) {
	for _, one := range f.all {
		ids = append(ids, one.id())
	}
	return ids
}

// Run copies until ctx ends. Only one of a ledger's masters may run it at a time.
func (f *Feeds) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, one := range f.all {
		running.Go(func() { one.run(ctx) })
	}
	insist(ctx, f.Log, func() error { return f.Ledger.DropCopyCursors(ctx, f.ids()) })
	running.Wait()
	return nil
}

// insist repeats a use of the ledger until it succeeds or ctx ends.
func insist(ctx context.Context, log *slog.Logger, try func() error) {
	for failures := 0; ; failures++ {
		err := try()
		if err == nil || ctx.Err() != nil {
			return
		} else if failures == 0 {
			log.Error("cannot reach the returners' cursors; trying again", "error", err)
		}
		pause.For(ctx, returner.Backoff(failures))
	}
}

// Module holds the runner that reports on the feeds.
func (f *Feeds) Module() decl.Module {
	return decl.Module{Name: "returners", Defs: []decl.Def{&decl.Query[struct{}, decl.Result]{
		Name: "returners.status", Run: f.status,
		Doc: "Show how far behind the ledger each of the master's returners is, and why one fails. It fails if one does.",
	}}}
}

func (f *Feeds) status(context.Context, decl.Reader, struct{}) (result decl.Result, _ error) {
	last, err := f.Ledger.LastEvent()
	if err != nil {
		return result, err
	}
	all := value.NewMap()
	for _, one := range f.all {
		c, err := f.Ledger.CopyOf(one.id())
		if err != nil {
			return result, err
		}
		shown := value.MapOf("state", "ok", "behind", max(0, last-c.Position), "refused", c.Refused, "expired", c.Expired)
		if c.Failure != "" {
			result.Retcode = job.RetcodeError
			shown.Update(value.MapOf("state", "failing", "error", c.Failure, "since", c.Since.UTC().Format(time.RFC3339)))
		}
		all.Set(one.id(), shown)
	}
	result.Value = all
	return result, nil
}
