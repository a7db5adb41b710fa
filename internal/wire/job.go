package wire

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

// NewCall packs a call.
func NewCall(function string, args value.Args) (*Call, error) {
	positional, err1 := Pack(value.ListOf(args.Positional...))
	named, err2 := Pack(args.Named)
	return &Call{Function: function, Positional: positional, Named: named}, errors.Join(err1, err2)
}

// Args unpacks the call's arguments.
func (c *Call) Args() (value.Args, error) {
	positional, err1 := Unpack(c.GetPositional())
	named, err2 := UnpackMap(c.GetNamed(), MaxUnpacked)
	items, _ := value.Items(positional)
	return value.Args{Positional: items, Named: named}, errors.Join(err1, err2)
}

// shownArgs are the arguments as Salt lists them: the named ones come last, in a marked map.
func (c *Call) shownArgs() value.Value {
	args, _ := c.Args()
	shown := value.ListOf(args.Positional...)
	if args.Named.Len() > 0 {
		named := args.Named.Clone()
		named.Set("__kwarg__", value.Bool(true))
		shown.Append(named)
	}
	return shown
}

// Fun is the job's function as Salt shows it: a name, or a list of them for a compound job.
func (j *Job) Fun() value.Value {
	return j.perCall(func(c *Call) value.Value { return value.String(c.GetFunction()) })
}

// Arg is the job's arguments as Salt shows them.
func (j *Job) Arg() value.Value { return j.perCall((*Call).shownArgs) }

// RunnerArg is the arguments of a job on the master, as Salt shows them.
func (j *Job) RunnerArg() value.Value {
	return j.perCall(func(c *Call) value.Value {
		args, _ := c.Args()
		shown, named := value.ListOf(args.Positional...), args.Named.Clone()
		if strings.HasPrefix(c.GetFunction(), "runner.state.orch") {
			named.Set("orchestration_jid", value.String(j.GetJid()))
		}
		if named.Len() > 0 {
			shown.Append(named)
		}
		return shown
	})
}

// Tgt is the job's target expression.
func (j *Job) Tgt() value.Value { return Readable(j.GetTarget()) }

func (j *Job) perCall(show func(*Call) value.Value) value.Value {
	if !j.GetCompound() && len(j.GetCalls()) == 1 {
		return show(j.GetCalls()[0])
	}
	all := value.ListOf()
	for _, call := range j.GetCalls() {
		all.Append(show(call))
	}
	return all
}

// Readable unpacks data that is only to be shown. What cannot be read becomes a text that says so.
func Readable(packed []byte) value.Value {
	v, err := Unpack(packed)
	if err != nil {
		return value.String(fmt.Sprintf("This data cannot be read: %v", err))
	}
	return v
}

// NewResult packs a result. One that cannot be sent becomes a failure that says why.
func NewResult(outcome job.Outcome, v value.Value, outputter string) *Result {
	packed, err := Pack(v)
	if err != nil {
		return Ended(job.Failed, "The job ended as %s, but its result cannot be sent: %v", outcome.State, err)
	}
	return &Result{State: string(outcome.State), Retcode: int64(outcome.Retcode), Value: packed, Outputter: outputter}
}

// Ended is the result of a job that did not return by itself.
func Ended(state job.State, format string, args ...any) *Result {
	return NewResult(job.Outcome{State: state, Retcode: job.RetcodeError}, value.String(fmt.Sprintf(format, args...)), "")
}

// Outcome returns the result's state and return code.
func (r *Result) Outcome() job.Outcome {
	return job.Outcome{State: job.State(r.GetState()), Retcode: int(r.GetRetcode())}
}

// Check refuses a result from a minion whose parts contradict each other.
func (r *Result) Check() error {
	outcome := r.Outcome()
	if !outcome.State.Reportable() || (outcome.State == job.Succeeded) != (outcome.Retcode == 0) || len(r.GetOutputter()) > 64 {
		return fmt.Errorf("a job cannot end as %.40q with the return code %d", outcome.State, outcome.Retcode)
	}
	if err := checkTimings(r.GetTimings()); err != nil {
		return err
	}
	if proto.Size(r.GetFindings()) > MaxFindings {
		return fmt.Errorf("a state run's findings are %w", ErrTooLarge)
	}
	return nil
}
