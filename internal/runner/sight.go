package runner

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Sight is what a guest may see. A nil *Sight sees everything.
type Sight struct {
	User string
	// Everyone says that the guest may target any minion.
	Everyone bool
	// Minion reports whether the guest may target a minion.
	Minion func(id string) bool
	// Function reports whether the guest may call a function such as "wheel.key.accept" with any arguments.
	Function func(name string) bool
}

// Sees reports whether the guest may target a minion.
func (s *Sight) Sees(minion string) bool { return s == nil || s.Minion(minion) }

// MayCall reports whether the guest may call a function such as "wheel.key.accept".
func (s *Sight) MayCall(function string) bool { return s == nil || s.Function(function) }

// SeesRun reports whether the guest may see a job on the master. Another user's may tell of any minion.
func (s *Sight) SeesRun(user, function string) bool {
	return s == nil || user == s.User || s.Everyone && s.Function(function)
}

// SeesTarget reports whether the guest may see one target of a job.
func (s *Sight) SeesTarget(spec *wire.Job, minion string) bool {
	if minion == ledger.Master {
		return s.SeesRun(spec.GetUser(), value.Str(spec.Fun()))
	}
	return s.Sees(minion)
}

// seesAllOf saves reading a job's targets, which may be the whole fleet.
func (s *Sight) seesAllOf(spec *wire.Job) bool { return s == nil || s.Everyone && !runsOnMaster(spec) }

// SeesJob reports whether the guest may see any target of a job. Otherwise it is not theirs to know of.
func (s *Sight) SeesJob(book *ledger.Ledger, spec *wire.Job) (bool, error) {
	if s.seesAllOf(spec) {
		return true, nil
	}
	targets, err := s.Targets(book, spec)
	return len(targets) > 0, err
}

// Targets returns those of a job that the guest may see.
func (s *Sight) Targets(book *ledger.Ledger, spec *wire.Job) ([]ledger.Target, error) {
	targets, err := book.Targets(job.ID(spec.GetJid()), 0)
	return slices.DeleteFunc(targets, func(t ledger.Target) bool { return !s.SeesTarget(spec, t.Minion) }), err
}

// Tally counts Targets by state.
func (s *Sight) Tally(book *ledger.Ledger, spec *wire.Job) (map[job.State]int, error) {
	if s.seesAllOf(spec) {
		return book.Tally(job.ID(spec.GetJid()))
	}
	targets, err := s.Targets(book, spec)
	return TallyOf(targets), err
}

// TallyOf counts targets by state.
func TallyOf(targets []ledger.Target) map[job.State]int {
	tally := map[job.State]int{}
	for _, t := range targets {
		tally[t.State]++
	}
	return tally
}

type sightKey struct{}

// WithSight limits what the runners that are answered at once under the context may show.
func WithSight(ctx context.Context, s *Sight) context.Context {
	return context.WithValue(ctx, sightKey{}, s)
}

func sightIn(ctx context.Context) *Sight {
	s, _ := ctx.Value(sightKey{}).(*Sight)
	return s
}
