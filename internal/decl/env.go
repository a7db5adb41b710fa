package decl

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"sync"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/value"
)

// Services are what the process that hosts a job lends to it.
type Services struct {
	Config   *config.Minion
	Registry *Registry
	Node     Node
	Files    Files
	Log      *slog.Logger
	JID      string
	// Reads, if set, records what the job reads.
	Reads *ReadSet
	// Profile, if set, times the job's templates and states.
	Profile *profile.Profile
	// Guard, if set, is asked before every call. If it reports true, its result stands in for the function's.
	Guard func(*Function, value.Args) (Result, bool, error)
	// Jobs is nil where there is no minion, as when a master compiles pillar.
	Jobs Jobs
	// Daemon is nil where there is no minion.
	Daemon Daemon
	// Master is nil on a masterless minion.
	Master Master
	// Publisher is nil except on a minion with a master.
	Publisher Publisher
	// Peer is the minion that published this job, as the master knows it, or "".
	Peer string
	// Mine is nil where there is neither a minion nor a master.
	Mine Mine
	// Return gives a result to the named returners. It is nil where there is no minion.
	Return func(ctx context.Context, env *Env, returners []string, ret *value.Map)
	// Runners is nil except on a master.
	Runners Runners
}

// Env is what the functions, states and templates of one job share. One
// goroutine uses it at a time; Fork makes an Env for another.
type Env struct {
	Services
	// SaltEnv is the environment of salt:// addresses that name none.
	SaltEnv string

	host   host.Writer
	facts  *facts
	shared *sync.Map
}

// Templates change these maps in place, so each job works on its own copies, made on first use.
type facts struct{ grains, pillar, opts *value.Map }

// NewEnv returns the Env of a new job.
func NewEnv(s Services) *Env {
	s.Log = cmp.Or(s.Log, slog.Default())
	return &Env{s, cmp.Or(s.Config.SaltEnv, "base"), host.Open(), &facts{}, &sync.Map{}}
}

// In returns the same Env with another default environment.
func (e *Env) In(saltenv string) *Env {
	moved := *e
	moved.SaltEnv = cmp.Or(saltenv, e.SaltEnv)
	return &moved
}

// Fork returns an Env with its own grains, pillar and options, which start as e's.
func (e *Env) Fork() *Env {
	fork := *e
	fork.facts = &facts{}
	if e.facts.grains != nil {
		fork.SetGrains(value.CopyQuietly(e.facts.grains))
	}
	if e.facts.pillar != nil {
		fork.SetPillar(value.CopyQuietly(e.facts.pillar))
	}
	if e.facts.opts != nil {
		fork.facts.opts = value.CopyMap(e.facts.opts)
	}
	return &fork
}

// Grains returns the job's grains.
func (e *Env) Grains(ctx context.Context) (*value.Map, error) {
	if e.facts.grains == nil {
		grains, err := e.Node.Grains(ctx)
		if err != nil {
			return nil, err
		}
		e.SetGrains(value.CopyMap(grains))
	}
	return e.facts.grains, nil
}

// Pillar returns the job's pillar: the minion's last refreshed copy, until SetPillar replaces it.
func (e *Env) Pillar(ctx context.Context) (*value.Map, error) {
	if e.facts.pillar == nil {
		pillar, err := e.Node.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		e.SetPillar(value.CopyMap(pillar))
	}
	return e.facts.pillar, nil
}

// SetGrains gives the job these grains to own. With nil, it asks the Node again when it next needs them.
func (e *Env) SetGrains(grains *value.Map) {
	e.facts.grains = grains
	e.Reads.watch(grains, ReadGrain, ReadGrainShape)
}

// SetPillar gives the job this pillar to own. With nil, it asks the Node again when it next needs it.
func (e *Env) SetPillar(pillar *value.Map) {
	e.facts.pillar = pillar
	e.Reads.watch(pillar, ReadPillar, ReadPillarShape)
}

// Opts returns the job's own copy of the configuration, as templates see it.
func (e *Env) Opts() *value.Map {
	if e.facts.opts == nil {
		e.facts.opts = value.CopyMap(e.Config.Opts)
	}
	return e.facts.opts
}

// Shared returns the job's one value of type T, which starts as zero. Forks
// share it, so T guards itself with a mutex. It suits caches that last for a run.
func Shared[T any](e *Env) *T {
	key := reflect.TypeFor[T]()
	stored, ok := e.shared.Load(key)
	if !ok {
		stored, _ = e.shared.LoadOrStore(key, new(T))
	}
	return stored.(*T)
}

// Host returns a view of the machine, for the engines.
func (e *Env) Host() host.Reader { return e.host.Reader }
