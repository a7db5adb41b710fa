package runner

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// headline leaves out the arguments, which may be large or secret.
func headline(spec *wire.Job) *value.Map {
	return value.MapOf("jid", spec.GetJid(), "fun", spec.Fun(), "tgt", spec.Tgt(), "tgt_type", spec.GetTargetType(), "user", spec.GetUser())
}

type recentArgs struct {
	Count int `arg:"count" default:"20" doc:"How many jobs to list."`
}

func (s *Services) recentJobs(_ context.Context, h decl.Reader, a recentArgs) (*value.List, error) {
	tallies := map[*wire.Job]map[job.State]int{}
	specs, err := s.pickNewest(h, max(0, a.Count), time.Time{}, func(spec *wire.Job) (_ bool, err error) {
		tallies[spec], err = RequesterOf(h.Env).Sight.Tally(s.Ledger, spec)
		return len(tallies[spec]) > 0, err
	})
	listing := value.ListOf()
	for _, spec := range specs {
		entry := headline(spec)
		entry.Set("counts", job.Counts(tallies[spec]))
		listing.Append(entry)
	}
	return listing, err
}

func (s *Services) jobStates(_ context.Context, h decl.Reader, a jidArgs) (*value.Map, error) {
	j, err := s.cached(h, a.JID)
	if j == nil || err != nil {
		return value.NewMap(), err
	}
	targets := value.NewMap()
	for _, target := range j.targets {
		if target.Minion == ledger.Master {
			target.Minion = s.Config.ID
		}
		targets.Set(target.Minion, target.Value())
	}
	entry := headline(j.spec)
	entry.Set("targets", targets)
	return entry, nil
}
