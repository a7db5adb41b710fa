// Package publish lets a minion run functions on other minions, and on its master.
package publish

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Module holds the publish functions.
var Module = decl.Module{Name: "publish", Defs: []decl.Def{&publish, &fullData, &runner}}

type publishArgs struct {
	Target     value.Value   `arg:"tgt,required" doc:"The minions to run it on."`
	Function   string        `arg:"fun,required" doc:"The function to run."`
	Args       []value.Value `arg:"arg" doc:"Its arguments. Text is read as on the command line."`
	TargetType string        `arg:"tgt_type,alias=expr_form" default:"glob" doc:"The kind of target. Pillar must match exactly."`
	Returner   string        `arg:"returner" doc:"Returners that get each result from its minion, separated by commas."`
	Timeout    float64       `arg:"timeout" default:"5" doc:"Seconds to wait for results."`
	Via        string        `arg:"via_master" doc:"Which of this minion's masters to ask."`
}

var publish = decl.Action[publishArgs, decl.Result]{
	Name: "publish.publish",
	Doc:  "Run a function on other minions, if the master's peer setting allows it, and return what each returned in time.",
	Run: func(ctx context.Context, w decl.Writer, a publishArgs) (decl.Result, error) {
		return a.send(ctx, w, func(r decl.Result) value.Value { return r.Value })
	},
}

var fullData = decl.Action[publishArgs, decl.Result]{
	Name: "publish.full_data",
	Doc:  "The same as publish.publish, with each result under ret.",
	Run: func(ctx context.Context, w decl.Writer, a publishArgs) (decl.Result, error) {
		return a.send(ctx, w, func(r decl.Result) value.Value {
			full := value.MapOf("ret", r.Value)
			if r.Outputter != "" {
				full.Set("out", value.String(r.Outputter))
			}
			return full
		})
	},
}

func (a publishArgs) send(ctx context.Context, w decl.Writer, show func(decl.Result) value.Value) (decl.Result, error) {
	if a.Target == nil {
		return decl.Result{}, errors.New("tgt names no minion")
	}
	results, ok := ask(ctx, w, decl.Publication{
		Target: a.Target, TargetType: a.TargetType, Function: a.Function, Args: parseArgs(a.Args), Timeout: seconds(a.Timeout), Via: a.Via,
		Returners: value.CommaList(value.String(a.Returner)),
	})
	if !ok {
		return refused(), nil
	} else if results == nil {
		return decl.Result{Retcode: job.RetcodeError}, nil
	}
	shown := value.NewMap()
	for _, minion := range slices.Sorted(maps.Keys(results)) {
		shown.Set(minion, show(results[minion]))
	}
	return decl.Result{Value: shown}, nil
}

type runnerArgs struct {
	Function string        `arg:"fun,required" doc:"The runner to call."`
	Args     []value.Value `arg:"arg" doc:"Its arguments. Text is read as on the command line."`
	Timeout  float64       `arg:"timeout" default:"60" doc:"Seconds to wait for its result."`
}

var runner = decl.Action[runnerArgs, decl.Result]{
	Name: "publish.runner",
	Doc:  "Call a runner on the master, if its peer_run setting allows it.",
	Run: func(ctx context.Context, w decl.Writer, a runnerArgs) (decl.Result, error) {
		results, ok := ask(ctx, w, decl.Publication{Function: "runner." + a.Function, Args: parseArgs(a.Args), Timeout: seconds(a.Timeout)})
		if !ok {
			return refused(), nil
		}
		for _, result := range results {
			return result, nil
		}
		return decl.Result{}, errors.New("the runner has started, but has not ended within the timeout")
	},
}

// ask logs a refusal and does not raise it, because templates expect an empty mapping.
func ask(ctx context.Context, w decl.Writer, p decl.Publication) (_ map[string]decl.Result, ok bool) {
	if w.Publisher == nil {
		w.Log.Error("only a minion with a master can publish", "function", p.Function)
		return nil, false
	}
	results, err := w.Publisher.Publish(ctx, p)
	if err != nil {
		w.Log.Error("cannot publish", "error", err)
	}
	return results, err == nil
}

func refused() decl.Result { return decl.Result{Value: value.NewMap(), Retcode: job.RetcodeError} }

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

func parseArgs(items []value.Value) value.Args {
	args := value.Args{Named: value.NewMap()}
	for _, item := range items {
		if word, ok := item.(value.String); ok {
			parsed := yaml.ParseArgs([]string{string(word)})
			args.Positional = append(args.Positional, parsed.Positional...)
			args.Named.Update(parsed.Named)
		} else if named, ok := item.(*value.Map); ok && value.Truthy(named.Get("__kwarg__")) {
			args.Named.Update(named)
			args.Named.Delete("__kwarg__")
		} else {
			args.Positional = append(args.Positional, item)
		}
	}
	return args
}
