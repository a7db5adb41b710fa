package decl

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime/debug"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Origin says who made a call. Salt's cmd functions use a shell by default only for some.
type Origin int

const (
	// FromCommandLine is a job, sent by a master or by salt-call.
	FromCommandLine Origin = iota
	// FromTemplate is a call in a template.
	FromTemplate
	// FromState is a state, or a call that a state or another function makes.
	FromState
)

// StateInfo tells a state which declaration it is running for.
type StateInfo struct {
	ID, SLS string
	At      diag.Position
	Low     *value.Map
	// Triggers is as in StateCall.
	Triggers []string
	// Required is as in StateCall, and never nil.
	Required iter.Seq[*value.Map]
}

// Caller describes who is calling a function or a state.
type Caller struct {
	From  Origin
	State *StateInfo // nil in an execution function
}

// Reader is what a Query or a state's Plan may use.
type Reader struct {
	host.Reader
	*Env
	Caller
}

// Writer is what an Action or a Step may use.
type Writer struct {
	host.Writer
	*Env
	Caller
}

// Reader returns the same access, without the means to change the machine.
func (w Writer) Reader() Reader { return Reader{w.Writer.Reader, w.Env, w.Caller} }

func (e *Env) writer(from Origin) Writer { return Writer{e.host, e, Caller{From: from}} }

// Call runs an execution function by name.
func (e *Env) Call(ctx context.Context, from Origin, name string, args value.Args) (Result, error) {
	f, err := e.Registry.Function(name)
	if err != nil {
		return Result{}, err
	}
	return e.Invoke(ctx, from, f, name, args)
}

// Invoke is Call for a function that has been found under that name.
func (e *Env) Invoke(ctx context.Context, from Origin, f *Function, name string, args value.Args) (result Result, err error) {
	if from == FromTemplate && !f.Tracked {
		e.Reads.Add(ReadOpaque, f.Name)
	}
	if e.Guard != nil {
		if result, replaced, err := e.Guard(f, args); replaced || err != nil {
			return result, err
		}
	}
	if f.Exclusive && e.Jobs != nil {
		release, refusal, err := e.Jobs.TakeTurn(ctx, name, args)
		if err != nil || refusal != nil {
			return Result{Value: refusal, Retcode: 1}, err
		}
		defer release()
	}
	defer func() {
		if cause := recover(); cause != nil {
			result, err = Result{}, e.crashed(name, cause)
		}
	}()
	result, err = f.run(ctx, e.writer(from), args)
	result.Outputter = cmp.Or(result.Outputter, f.Output)
	return result, err
}

func (e *Env) crashed(name string, cause any) error {
	e.Log.Error("a function crashed", "function", name, "cause", cause, "stack", string(debug.Stack()))
	return fmt.Errorf("%s crashed, which is a fault in Brine: %v", name, cause)
}
