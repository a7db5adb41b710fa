// Package decl is how a module declares its functions and states. One
// declaration gives argument binding, error messages and documentation.
//
// Arguments are the fields of a struct, in Salt's positional order; embedded
// structs are flattened. These tags describe a field:
//
//	arg:"name"              its name; options follow after commas:
//	arg:"name,required"     it must be given
//	arg:"name,alias=other"  it has another name too
//	arg:"name,unsupported"  Salt documents it and Brine lacks it: any true value is refused
//	arg:"*"                 a []value.Value that takes the other positional arguments
//	arg:"**"                a *value.Map that takes the other named arguments
//	arg:"**,warn"           the same, but a state warns that they are unknown
//	default:"..."           the text of a string, or else JSON
//	doc:"..."               one sentence for the manual
//
// A field is a string, bool, int, float64, value.Value, *value.Map, a slice of
// these (one item stands for a list of it), an Opt, or a Parser. None gives the zero value.
package decl

import (
	"context"
	"fmt"
	"reflect"

	"github.com/brine-cm/brine/internal/value"
)

// Traits tell the framework how to treat a function.
type Traits struct {
	// Aliases are other full names for it.
	Aliases []string
	// Output names the outputter for its result, if that is not the default.
	Output string
	// Tracked says that its result depends only on its arguments, the options, grains,
	// pillar, the mine and salt:// files. A template that calls any other function is opaque.
	Tracked bool
	// Place overrides where a minion runs it.
	Place Place
	// Exclusive says that it is a state run, which takes its turn in the minion's queue.
	Exclusive bool
	// Resumable says that a master which restarts calls this runner again, instead of ending it as interrupted.
	Resumable bool
	// OnLeader says that the leading master runs this runner, whichever master was asked.
	OnLeader bool
	// Public lets anyone who has logged in call this runner, which shows only what its requester may see.
	Public bool
}

// Place is where a minion runs a function.
type Place int

const (
	// ByKind runs a Query in the daemon and an Action in a child.
	ByKind Place = iota
	// InDaemon is for what is quick and small.
	InDaemon
	// InChild is for what takes much memory, or should outlive the daemon.
	InChild
)

// Query is an execution function that changes nothing. R is a Result, or a type that value.Of accepts.
type Query[A, R any] struct {
	Name, Doc string
	Traits    Traits
	Run       func(context.Context, Reader, A) (R, error)
}

// Action is an execution function that may change the machine. R is as for a Query.
type Action[A, R any] struct {
	Name, Doc string
	Traits    Traits
	Run       func(context.Context, Writer, A) (R, error)
}

// NoArgs is the argument type of a function that takes none.
type NoArgs struct{}

// Result is what a function returns, with the return code of its job.
type Result struct {
	Value   value.Value
	Retcode int
	// Outputter replaces the function's usual one, if it is set.
	Outputter string
}

// Function is a registered Query or Action.
type Function struct {
	Name, Doc string
	Traits
	Writes bool
	// Foreign says that a tree supplies it.
	Foreign bool
	args    reflect.Type
	run     func(context.Context, Writer, value.Args) (Result, error)
}

// Params describes the function's arguments.
func (f *Function) Params() []Param { return signatureOf(f.args).params }

// RunsInChild reports whether a minion starts a process for the function.
func (f *Function) RunsInChild() bool {
	return f.Exclusive || f.Place == InChild || f.Place == ByKind && f.Writes
}

// InvocationError says that a function was called with the wrong arguments.
type InvocationError struct {
	Function string
	Cause    error
}

func (e *InvocationError) Error() string {
	return fmt.Sprintf("Passed invalid arguments to %s: %v", e.Function, e.Cause)
}

func (e *InvocationError) Unwrap() error { return e.Cause }

func (q *Query[A, R]) register(t *tables) {
	run := func(ctx context.Context, w Writer, a A) (R, error) { return q.Run(ctx, w.Reader(), a) }
	t.addFunction(newFunction(Function{Name: q.Name, Doc: q.Doc, Traits: q.Traits}, run))
}

func (a *Action[A, R]) register(t *tables) {
	t.addFunction(newFunction(Function{Name: a.Name, Doc: a.Doc, Traits: a.Traits, Writes: true}, a.Run))
}

func newFunction[A, R any](f Function, run func(context.Context, Writer, A) (R, error)) *Function {
	f.args = reflect.TypeFor[A]()
	f.run = func(ctx context.Context, w Writer, given value.Args) (Result, error) {
		args, err := Bind[A](given)
		if err != nil {
			return Result{}, &InvocationError{f.Name, err}
		}
		returned, err := run(ctx, w, args)
		if err != nil {
			return Result{}, err
		}
		return ResultOf(returned), nil
	}
	return &f
}

// ResultOf returns a Result as it is, and converts anything else with value.Of.
func ResultOf(returned any) Result {
	if result, ok := returned.(Result); ok {
		return result
	}
	return Result{Value: value.Of(returned)}
}
