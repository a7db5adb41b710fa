package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/value"
)

var runsStates = decl.Traits{Exclusive: true, Output: "highstate"}

type applyArgs struct {
	Mods decl.Names `arg:"mods" doc:"The SLS names to apply, separated by commas. Without them, the highstate."`
	highstateArgs
}

var applyStates = decl.Action[applyArgs, decl.Result]{
	Name: "state.apply", Doc: "Apply the given SLS files, or else the highstate.", Traits: runsStates,
	Run: applyNamed,
}

var testStates = decl.Action[applyArgs, decl.Result]{
	Name: "state.test", Doc: "Report what state.apply would change.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a applyArgs) (decl.Result, error) {
		a.Test = decl.Some(true)
		return applyNamed(ctx, w, a)
	},
}

func applyNamed(ctx context.Context, w decl.Writer, a applyArgs) (decl.Result, error) {
	if len(a.Mods) == 0 {
		return runHighstate(ctx, w, a.highstateArgs)
	}
	return runSLS(ctx, w, slsArgs{a.Mods, a.commonArgs})
}

type highstateArgs struct {
	commonArgs
	Whitelist decl.Names `arg:"whitelist" doc:"Of what the top file gives, apply only these SLS names."`
}

var highstate = decl.Action[highstateArgs, decl.Result]{
	Name: "state.highstate", Doc: "Apply what the top file gives this minion.", Traits: runsStates,
	Run: runHighstate,
}

func runHighstate(ctx context.Context, w decl.Writer, a highstateArgs) (decl.Result, error) {
	disabled, err := apply.Disabled(ctx, w.Env)
	if err != nil || slices.Contains(disabled, "highstate") {
		return decl.Result{Value: value.MapOf(
			"name", "Salt highstate run is disabled. To re-enable, run state.enable highstate", "result", "False", "comment", "Disabled")}, err
	}
	a.assigned = len(a.Whitelist) == 0
	return runTop(ctx, w, topArgs{highstateArgs: a})
}

type topArgs struct {
	File string `arg:"topfn,required" doc:"The top file's path in the file roots."`
	highstateArgs
}

var topFile = decl.Action[topArgs, decl.Result]{
	Name: "state.top", Doc: "Apply what another top file gives this minion.", Traits: runsStates,
	Run: runTop,
}

func runTop(ctx context.Context, w decl.Writer, a topArgs) (decl.Result, error) {
	return a.within(ctx, w.Env, func(s *session) (decl.Result, error) {
		s.syncs = true
		high, err := s.assigned(ctx, a.File, a.Whitelist)
		if err != nil {
			return decl.Result{}, err
		}
		if high.Data.Len() == 0 {
			return decl.Result{Retcode: statesFailed, Value: value.MapOf("no_|-states_|-states_|-None", value.MapOf(
				"result", false, "comment", "No Top file or master_tops data matches found: no top file gives this minion any states.",
				"name", "No States", "changes", value.NewMap(), "__run_num__", 0))}, nil
		}
		return s.apply(ctx, high)
	})
}

type slsArgs struct {
	Mods decl.Names `arg:"mods,required" doc:"SLS names, separated by commas."`
	commonArgs
}

var sls = decl.Action[slsArgs, decl.Result]{
	Name: "state.sls", Doc: "Apply the given SLS files.", Traits: runsStates,
	Run: runSLS,
}

func runSLS(ctx context.Context, w decl.Writer, a slsArgs) (decl.Result, error) {
	return a.applyLoaded(ctx, w, func(s *session) (*compile.High, error) { return s.enabled(ctx, a.Mods) })
}

func (a commonArgs) applyLoaded(ctx context.Context, w decl.Writer, load func(*session) (*compile.High, error)) (decl.Result, error) {
	return a.within(ctx, w.Env, func(s *session) (decl.Result, error) {
		high, err := load(s)
		if err != nil {
			return decl.Result{}, err
		}
		return s.apply(ctx, high)
	})
}

type slsIDArgs struct {
	ID string `arg:"id_,required" doc:"The ID to run."`
	slsArgs
}

var slsID = decl.Action[slsIDArgs, decl.Result]{
	Name: "state.sls_id", Doc: "Apply one ID of the given SLS files, and what it depends on.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a slsIDArgs) (decl.Result, error) {
		return a.applyLoaded(ctx, w, func(s *session) (*compile.High, error) {
			s.run.Wanted = func(state *compile.State) bool { return state.ID == a.ID }
			high, err := s.enabled(ctx, a.Mods)
			if err == nil && !high.Data.Has(a.ID) {
				err = fmt.Errorf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'", a.ID, strings.Join(a.Mods, ","), s.env.SaltEnv)
			}
			return high, err
		})
	},
}

type singleArgs struct {
	Function string `arg:"fun,required" doc:"The state function, such as pkg.installed."`
	Name     string `arg:"name,required" doc:"The state's name."`
	runOptions
	Args *value.Map `arg:"**" doc:"The state's other arguments."`
}

// runOptions are the few options that a lone state does not get as its own arguments.
type runOptions struct {
	Test       decl.Opt[bool]  `arg:"test" doc:"Only report what would change."`
	Queue      value.Value     `arg:"queue" doc:"Wait for other state runs to end, instead of failing."`
	Concurrent bool            `arg:"concurrent" default:"false" doc:"Run even while another state run does."`
	Pillar     pillar.Argument `arg:"pillar" doc:"Data to merge over the pillar, for this call."`
	PillarEnc  string          `arg:"pillar_enc" doc:"The renderer that decrypts pillar."`
	SaltEnv    string          `arg:"saltenv" doc:"The environment of salt:// addresses."`
	PillarEnv  string          `arg:"pillarenv" doc:"The only pillar environment to use."`
	Mock       bool            `arg:"mock" default:"false" doc:"Do not call the state."`
}

var single = decl.Action[singleArgs, decl.Result]{
	Name: "state.single", Doc: "Run one state function.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a singleArgs) (decl.Result, error) {
		args := value.MapOf("name", a.Name)
		args.Update(a.Args)
		return a.runOne(ctx, w, a.Name, a.Function, args)
	},
}

func (o runOptions) runOne(ctx context.Context, w decl.Writer, id, function string, args *value.Map) (decl.Result, error) {
	common := commonArgs{options: options{
		Test: o.Test, Pillar: o.Pillar, PillarEnc: o.PillarEnc, SaltEnv: o.SaltEnv, PillarEnv: o.PillarEnv, Mock: o.Mock,
	}, Other: value.NewMap()}
	for name, v := range args.Fields() {
		if strings.EqualFold(name, "test") {
			common.Other.Set(name, v)
		}
	}
	return common.applyLoaded(ctx, w, func(s *session) (*compile.High, error) {
		if _, err := w.Registry.State(function); err != nil {
			return nil, &refusal{compileFailed, []string{fmt.Sprintf("Specified state '%s' was not found: %v", function, err)}}
		}
		return compile.LoadState(s.env, id, function, args), nil
	})
}

type lowArgs struct {
	Data *value.Map `arg:"data,required" doc:"One compiled state, with the keys state, fun and name."`
	runOptions
}

var low = decl.Action[lowArgs, decl.Result]{
	Name: "state.low", Doc: "Run one compiled state, and return its result alone.", Traits: decl.Traits{Exclusive: true},
	Run: func(ctx context.Context, w decl.Writer, a lowArgs) (decl.Result, error) {
		if !a.Data.Has("state") || !a.Data.Has("fun") || !a.Data.Has("name") {
			return decl.Result{}, errors.New("data needs the keys state, fun and name")
		}
		id := cmp.Or(a.Data.Text("__id__"), a.Data.Text("name"))
		result, err := a.runOne(ctx, w, id, a.Data.Text("state")+"."+a.Data.Text("fun"), a.Data)
		if byTag, ok := result.Value.(*value.Map); ok && byTag.Len() == 1 {
			result.Value, _ = byTag.LookupKey(byTag.Keys()[0])
		}
		return result, err
	},
}

type highArgs struct {
	Data *value.Map `arg:"data,required" doc:"Declarations by ID, as state.show_sls prints them."`
	commonArgs
}

var high = decl.Action[highArgs, decl.Result]{
	Name: "state.high", Doc: "Run the states in the given high data.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a highArgs) (decl.Result, error) {
		return a.applyLoaded(ctx, w, func(s *session) (*compile.High, error) { return compile.LoadData(s.env, a.Data) })
	},
}

type templateArgs struct {
	Template string `arg:"tem,required" doc:"The template."`
	commonArgs
}

var template = decl.Action[templateArgs, decl.Result]{
	Name: "state.template", Doc: "Run the states in an SLS file, given by its path on the minion.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a templateArgs) (decl.Result, error) {
		path := strings.TrimSuffix(a.Template, ".sls") + ".sls"
		text, err := w.ReadFile(path)
		if err != nil {
			return decl.Result{}, err
		}
		return a.runSource(ctx, w, render.Source{Path: path, SLS: path, Text: string(text)})
	},
}

var templateText = decl.Action[templateArgs, decl.Result]{
	Name: "state.template_str", Doc: "Run the states in the given SLS text.", Traits: runsStates,
	Run: func(ctx context.Context, w decl.Writer, a templateArgs) (decl.Result, error) {
		return a.runSource(ctx, w, render.Source{Text: a.Template})
	},
}

func (a commonArgs) runSource(ctx context.Context, w decl.Writer, src render.Source) (decl.Result, error) {
	return a.applyLoaded(ctx, w, func(s *session) (*compile.High, error) {
		src.SaltEnv = s.env.SaltEnv
		return compile.LoadSource(ctx, s.env, src)
	})
}
