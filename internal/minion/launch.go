package minion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// maxJobs bounds the jobs on one minion. The next is refused.
	maxJobs = 500
	// A job that ends within this time is reported once, with its result.
	progressDelay = 100 * time.Millisecond
)

var errCancelled = errors.New("the job was cancelled")

// launcher counts the daemon's jobs, and can end those that run inside it.
type launcher struct {
	active  atomic.Int64
	cancels sync.Map // of journal.Key to context.CancelCauseFunc
}

func (l *launcher) cancel(key journal.Key) {
	if cancel, ok := l.cancels.Load(key); ok {
		cancel.(context.CancelCauseFunc)(errCancelled)
	}
}

// needs is what a job's functions ask of the minion.
type needs struct {
	child    bool
	stateRun *decl.Function // the first that runs states, if any
	args     value.Args     // its arguments
}

func (a *agent) needsOf(spec *wire.Job) (n needs) {
	for _, c := range spec.GetCalls() {
		f, err := a.registry.Function(c.GetFunction())
		n.child = n.child || python.MaySupply(a.config, python.Modules, c.GetFunction(), err == nil)
		if err != nil {
			continue // the job reports it
		}
		n.child = n.child || f.RunsInChild()
		if f.Exclusive && n.stateRun == nil {
			n.stateRun = f
			n.args, _ = c.Args()
		}
	}
	return n
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// launch journals a job and starts it. If it returns an error, the job has not run and never will.
func (d *daemon) launch(ctx context.Context, n *node, record *journal.Record) error {
	if d.launcher.active.Load() >= maxJobs {
		return fmt.Errorf("the minion already has %d jobs", maxJobs)
	}
	needs := d.needsOf(record.GetJob())
	record.Master, record.Boot, record.StateRun = n.master(), bootID(), needs.stateRun != nil
	record.Started = !record.GetStateRun()
	if !needs.child {
		record.InDaemon, record.Pid = true, int64(os.Getpid())
	}
	run, err := d.book.Begin(record)
	if err != nil {
		return err
	}
	if needs.child {
		d.startChild(n, run, needs)
	} else {
		d.runHere(ctx, n, run, record.GetJob())
	}
	return nil
}

func (d *daemon) runHere(ctx context.Context, n *node, run *journal.Run, spec *wire.Job) {
	ctx, cancel := context.WithCancelCause(ctx)
	d.launcher.cancels.Store(run.Key, cancel)
	ended := d.track(run.Key)
	d.tasks.Go(func() {
		defer ended()
		defer run.Close()
		defer d.launcher.cancels.Delete(run.Key)
		defer cancel(nil)
		returned := n.execute(ctx, run.Key, spec, nil)
		switch {
		case returned.State == job.Succeeded || ctx.Err() == nil:
			d.finish(run, returned.result(d.config.Secrets))
		case errors.Is(context.Cause(ctx), errCancelled):
			d.finish(run, resultOfDeath(&journal.Record{Cancelled: true}))
		}
	})
}

// track counts a job, and has it reported once it proves slow and once it has ended.
func (d *daemon) track(key journal.Key) (ended func()) {
	d.launcher.active.Add(1)
	progress := time.AfterFunc(progressDelay, func() { d.changed(key) })
	return func() {
		progress.Stop()
		d.launcher.active.Add(-1)
		d.changed(key)
	}
}

// finish journals a result. On a full disk it tries a short one, so that the outcome is still known.
func (a *agent) finish(run *journal.Run, result *wire.Result) {
	err := run.Finish(result)
	if err != nil {
		a.log.Error("cannot journal a result", "jid", run.Key.JID, "error", err)
		_ = run.Finish(wire.Ended(job.Failed, "The job ended as %s, but the minion could not save its result: %v", result.GetState(), err))
	}
}

// resultOfDeath is the result of a job whose process ended without leaving one.
func resultOfDeath(record *journal.Record) *wire.Result {
	switch {
	case record.GetCancelled():
		return wire.Ended(job.Cancelled, "The job was cancelled by a signal.")
	case record.GetStarted():
		return wire.Ended(job.Interrupted, "The job was interrupted: its process on the minion ended before it did. It may have done part of its work, and is not run again.")
	}
	return wire.Ended(job.Cancelled, "The job did not start: the machine restarted, or the job's process was killed, while it was queued.")
}

// recover takes up what an earlier daemon left. Its jobs that still run are
// watched, and those that died while queued rejoin the queue in their order.
func (d *daemon) recover(ctx context.Context) {
	keys, err := d.book.Keys()
	if err != nil {
		d.log.Error("cannot list the journal", "error", err)
	}
	for _, key := range keys {
		record, held, err := d.book.Read(key)
		switch {
		case errors.Is(err, journal.ErrDamaged):
			aside, moveErr := d.book.SetAside(key)
			d.log.Error("setting aside a job that cannot be read", "file", aside, "error", errors.Join(err, moveErr))
		case err != nil || record.GetResult() != nil || ctx.Err() != nil:
		case held:
			d.watch(key)
		case !record.GetStarted() && !record.GetCancelled() && key.Ledger != "" && record.GetBoot() == bootID():
			if run, _, err := d.book.TakeOver(key); err == nil {
				d.startChild(d.nodeFor(record.GetMaster()), run, d.needsOf(record.GetJob()))
			}
		}
	}
}

// watch reports a job that is not this daemon's child when it ends.
func (d *daemon) watch(key journal.Key) {
	ended := d.track(key)
	// Not one of the daemon's tasks, because the job may outlive it.
	go func() {
		defer ended()
		d.book.Await(key)
	}()
}
