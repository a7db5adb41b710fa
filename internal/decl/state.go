package decl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// State is a state function. It cannot see whether the run is dry, and holds no Writer while it plans.
type State[A any] struct {
	Name, Doc string
	Aliases   []string
	// Always says that the state has steps even straight after it was applied.
	Always bool
	Plan   func(context.Context, Reader, A) (Plan, error)
	// Watch is Salt's mod_watch: the plan for when something that the state watches has changed.
	Watch func(context.Context, Reader, A) (Plan, error)
}

// StateCall is one use of a state function.
type StateCall struct {
	ID, SLS string
	At      diag.Position
	// Args are the state's own arguments, with name, and without those that every state has.
	Args *value.Map
	// Low is the whole compiled state, with its requisites.
	Low *value.Map
	// Dry says that nothing may be changed.
	Dry bool
	// Watch asks for the state's Watch plan.
	Watch bool
	// Triggers names the watched states that changed, each as "module: id".
	Triggers []string
	// Required yields the compiled states that this one requires, whether or not they ran.
	Required iter.Seq[*value.Map]
}

// Outcome is how a state ended.
type Outcome struct {
	Verdict Verdict
	Comment string
	Changes *value.Map // never nil
	Name    string     // replaces the state's name, if set
	Extra   *value.Map // further keys of the result; never nil
}

// StateFunction is a registered State.
type StateFunction struct {
	Name, Doc string
	Always    bool
	CanWatch  bool
	// Foreign says that a tree supplies it.
	Foreign bool
	foreign func(context.Context, Writer, StateCall) Outcome
	args    reflect.Type
	plan    func(context.Context, Reader, StateCall) (Plan, error)
}

func (s *State[A]) register(t *tables) {
	f := &StateFunction{Name: s.Name, Doc: s.Doc, Always: s.Always, CanWatch: s.Watch != nil, args: reflect.TypeFor[A]()}
	f.plan = func(ctx context.Context, h Reader, call StateCall) (Plan, error) {
		var args A
		if _, err := signatureOf(f.args).bind(reflect.ValueOf(&args).Elem(), value.Args{Named: call.Args}); err != nil {
			return Plan{}, &diag.Error{At: call.At, Cause: fmt.Errorf("%s: %w", s.Name, err)}
		}
		if call.Watch {
			return s.Watch(ctx, h, args)
		}
		return s.Plan(ctx, h, args)
	}
	add(t.states, f, s.Name, s.Aliases)
}

// Params describes the state's arguments.
func (f *StateFunction) Params() []Param { return signatureOf(f.args).params }

// Declares reports whether the state has its own argument by this name, as file.managed has check_cmd.
func (f *StateFunction) Declares(name string) bool {
	_, ok := signatureOf(f.args).byName[name]
	return ok
}

// Check binds args without planning. It returns the names that deserve a warning as unknown.
func (f *StateFunction) Check(args *value.Map) (unknown []string, err error) {
	_, err = signatureOf(f.args).bind(reflect.New(f.args).Elem(), value.Args{Named: args})
	return f.Unknown(args), err
}

// Unknown returns the names in args that deserve a warning as unknown.
func (f *StateFunction) Unknown(args *value.Map) (unknown []string) {
	s := signatureOf(f.args)
	if s.extra != nil && !s.warnExtra {
		return nil
	}
	for name := range args.Fields() {
		if _, known := s.byName[name]; !known && name != "name" {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// Run plans the state and, unless the call is dry, takes its steps.
func (f *StateFunction) Run(ctx context.Context, env *Env, call StateCall) (outcome Outcome) {
	outcome = Outcome{Verdict: Succeeded, Changes: value.NewMap(), Extra: value.NewMap()}
	defer func() {
		if cause := recover(); cause != nil {
			outcome.Verdict, outcome.Comment = Failed, env.crashed(f.Name, cause).Error()
		}
	}()
	w := env.writer(FromState)
	w.State = &StateInfo{ID: call.ID, SLS: call.SLS, At: call.At, Low: call.Low, Triggers: call.Triggers, Required: call.Required}
	if call.Required == nil {
		w.State.Required = func(func(*value.Map) bool) {}
	}
	if f.Foreign {
		return f.foreign(ctx, w, call)
	}
	plan, err := f.plan(ctx, w.Reader(), call)
	outcome.Name = plan.Name
	outcome.Extra.Update(plan.Extra)
	missing, isMissing := errors.AsType[*MissingError](err)
	switch {
	case isMissing && call.Dry:
		outcome.Verdict, outcome.Comment = Pending, cmp.Or(missing.Would, missing.Reason)
		outcome.Changes.Update(missing.Forecast)
	case err != nil:
		outcome.Verdict, outcome.Comment = Failed, err.Error()
	case len(plan.Steps) == 0 && call.Dry:
		outcome.Comment = cmp.Or(plan.DryComment, plan.Comment)
	case len(plan.Steps) == 0:
		outcome.Comment = plan.Comment
	default:
		outcome.follow(ctx, w, plan.Steps, call.Dry)
	}
	return outcome
}

func (o *Outcome) follow(ctx context.Context, w Writer, steps []Step, dry bool) {
	var comments []string
	for _, step := range steps {
		report := step.take(ctx, w, dry)
		if report.Comment != "" {
			comments = append(comments, report.Comment)
		}
		o.Changes.UpdateDeep(report.Changes, false)
		o.Extra.Update(report.Extra)
		if report.Verdict != Succeeded {
			o.Verdict = report.Verdict
		}
		if report.Verdict == Failed {
			break
		}
	}
	o.Comment = strings.Join(comments, "\n")
}

type stepCount struct{ atomic.Uint64 }

// StepsTaken counts the steps that the job's states have taken. What was learnt about the machine holds while it stays the same.
func (e *Env) StepsTaken() uint64 { return Shared[stepCount](e).Load() }

func (s Step) take(ctx context.Context, w Writer, dry bool) Report {
	report, act, comment, changes := Report{Verdict: Succeeded}, s.Do, s.Did, s.Changes
	if dry {
		report.Verdict, act, comment, changes = s.Expect, s.Rehearse, s.Would, cmp.Or(s.Forecast, s.Changes)
	}
	if act != nil {
		defer Shared[stepCount](w.Env).Add(1)
		if err := act(ctx, w, &report); err != nil {
			report.Verdict, report.Comment = Failed, err.Error()
			return report
		}
	}
	report.Comment, report.Changes = cmp.Or(report.Comment, comment), cmp.Or(report.Changes, changes)
	return report
}
