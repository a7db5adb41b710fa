// Package orch runs orchestrations. Each is rendered once and stored, and each step commits
// with the job that it starts, so a master that restarts goes on where it was.
package orch

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

// options are the arguments that every kind of orchestration has.
type options struct {
	SaltEnv   string          `arg:"saltenv" default:"base" doc:"The environment of the SLS files."`
	Test      bool            `arg:"test" doc:"Only report what would change."`
	Exclude   value.Value     `arg:"exclude" doc:"Steps to leave out: SLS names separated by commas, or a list of {sls: NAME} and {id: ID}."`
	Pillar    pillar.Argument `arg:"pillar" doc:"Data to merge over the master's pillar."`
	PillarEnv string          `arg:"pillarenv" doc:"The only pillar environment to use."`
	PillarEnc string          `arg:"pillar_enc" doc:"The renderer that decrypts pillar."`
	JID       string          `arg:"orchestration_jid,unsupported" doc:"The orchestration's job id."`
}

type orchestrateArgs struct {
	Mods []string `arg:"mods,required" doc:"SLS names, separated by commas."`
	options
}

type highArgs struct {
	Data *value.Map `arg:"data,required" doc:"Declarations by ID."`
	options
}

type singleArgs struct {
	Function string     `arg:"fun,required" doc:"The state function, such as salt.wheel."`
	Name     string     `arg:"name,required" doc:"The state's name."`
	Test     bool       `arg:"test" doc:"Only report what would change."`
	Args     *value.Map `arg:"**" doc:"The state's other arguments."`
}

type engine struct {
	*runner.Services
	// registry has every function and state, and the salt.* states that only an orchestration can run.
	registry func() *decl.Registry
}

// Module returns the runners that orchestrate.
func Module(s *runner.Services) decl.Module {
	e := &engine{s, sync.OnceValue(func() *decl.Registry { return decl.NewRegistry(append(builtin.Modules(), Steps)...) })}
	return decl.Module{Name: "state", Defs: []decl.Def{
		&decl.Action[orchestrateArgs, decl.Result]{
			Name: "state.orchestrate", Doc: "Run the steps in the given SLS files on the master.",
			Traits: decl.Traits{Resumable: true, Aliases: []string{"state.orch", "state.sls"}},
			Run: func(ctx context.Context, w decl.Writer, a orchestrateArgs) (decl.Result, error) {
				result, err := e.orchestrate(ctx, w.Env, a.options, a.load)
				wrapped := value.MapOf("data", result.Value, "outputter", result.Outputter, "retcode", result.Retcode)
				return decl.Result{Value: wrapped, Retcode: result.Retcode}, err
			},
		},
		&decl.Action[highArgs, decl.Result]{
			Name: "state.orchestrate_high", Doc: "Run the steps in the given high data on the master.", Traits: decl.Traits{Resumable: true},
			Run: func(ctx context.Context, w decl.Writer, a highArgs) (decl.Result, error) {
				return e.orchestrate(ctx, w.Env, a.options, func(_ context.Context, env *decl.Env) (*compile.High, error) {
					return compile.LoadData(env, a.Data)
				})
			},
		},
		&decl.Action[singleArgs, decl.Result]{
			Name: "state.orchestrate_single", Doc: "Run one step on the master.", Traits: decl.Traits{Resumable: true},
			Run: func(ctx context.Context, w decl.Writer, a singleArgs) (decl.Result, error) {
				return e.orchestrate(ctx, w.Env, options{Test: a.Test}, func(_ context.Context, env *decl.Env) (*compile.High, error) {
					a.Args.Set("name", value.String(a.Name))
					return compile.LoadState(env, a.Name, a.Function, a.Args), nil
				})
			},
		},
		&decl.Query[orchestrateArgs, decl.Result]{
			Name: "state.orchestrate_show_sls", Doc: "Show the steps in the given SLS files.",
			Traits: decl.Traits{Aliases: []string{"state.orch_show_sls"}},
			Run:    e.show,
		},
	}}
}

func (e *engine) show(ctx context.Context, h decl.Reader, a orchestrateArgs) (decl.Result, error) {
	env, release, err := e.newEnv(h.Env, a.options)
	if err != nil {
		return decl.Result{}, err
	}
	defer release()
	high, err := render(ctx, env, a.options, a.load)
	if err != nil {
		return decl.Result{Value: value.MapOf(e.Config.ID, messages(err)), Retcode: job.RetcodeError}, nil
	}
	return decl.ResultOf(value.MapOf(e.Config.ID, high.Data)), nil
}

func (e *engine) newEnv(runnerEnv *decl.Env, o options) (_ *decl.Env, release func(), _ error) {
	env, release, err := e.LocalEnv(runnerEnv.JID, e.registry())
	if err != nil {
		return nil, nil, err
	}
	env.Log = runnerEnv.Log
	env.Opts().Set("test", value.Bool(o.Test))
	return env.In(o.SaltEnv), release, nil
}

func (e *engine) orchestrate(ctx context.Context, runnerEnv *decl.Env, o options, load loader) (decl.Result, error) {
	env, release, err := e.newEnv(runnerEnv, o)
	if err != nil {
		return decl.Result{}, err
	}
	defer release()
	r := decl.Shared[run](env)
	r.Services, r.jid, r.requester, r.attempts = e.Services, job.ID(env.JID), runner.RequesterOf(runnerEnv), map[string]int{}
	var results apply.Results
	graph, err := r.plan(ctx, env, o, load)
	var request decl.PillarRequest
	if err == nil {
		request, err = o.pillarRequest(ctx, env)
	}
	if err == nil {
		results, err = apply.Run(ctx, env, graph, apply.Options{
			Dry: o.Test, Pillar: request,
			Around: func(s *compile.State, take func() *apply.Result) *apply.Result { return r.once(ctx, env, s, take) },
		})
	}
	data, retcode := value.Value(results.Value()), 0
	if err != nil {
		data = messages(err)
	}
	if err != nil || results.Failed() {
		retcode = job.RetcodeError
	}
	return decl.Result{Value: value.MapOf(e.Config.ID, data), Retcode: retcode, Outputter: "highstate"}, nil
}

// messages is Salt's form for states that did not compile.
func messages(err error) value.Value {
	faults, ok := errors.AsType[compile.Errors](err)
	if !ok {
		faults = compile.Errors{err}
	}
	lines := value.ListOf()
	for _, fault := range faults {
		lines.Append(value.String(fault.Error()))
	}
	return lines
}

// commaList also splits the items of a list.
func commaList(items []string) []string {
	return value.CommaList(value.String(strings.Join(items, ",")))
}
