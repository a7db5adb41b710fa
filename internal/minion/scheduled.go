package minion

import (
	"cmp"
	"context"
	"sync"

	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/schedule"
	"github.com/brine-cm/brine/internal/wire"
)

// scheduled serves schedule.Runner, with the minion's own journalled jobs.
type scheduled struct {
	daemon *daemon
	adopt  func()

	mu      sync.Mutex
	running map[string]int
}

func newScheduled(d *daemon) *scheduled {
	s := &scheduled{daemon: d, running: map[string]int{}}
	s.adopt = sync.OnceFunc(s.followEarlierRuns)
	return s
}

func (s *scheduled) Check(j schedule.Job) error {
	_, err := s.daemon.registry.Function(j.Function)
	return err
}

func (s *scheduled) Running(name string) (int, error) {
	s.adopt()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[name], nil
}

// followEarlierRuns counts the runs that have outlived the daemon that started them.
func (s *scheduled) followEarlierRuns() {
	keys, _ := s.daemon.book.Keys() // recover has logged a failure
	for _, key := range keys {
		if record, held, err := s.daemon.book.Read(key); err == nil && held && record.GetJob().GetSchedule() != "" {
			s.follow(record.GetJob().GetSchedule(), key)
		}
	}
}

func (s *scheduled) Start(ctx context.Context, j schedule.Job) error {
	spec, err1 := ownJob(s.daemon.config, s.daemon.user(), j.Function, j.Args)
	metadata, err2 := wire.Pack(j.Metadata)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	spec.Schedule, spec.Metadata, spec.Returners = j.Name, metadata, j.Returners
	key, err := s.daemon.launchOwn(ctx, s.daemon.bestNode(), spec, j.ReturnJob)
	if err == nil {
		s.follow(j.Name, key)
	}
	return err
}

// follow counts a run until it ends.
func (s *scheduled) follow(name string, key journal.Key) {
	count := func(change int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running[name] += change
	}
	count(1)
	// Not one of the daemon's tasks, because the job may outlive it.
	go func() {
		defer count(-1)
		s.daemon.settleOwn(name, key)
	}()
}
