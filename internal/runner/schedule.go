package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/schedule"
	"github.com/brine-cm/brine/internal/wire"
)

// RunSchedule starts the runners of the master's schedule until ctx ends.
func (r *Runners) RunSchedule(ctx context.Context) error {
	scheduler := schedule.New(scheduled{r}, r.Log)
	scheduler.Set(r.Config.Schedule, schedule.Whens(nil, r.Config.Grains))
	scheduler.Run(ctx)
	return nil
}

// scheduled serves schedule.Runner.
type scheduled struct{ runners *Runners }

func (s scheduled) Check(j schedule.Job) error {
	_, err := s.runners.Find("runner." + j.Function)
	return err
}

func (s scheduled) Running(name string) (count int, _ error) {
	book := s.runners.Ledger
	// In this order, so that a job which starts meanwhile is not missed.
	pending, err1 := book.Runs(job.Pending)
	running, err2 := book.Runs(job.Running)
	open := slices.Concat(pending, running)
	slices.Sort(open)
	for _, jid := range slices.Compact(open) {
		if spec, err := book.Job(jid); err == nil && spec.GetSchedule() == name {
			count++
		}
	}
	return count, cmp.Or(err1, err2)
}

func (s scheduled) Start(ctx context.Context, j schedule.Job) error {
	spec, err1 := s.runners.NewJob(Requester{User: cmp.Or(s.runners.Config.User, "root")}, "runner."+j.Function, j.Args)
	metadata, err2 := wire.Pack(j.Metadata)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	spec.Schedule, spec.Metadata, spec.Returners = j.Name, metadata, j.Returners
	_, err := s.runners.Ledger.Submit(ctx, ledger.OnMaster(spec))
	return err
}
