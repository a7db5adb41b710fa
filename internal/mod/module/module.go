// Package module is Salt's module state: calling execution functions from a state run.
package module

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module states.
var Module = decl.Module{Name: "module", Defs: []decl.Def{&run, &wait}}

type runArgs struct {
	Name     string     `arg:"name,required" doc:"In the older form, the function to call."`
	Returner string     `arg:"returner" doc:"A returner that gets the result."`
	Given    *value.Map `arg:"**" doc:"Functions, each with a list of its arguments. In the older form, the arguments; m_ goes before name, fun, names, state and saltenv."`
}

var run = decl.State[runArgs]{
	Name: "module.run", Doc: "Call execution functions.", Always: true, Plan: plan, Watch: plan,
}

var wait = decl.State[runArgs]{
	Name: "module.wait", Aliases: []string{"module.watch"},
	Doc:   "Call execution functions only when something that it watches has changed.",
	Plan:  func(context.Context, decl.Reader, runArgs) (decl.Plan, error) { return decl.Plan{}, nil },
	Watch: plan,
}

func plan(_ context.Context, h decl.Reader, a runArgs) (decl.Plan, error) {
	var calls []call
	for name, given := range a.Given.Fields() {
		if strings.Contains(name, ".") {
			calls = append(calls, keyedCall(name, given))
		}
	}
	if calls == nil {
		return planLegacy(h, a)
	}
	return planKeyed(h, a, calls)
}

// call also gives the result to the returner.
func (a runArgs) call(ctx context.Context, w decl.Writer, function string, args value.Args) (decl.Result, error) {
	if a.Returner != "" && w.Return == nil {
		return decl.Result{}, errors.New("returner is supported only on a minion")
	}
	result, err := w.Call(ctx, decl.FromState, function, args)
	if a.Returner != "" && err == nil {
		w.Return(ctx, w.Env, []string{a.Returner}, value.MapOf("id", w.Config.ID, "ret", result.Value, "fun", function,
			"jid", job.NextID(time.Now(), ""), "return", result.Value, "success", !failed(result.Value)))
	}
	return result, err
}

type call struct {
	key  string // the function, perhaps followed by ":" and a label that lets it be called twice
	args value.Args
}

func (c call) function() string {
	name, _, _ := strings.Cut(c.key, ":")
	return name
}

// keyedCall reads a list in which mappings are named arguments, and anything else is positional.
func keyedCall(key string, given value.Value) call {
	c := call{key, value.Args{Named: value.NewMap()}}
	for _, item := range value.Listed(given) {
		if named, ok := item.(*value.Map); ok {
			c.args.Named.Update(named)
		} else {
			c.args.Positional = append(c.args.Positional, item)
		}
	}
	return c
}

func planKeyed(h decl.Reader, a runArgs, calls []call) (decl.Plan, error) {
	var keys, would []string
	for _, c := range calls {
		if _, err := h.Registry.Function(c.function()); err != nil {
			return decl.Plan{}, fmt.Errorf("Unavailable function: %w", err)
		}
		keys, would = append(keys, c.key), append(would, "Function "+c.key+" to be executed.")
	}
	p := decl.Steps(decl.Step{
		Would: strings.Join(would, " "),
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			return a.callAll(ctx, w, calls, report)
		},
	})
	p.Extra = value.MapOf("name", keys)
	return p, nil
}

// callAll makes every call, also after one has failed.
func (a runArgs) callAll(ctx context.Context, w decl.Writer, calls []call, report *decl.Report) error {
	report.Changes = value.NewMap()
	var failures, successes []string
	for _, c := range calls {
		result, err := a.call(ctx, w, c.function(), c.args)
		switch {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", c.key, err))
		case failed(result.Value):
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", c.key, summary(result.Value, value.Str(result.Value))))
		default:
			successes = append(successes, c.key+": "+summary(result.Value, "Success"))
			report.Changes.Set(c.key, result.Value)
		}
	}
	report.Comment = strings.Join(slices.Concat(failures, successes), ", ")
	if failures != nil {
		return errors.New(report.Comment)
	}
	return nil
}

func summary(returned value.Value, ofPlainMap string) string {
	m, isMap := returned.(*value.Map)
	switch {
	case !isMap:
		return value.Str(returned)
	case m.Has("comment"):
		return m.Text("comment")
	}
	return ofPlainMap
}

// failed reports whether what a function returned says that it failed.
func failed(returned value.Value) bool {
	m, isMap := returned.(*value.Map)
	if !isMap {
		return returned == value.Bool(false)
	}
	if result, ok := m.Get("result").(value.Bool); ok {
		return !bool(result)
	}
	return value.Truthy(m.Get("retcode")) || holdsFalseResult(m, 0)
}

// holdsFalseResult finds a failure in nested results, such as those of a state run.
func holdsFalseResult(m *value.Map, depth int) bool {
	for _, v := range m.All() {
		if inner, ok := v.(*value.Map); ok && depth < value.MaxDepth {
			if inner.Get("result") == value.Bool(false) || holdsFalseResult(inner, depth+1) {
				return true
			}
		}
	}
	return false
}
