package runner

import (
	"context"
	"sync"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// maxRunning bounds the jobs that run on the master at once. Others wait in the ledger.
const maxRunning = 1000

// Run starts this master's pending jobs until ctx ends. It also takes up those that another master left running.
func (r *Runners) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	active, ended := map[job.ID]bool{}, make(chan job.ID)
	for ctx.Err() == nil {
		changed := r.Ledger.Changed()
		runs, err := r.Ledger.OwnRuns()
		for _, run := range runs {
			resumed := run.State == job.Running
			if active[run.JID] || !resumed && len(active) >= maxRunning {
				continue
			}
			if !resumed {
				if err = r.Ledger.StartRun(ctx, run.JID); err != nil {
					break
				}
			}
			active[run.JID] = true
			running.Go(func() {
				r.perform(ctx, run.JID, resumed)
				select {
				case ended <- run.JID:
				case <-ctx.Done():
				}
			})
		}
		if err != nil {
			r.Pause(ctx, "cannot start the master's jobs", err)
			continue
		}
		select {
		case jid := <-ended:
			delete(active, jid)
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// perform leaves a job open if the master is stopping, so that the next master treats it as after a crash.
func (r *Runners) perform(ctx context.Context, jid job.ID, resumed bool) {
	var spec *wire.Job
	err := sqldb.Outlast(ctx, func() (err error) {
		spec, err = r.Ledger.Job(jid)
		return err
	})
	var result *wire.Result
	if err != nil || len(spec.GetCalls()) != 1 {
		r.Log.Error("cannot read one of the master's jobs", "jid", jid, "error", err)
		spec, result = &wire.Job{Jid: string(jid)}, wire.Ended(job.Failed, "The job cannot be read.")
	} else if f, err := r.Find(spec.GetCalls()[0].GetFunction()); resumed && (err != nil || f.Writes && !f.Resumable) {
		result = wire.Ended(job.Interrupted, "The job was interrupted: the master stopped while it ran. It is not run again.")
	} else if err == nil && returnsPrivateKey(f) {
		result = r.callForCaller(ctx, spec)
	} else {
		result = r.call(ctx, spec, r.Log.With("jid", jid), r.Config.Secrets)
	}
	_ = r.Persist(ctx, "cannot store a job's result", func() error { return r.Ledger.FinishRun(ctx, spec, result) })
}
