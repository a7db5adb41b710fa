// Package runner holds the functions that run on a master, and runs them as jobs.
//
// They are declared like execution functions. A Query is answered at once and leaves no
// record. An Action is committed to the ledger first, and is started at most once.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Runners runs the master's own jobs.
type Runners struct {
	*Services
	registries map[string]*decl.Registry // by the first part of a function's name
	callers    callers
}

// New returns the built-in runner and wheel functions, and the runners in more.
func New(s *Services, more ...decl.Module) *Runners {
	s.runners = &Runners{Services: s, registries: map[string]*decl.Registry{
		"runner": decl.NewRegistry(append(s.runnerModules(), more...)...),
		"wheel":  decl.NewRegistry(s.wheelModules()...),
	}}
	s.runners.callers.waiting = map[string]chan<- *wire.Result{}
	return s.runners
}

// Find returns a function by a name such as "runner.jobs.active".
func (r *Runners) Find(name string) (*decl.Function, error) {
	registry, function, err := r.split(name)
	if err != nil {
		return nil, err
	}
	if f, err := registry.Function(function); !python.MaySupply(&r.Config.Minion, kindOf(name), function, err == nil) {
		return f, err
	}
	env, release, err := r.envWith(kindOf(name), "", registry)
	if err != nil {
		return nil, err
	}
	defer release()
	return env.Registry.Function(function)
}

// IsPublic reports whether a built-in function is one that anyone who has logged in may call.
func (r *Runners) IsPublic(name string) bool {
	registry, function, err := r.split(name)
	if err != nil || !registry.HasFunction(function) {
		return false
	}
	f, err := r.Find(name) // the tree's own Python may replace it
	return err == nil && f.Public && !f.Writes
}

// kindOf returns the kind of Python extension that may supply a function such as "runner.jobs.active".
func kindOf(name string) python.Kind {
	if strings.HasPrefix(name, "runner.") {
		return python.Runners
	}
	return python.None
}

func (r *Runners) split(name string) (_ *decl.Registry, function string, _ error) {
	kind, function, _ := strings.Cut(name, ".")
	if r.registries[kind] == nil {
		return nil, "", fmt.Errorf("'%s' is neither a runner nor a wheel function", name)
	}
	return r.registries[kind], function, nil
}

// NewJob describes a call of a function such as "runner.jobs.active".
func (s *Services) NewJob(by Requester, function string, args value.Args) (*wire.Job, error) {
	call, err := wire.NewCall(function, args)
	return s.ownJob(&wire.Job{Calls: []*wire.Call{call}, User: by.User, TimeoutMs: by.Timeout.Milliseconds()}), err
}

func (s *Services) ownJob(spec *wire.Job) *wire.Job {
	spec.Target, _ = wire.Pack(value.String(s.Config.ID)) // short text always packs
	spec.TargetType = "list"
	return spec
}

// Order returns the order for a job that NewJob described.
func (s *Services) Order(spec *wire.Job) ledger.Order {
	order := ledger.OnMaster(spec)
	if f, err := s.runners.Find(value.Str(spec.Fun())); err == nil {
		order.OnLeader = f.OnLeader
	}
	return order
}

// Start answers a Query at once, unless async is set. Anything else becomes a job, with the origin of ledger.Order.
func (r *Runners) Start(ctx context.Context, spec *wire.Job, async bool, origin string) (*wire.RunReply, error) {
	if len(spec.GetCalls()) != 1 || spec.GetCompound() {
		return nil, errors.New("a job on the master calls one function")
	}
	f, err := r.Find(spec.GetCalls()[0].GetFunction())
	if err != nil {
		return nil, err
	}
	if !f.Writes && !async {
		warnings := &warnings{Handler: r.Log.Handler()}
		result := r.call(ctx, spec, slog.New(warnings), nil) // nothing keeps the answer
		return &wire.RunReply{Result: result, Warnings: warnings.lines}, nil
	}
	order := r.Order(r.ownJob(spec))
	order.Origin = origin
	if returnsPrivateKey(f) && !async && origin == "" {
		return r.startAndWait(ctx, order)
	}
	if err := r.commit(ctx, order); err != nil {
		return nil, err
	}
	return &wire.RunReply{Jid: spec.GetJid()}, nil
}

func (r *Runners) commit(ctx context.Context, order ledger.Order) error {
	_, err := r.Ledger.Submit(ctx, order)
	if errors.Is(err, sqldb.ErrInDoubt) {
		return fmt.Errorf("look for the job %s before you start it again: %w", order.Job.GetJid(), err)
	} else if err != nil {
		return fmt.Errorf("the job was not started, because the ledger could not store it: %w", err)
	}
	return nil
}

// warnings passes a Query's warnings to whoever asked.
type warnings struct {
	slog.Handler
	mu    sync.Mutex
	lines []string
}

func (w *warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w *warnings) Handle(ctx context.Context, record slog.Record) error {
	if record.Level > slog.LevelWarn {
		return w.Handler.Handle(ctx, record)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, record.Message)
	return nil
}

func (r *Runners) call(ctx context.Context, spec *wire.Job, log *slog.Logger, masked *secret.Set) *wire.Result {
	result, err := r.invoke(ctx, spec, log)
	if err != nil {
		err = errors.New(r.Config.Secrets.Hide(err.Error()))
		return wire.Ended(job.Failed, "Exception occurred in %s: %v", strings.Replace(value.Str(spec.Fun()), ".", " ", 1), err)
	}
	return wire.NewResult(job.Returned(result.Retcode), masked.HideValue(result.Value), result.Outputter)
}

func (r *Runners) invoke(ctx context.Context, spec *wire.Job, log *slog.Logger) (decl.Result, error) {
	spec, err := r.Roster.Reveal(spec)
	if err != nil {
		return decl.Result{}, err
	}
	call := spec.GetCalls()[0]
	registry, function, err1 := r.split(call.GetFunction())
	args, err2 := call.Args()
	if err := errors.Join(err1, err2); err != nil {
		return decl.Result{}, err
	}
	env, release, err := r.envWith(kindOf(call.GetFunction()), spec.GetJid(), registry)
	if err != nil {
		return decl.Result{}, err
	}
	defer release()
	env.Log = log
	*decl.Shared[Requester](env) = Requester{spec.GetUser(), time.Duration(spec.GetTimeoutMs()) * time.Millisecond, sightIn(ctx)}
	return env.Call(ctx, decl.FromCommandLine, function, args)
}

// Call serves decl.Runners. The function runs as a part of its caller, and not as a job of its own.
func (r *Runners) Call(ctx context.Context, function string, args value.Args) (decl.Result, error) {
	f, err := r.Find(function)
	if err != nil {
		return decl.Result{}, err
	}
	if f.Resumable {
		return decl.Result{}, fmt.Errorf("%s needs a job of its own; start it from a reactor, or with the state salt.runner", f.Name)
	}
	spec, err := r.NewJob(Requester{User: r.Config.User}, function, args)
	if err != nil {
		return decl.Result{}, err
	}
	return r.invoke(ctx, spec, r.Log)
}
