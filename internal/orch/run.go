package orch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// run is one orchestration in progress. Its states find it through decl.Shared.
type run struct {
	*runner.Services
	jid       job.ID
	requester runner.Requester
	// secrets are those in the plan. They are the same after a restart, and so are the names of the stored steps.
	secrets secret.Set

	mu       sync.Mutex
	attempts map[string]int
}

var errInterrupted = errors.New("The master stopped while this state ran. It may have done part of its work, and is not run again.")

// once gives a state its turn, unless an earlier master stored its result.
func (r *run) once(ctx context.Context, env *decl.Env, s *compile.State, take func() *apply.Result) *apply.Result {
	step, err := r.begin(ctx, s.Tag(), nil)
	if err != nil {
		return failed(s, err)
	}
	if step.Result != nil {
		return restore(s, step.Result)
	}
	// A salt.* state finds its job again, and any state that converges can be planned anew.
	var result *apply.Result
	if f, _ := env.Registry.State(s.FullFunction()); step.Resumed && s.Module != Steps.Name && f != nil && f.Always {
		result = failed(s, errInterrupted)
	} else {
		result = take()
	}
	packed, err := store(result, r.Config.Secrets)
	if err != nil {
		result.Changes = value.MapOf("omitted", fmt.Sprint("The changes cannot be kept: ", err))
		packed, _ = store(result, r.Config.Secrets) // the rest is short
	}
	// A master that is stopping stores nothing, because the result then says only that it was stopped.
	if err := r.Persist(ctx, "cannot store a step's result", func() error { return r.Ledger.FinishStep(ctx, r.jid, r.secrets.Alias(s.Tag()), packed) }); err != nil {
		return failed(s, err)
	}
	return result
}

// begin commits a step with the job that it starts, if any, and sends that job.
func (r *run) begin(ctx context.Context, name string, child *ledger.Order) (step ledger.Step, err error) {
	var offers []ledger.Offer
	err = r.Persist(ctx, "cannot store a step", func() (err error) {
		step, offers, err = r.Ledger.BeginStep(ctx, r.jid, r.secrets.Alias(name), child)
		return err
	})
	if err == nil {
		r.Dispatcher.Send(offers)
	}
	return step, err
}

// attempt names one try of a salt.* state. With retry there are several, and a resumed run goes through them again in order.
func (r *run) attempt(s *decl.StateInfo) string {
	name := fmt.Sprintf("%s|%s|%s", s.ID, s.Low.Text("name"), s.Low.Text("fun"))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts[name]++
	return fmt.Sprint(name, "#", r.attempts[name])
}

var errNoMinions = errors.New("No minions returned")

// await starts a step's job, or finds the one that it started before, and waits for its targets.
func (r *run) await(ctx context.Context, w decl.Writer, report *decl.Report, patience runner.Patience, order func() (ledger.Order, error)) ([]*wire.TargetStatus, error) {
	name := r.attempt(w.State)
	var step ledger.Step
	var child ledger.Order
	err := sqldb.Outlast(ctx, func() (err error) {
		if step, err = r.Ledger.Step(r.jid, r.secrets.Alias(name)); err == nil {
			child, err = order()
		}
		return err
	})
	if !step.Resumed {
		if err != nil {
			return nil, err
		} else if len(child.Minions) == 0 {
			return nil, errNoMinions
		}
		if step, err = r.begin(ctx, name, &child); err != nil {
			return nil, err
		}
	}
	if child.BatchSize == 0 { // in Salt a batch is many jobs, and its step names none
		report.Extra = value.MapOf("__jid__", step.Child)
	}
	targets, err := r.Await(ctx, step.Child, patience)
	for _, minion := range child.Missing {
		targets = append(targets, &wire.TargetStatus{Minion: minion, Result: &wire.Result{State: string(job.Undelivered)}})
	}
	return targets, err
}

func failed(s *compile.State, err error) *apply.Result {
	return &apply.Result{
		State: s, Started: time.Now(),
		Outcome: decl.Outcome{Verdict: decl.Failed, Comment: err.Error(), Changes: value.NewMap(), Extra: value.NewMap()},
	}
}

func store(r *apply.Result, secrets *secret.Set) ([]byte, error) {
	return wire.Pack(value.MapOf("result", r.Verdict.Value(), "comment", secrets.Hide(r.Comment),
		"changes", secrets.HideMap(r.Changes), "name", secrets.Hide(r.Name), "extra", secrets.HideMap(r.Extra),
		"started", r.Started.UnixMicro(), "duration", r.Duration.Microseconds()))
}

func restore(s *compile.State, packed []byte) *apply.Result {
	stored, err := wire.UnpackMap(packed, wire.MaxUnpacked)
	if err != nil {
		return failed(s, fmt.Errorf("this step's stored result cannot be read: %w", err))
	}
	started, _ := stored.Get("started").(value.Int)
	duration, _ := stored.Get("duration").(value.Int)
	verdict := map[value.Value]decl.Verdict{nil: decl.Pending, value.Bool(true): decl.Succeeded, value.Bool(false): decl.Failed}[stored.Get("result")]
	return &apply.Result{
		State: s, Started: time.UnixMicro(int64(started)), Duration: time.Duration(duration) * time.Microsecond,
		Outcome: decl.Outcome{
			Verdict: verdict, Comment: stored.Text("comment"), Name: stored.Text("name"),
			Changes: stored.Map("changes").Clone(), Extra: stored.Map("extra").Clone(),
		},
	}
}
