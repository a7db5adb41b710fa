package decl

import (
	"context"
	"syscall"

	"github.com/brine-cm/brine/internal/value"
)

// Node knows the grains and pillar of the machine that a job is about.
type Node interface {
	// Grains returns the grains as last refreshed. The caller must not change them.
	Grains(context.Context) (*value.Map, error)
	// Pillar returns the pillar as last refreshed. The caller must not change it.
	Pillar(context.Context) (*value.Map, error)
	// CompilePillar compiles a new pillar, which the caller owns. As in Salt,
	// files that failed are listed under its "_errors" key.
	CompilePillar(context.Context, PillarRequest) (*value.Map, error)
	// Refresh loads something again, here and in the minion daemon if one runs.
	// It leaves the job's own copies alone: see Env.SetGrains and Env.SetPillar.
	Refresh(context.Context, Refreshable) error
}

// PillarRequest says which pillar to compile. The zero request is the minion's usual one.
type PillarRequest struct {
	SaltEnv, PillarEnv string
	// Override is visible to the pillar's templates, and is merged over the result.
	Override *value.Map
}

// Refreshable is something that a minion keeps loaded.
type Refreshable string

const (
	// RefreshGrains also reloads the configuration's static grains.
	RefreshGrains Refreshable = "grains"
	// RefreshPillar compiles the pillar anew.
	RefreshPillar Refreshable = "pillar"
)

// RunningJob is a job that has not ended on this minion.
type RunningJob struct {
	JID      string
	Function string
	PID      int
	StateRun bool
	// Data is the job as saltutil.running shows it.
	Data *value.Map
}

// Jobs are the jobs on this minion.
type Jobs interface {
	// Running lists the other jobs that are running or queued, oldest first.
	Running() ([]RunningJob, error)
	// Signal sends a signal to a job, and returns its pid, or 0 if it is not running.
	Signal(ctx context.Context, jid string, signal syscall.Signal) (int, error)
	// TakeTurn waits until this job may run states, as the arguments queue and
	// concurrent direct. If it may not, refusal is the function's result.
	TakeTurn(ctx context.Context, function string, args value.Args) (release func(), refusal value.Value, err error)
}

// Master is what a minion may ask of its master.
type Master interface {
	// SendEvent returns once the master has stored the event.
	SendEvent(ctx context.Context, tag string, data *value.Map) error
}

// Runners are a master's own functions, as its templates call them.
type Runners interface {
	// Call runs a function with a name such as "runner.mine.get".
	Call(ctx context.Context, function string, args value.Args) (Result, error)
}
