// Package test is Salt's test module: functions and states that exercise Brine and change nothing.
package test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the test functions and states.
var Module = decl.Module{Name: "test", Defs: []decl.Def{
	&ping, &alwaysTrue, &alwaysFalse, &echo, &outputter, &arg, &argRepr, &argType, &kwarg, &sleep, &randSleep,
	&retcode, &exception, &assertion, &try, &crossTest, &fib, &collatz, &provider, &providers,
	&saltVersion, &versionsInformation, &versionsReport,
	&nop, &succeedWithoutChanges, &succeedWithChanges, &failWithoutChanges, &failWithChanges,
	&configurable, &showNotification, &checkPillar,
}}

func returnTrue(context.Context, decl.Reader, decl.NoArgs) (bool, error) { return true, nil }

var ping = decl.Query[decl.NoArgs, bool]{
	Name: "test.ping", Doc: "Return True, to show that the minion answers.", Traits: decl.Traits{Tracked: true}, Run: returnTrue,
}

var alwaysTrue = decl.Query[decl.NoArgs, bool]{
	Name: "test.true", Doc: "Return True.", Traits: decl.Traits{Tracked: true}, Run: returnTrue,
}

var alwaysFalse = decl.Query[decl.NoArgs, bool]{
	Name: "test.false", Doc: "Return False.", Traits: decl.Traits{Tracked: true},
	Run: func(context.Context, decl.Reader, decl.NoArgs) (bool, error) { return false, nil },
}

type echoArgs struct {
	Text value.Value `arg:"text,required" doc:"What to return."`
}

var echo = decl.Query[echoArgs, value.Value]{
	Name: "test.echo", Doc: "Return the argument.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a echoArgs) (value.Value, error) { return a.Text, nil },
}

type outputterArgs struct {
	Data value.Value `arg:"data,required" doc:"What to return."`
}

var outputter = decl.Query[outputterArgs, value.Value]{
	Name: "test.outputter", Doc: "Return the argument, to try an outputter on it.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a outputterArgs) (value.Value, error) { return a.Data, nil },
}

type namedArgs struct {
	Named *value.Map `arg:"**" doc:"Any named arguments."`
}

type anyArgs struct {
	Positional []value.Value `arg:"*" doc:"Any positional arguments."`
	namedArgs
}

var arg = decl.Query[anyArgs, *value.Map]{
	Name: "test.arg", Doc: "Return the arguments.", Traits: decl.Traits{Tracked: true, Aliases: []string{"test.arg_clean"}},
	Run: func(_ context.Context, _ decl.Reader, a anyArgs) (*value.Map, error) {
		return value.MapOf("args", value.TupleOf(a.Positional...), "kwargs", a.Named), nil
	},
}

var argRepr = decl.Query[anyArgs, *value.Map]{
	Name: "test.arg_repr", Doc: "Return the arguments as Python would write them.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a anyArgs) (*value.Map, error) {
		return value.MapOf("args", value.Repr(value.TupleOf(a.Positional...)), "kwargs", value.Repr(a.Named)), nil
	},
}

var argType = decl.Query[anyArgs, *value.Map]{
	Name: "test.arg_type", Doc: "Return the types of the arguments.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a anyArgs) (*value.Map, error) {
		class := func(v value.Value) value.Value { return value.String("<class '" + value.TypeOf(v) + "'>") }
		positional, named := value.ListOf(), value.NewMap()
		for _, v := range a.Positional {
			positional.Append(class(v))
		}
		for name, v := range a.Named.Fields() {
			named.Set(name, class(v))
		}
		return value.MapOf("args", positional, "kwargs", named), nil
	},
}

var kwarg = decl.Query[namedArgs, *value.Map]{
	Name: "test.kwarg", Doc: "Return the named arguments.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a namedArgs) (*value.Map, error) { return a.Named, nil },
}

type sleepArgs struct {
	Seconds float64 `arg:"length,required" doc:"How many seconds to sleep."`
}

var sleep = decl.Query[sleepArgs, bool]{
	Name: "test.sleep", Doc: "Sleep, then return True.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, _ decl.Reader, a sleepArgs) (bool, error) { return sleepFor(ctx, a.Seconds) },
}

type randSleepArgs struct {
	Most float64 `arg:"max" default:"60" doc:"The most seconds to sleep."`
}

var randSleep = decl.Query[randSleepArgs, bool]{
	Name: "test.rand_sleep", Doc: "Sleep for a random time, then return True.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, _ decl.Reader, a randSleepArgs) (bool, error) {
		return sleepFor(ctx, rand.Float64()*a.Most)
	},
}

func sleepFor(ctx context.Context, seconds float64) (bool, error) {
	if !pause.For(ctx, time.Duration(seconds*float64(time.Second))) {
		return false, context.Cause(ctx)
	}
	return true, nil
}

type retcodeArgs struct {
	Code int `arg:"code" default:"42" doc:"The job's return code."`
}

var retcode = decl.Query[retcodeArgs, decl.Result]{
	Name: "test.retcode", Doc: "Return True, with the given return code.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a retcodeArgs) (decl.Result, error) {
		return decl.Result{Value: value.Bool(true), Retcode: a.Code}, nil
	},
}

type exceptionArgs struct {
	Message string `arg:"message" default:"Test Exception" doc:"The text of the error."`
}

var exception = decl.Query[exceptionArgs, value.Value]{
	Name: "test.exception", Doc: "Fail with an error.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a exceptionArgs) (value.Value, error) {
		return nil, errors.New(a.Message)
	},
}

type assertionArgs struct {
	Holds bool `arg:"assertion,required" doc:"What must be true."`
}

var assertion = decl.Query[assertionArgs, value.Value]{
	Name: "test.assertion", Doc: "Fail unless the argument is true.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a assertionArgs) (value.Value, error) {
		if !a.Holds {
			return nil, errors.New("the assertion is false")
		}
		return nil, nil
	},
}

type tryArgs struct {
	Function    string `arg:"module,required" doc:"The function to call."`
	ReturnError bool   `arg:"return_try_exception" default:"false" doc:"Return the error's text in place of None."`
	namedArgs
}

var try = decl.Action[tryArgs, value.Value]{
	Name: "test.try", Doc: "Call a function, and return None if it fails.",
	Run: func(ctx context.Context, w decl.Writer, a tryArgs) (value.Value, error) {
		result, err := w.Call(ctx, decl.FromState, a.Function, value.Args{Named: a.Named})
		if err != nil && a.ReturnError {
			return value.String(err.Error()), nil
		}
		return result.Value, nil
	},
}

type crossArgs struct {
	Function string        `arg:"func,required" doc:"The function to call."`
	Args     []value.Value `arg:"args" doc:"Its positional arguments."`
}

var crossTest = decl.Action[crossArgs, decl.Result]{
	Name: "test.cross_test", Doc: "Call a function as another function would.",
	Run: func(ctx context.Context, w decl.Writer, a crossArgs) (decl.Result, error) {
		return w.Call(ctx, decl.FromState, a.Function, value.Positional(a.Args...))
	},
}

const maxFibonacci = 100_000

type fibArgs struct {
	Index int `arg:"num,required" doc:"Which number of the sequence to return, at most 100,000."`
}

var fib = decl.Query[fibArgs, value.Value]{
	Name: "test.fib", Doc: "Return a Fibonacci number and the seconds that it took.",
	Run: func(_ context.Context, _ decl.Reader, a fibArgs) (value.Value, error) {
		if a.Index < 0 || a.Index > maxFibonacci {
			return nil, fmt.Errorf("num must be from 0 to %d", maxFibonacci)
		}
		began, this, next := time.Now(), big.NewInt(0), big.NewInt(1)
		for range a.Index {
			this, next = next, this.Add(this, next)
		}
		return value.TupleOf(value.IntOf(this), value.Float(time.Since(began).Seconds())), nil
	},
}

type collatzArgs struct {
	Start int `arg:"start,required" doc:"The positive number to start from."`
}

var collatz = decl.Query[collatzArgs, value.Value]{
	Name: "test.collatz", Doc: "Return the Collatz sequence from a number and the seconds that it took.",
	Run: func(_ context.Context, _ decl.Reader, a collatzArgs) (value.Value, error) {
		if a.Start < 1 {
			return nil, errors.New("start must be positive")
		}
		began, steps, one := time.Now(), value.ListOf(), big.NewInt(1)
		for n := big.NewInt(int64(a.Start)); n.Cmp(one) != 0; {
			steps.Append(value.IntOf(new(big.Int).Set(n)))
			if n.Bit(0) == 0 {
				n.Rsh(n, 1)
			} else {
				n.Add(n.Mul(n, big.NewInt(3)), one)
			}
		}
		return value.TupleOf(steps, value.Float(time.Since(began).Seconds())), nil
	},
}
