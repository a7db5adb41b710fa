package reactor

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const user = "Reactor"

// callArgs are the two ways to give a reaction's function its arguments.
type callArgs struct {
	Args       []value.Value `arg:"args"` // named where an item is a mapping
	Positional []value.Value `arg:"arg"`
	Named      *value.Map    `arg:"kwarg"`
	Order      value.Value   `arg:"order"` // a file's reactions always go in the order written
}

func (a callArgs) merged() value.Args {
	args := value.Args{Positional: a.Positional, Named: a.Named.Clone()}
	for _, item := range a.Args {
		if named, ok := item.(*value.Map); ok {
			args.Named.Update(named)
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}

type localArgs struct {
	callArgs
	Target     value.Value `arg:"tgt,required"`
	TargetType string      `arg:"tgt_type,alias=expr_form"`
	Delimiter  string      `arg:"delimiter"`
	Timeout    float64     `arg:"timeout"`
	TTL        float64     `arg:"ttl"`
	Batch      string      `arg:"batch"`
	Metadata   value.Value `arg:"metadata"`
	runner.Returners
	Other *value.Map `arg:"**"`
}

type masterArgs struct {
	callArgs
	Other *value.Map `arg:"**"` // the older way to name arguments
}

func (r *Reactors) order(reaction reaction) (ledger.Order, error) {
	switch kind, function, _ := strings.Cut(reaction.function, "."); kind {
	case "local", "cmd":
		return r.onMinions(reaction, function)
	case "runner", "wheel":
		return r.onMaster(reaction, reaction.function)
	case "caller":
		return r.onMaster(reaction, "runner.salt.cmd", value.String(function))
	}
	return ledger.Order{}, fmt.Errorf("'%s' does not start with local, runner, wheel or caller", reaction.function)
}

func (r *Reactors) onMinions(reaction reaction, function string) (ledger.Order, error) {
	a, err := decl.Bind[localArgs](value.Args{Named: reaction.args})
	if err != nil {
		return ledger.Order{}, err
	}
	for name := range a.Other.Fields() {
		r.runners.Log.Warn(reaction.explain(fmt.Errorf("'%s' is ignored; the function's arguments go under args", name)).Error())
	}
	submission, err := runner.Command{
		Requester: runner.Requester{User: user}.Within(a.Timeout), Target: a.Target, TargetType: a.TargetType,
		Function: function, Args: runner.InlineNames(a.merged()), Returners: a.Returners,
	}.Submission()
	if err != nil {
		return ledger.Order{}, err
	}
	submission.Job.Delimiter, submission.Batch, submission.TtlMs = a.Delimiter, a.Batch, int64(a.TTL*1000)
	if submission.Job.Metadata, err = wire.Pack(a.Metadata); err != nil {
		return ledger.Order{}, err
	}
	return r.runners.Dispatcher.Prepare(submission)
}

func (r *Reactors) onMaster(reaction reaction, function string, leading ...value.Value) (ledger.Order, error) {
	a, err := decl.Bind[masterArgs](value.Args{Named: reaction.args})
	if err != nil {
		return ledger.Order{}, err
	}
	if _, err := r.runners.Find(function); err != nil {
		return ledger.Order{}, err
	}
	args := a.merged()
	args.Positional = append(leading, args.Positional...)
	args.Named.Update(a.Other)
	spec, err := r.runners.NewJob(runner.Requester{User: user}, function, args)
	return ledger.OnMaster(spec), err
}
