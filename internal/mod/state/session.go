package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/converge"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// A session is one function's view of the tree, with a fresh pillar.
type session struct {
	env     *decl.Env
	saltenv string // "" for all
	exclude []compile.Exclusion
	run     apply.Options
	tracked *converge.Run
	// syncs says that reading the top file also syncs the tree's Python extensions.
	syncs bool
}

// A refusal is an error that Salt returns as a list of messages.
type refusal struct {
	retcode  int
	messages []string
}

func (r *refusal) Error() string { return strings.Join(r.messages, "\n") }

// within opens a session for work, and turns faults in the tree or the pillar into Salt's lists of messages.
func (a commonArgs) within(ctx context.Context, env *decl.Env, work func(*session) (decl.Result, error)) (result decl.Result, _ error) {
	tracked := converge.Begin(env, a.isWhole())
	s, err := a.open(ctx, env.Fork(), tracked)
	if err == nil {
		result, err = work(s)
	} else if _, badPillar := errors.AsType[*refusal](err); !badPillar {
		tracked.Abandon()
	}
	tracked.End(err)
	if r, ok := errors.AsType[*refusal](err); ok {
		return decl.Result{Value: value.Strings(r.messages), Retcode: r.retcode}, nil
	}
	faults, ok := errors.AsType[compile.Errors](err)
	if _, located := errors.AsType[*diag.Error](err); !ok && !located {
		return result, err
	} else if !ok {
		faults = compile.Errors{err}
	}
	messages := value.ListOf()
	for _, fault := range faults {
		messages.Append(value.String(fault.Error()))
	}
	return decl.Result{Value: messages, Retcode: compileFailed}, nil
}

// isWhole reports whether the run is the minion's highstate, with nothing that makes it differ from what the master would push.
func (a commonArgs) isWhole() bool {
	return a.assigned && !a.Test.Value && !a.Mock && a.Exclude == nil && a.Pillar.IsEmpty() && a.SaltEnv == "" && a.PillarEnv == ""
}

func (a commonArgs) open(ctx context.Context, env *decl.Env, tracked *converge.Run) (_ *session, err error) {
	s := &session{tracked: tracked, env: env.In(a.SaltEnv), saltenv: cmp.Or(a.SaltEnv, env.Config.SaltEnv)}
	if env.Config.LockSaltEnv && a.SaltEnv != "" && a.SaltEnv != env.Config.SaltEnv {
		return nil, errors.New("lock_saltenv is enabled, saltenv cannot be changed")
	}
	if s.exclude, err = a.exclusions(); err != nil {
		return nil, err
	}
	override, err := a.Pillar.Open(ctx, env, a.PillarEnc)
	if err != nil {
		return nil, &refusal{pillarFailed, []string{err.Error()}}
	}
	s.run = apply.Options{Mock: a.Mock, Pillar: decl.PillarRequest{SaltEnv: a.SaltEnv, PillarEnv: a.PillarEnv, Override: override}}
	if err := s.syncKinds(ctx, a.SyncMods); err != nil {
		return nil, err
	}
	fresh, err := s.compilePillar(ctx)
	if err != nil {
		return nil, err
	}
	if s.run.Dry, err = a.isDry(ctx, env, fresh, override); err != nil {
		return nil, err
	}
	env.Opts().Set("test", value.Bool(s.run.Dry))
	for key, setting := range value.MapOf("saltenv", a.SaltEnv, "pillarenv", a.PillarEnv).Fields() {
		if value.Truthy(setting) {
			env.Opts().Set(key, setting)
		}
	}
	a.warnOfOthers(env)
	return s, tracked.Open(ctx, fresh, s.run.Dry)
}

// compilePillar gives the session a fresh pillar, and refuses one with errors.
func (s *session) compilePillar(ctx context.Context) (*value.Map, error) {
	defer s.env.Profile.Since(time.Now(), profile.Template, "(the pillar)")
	fresh, err := s.env.Node.CompilePillar(ctx, s.run.Pillar)
	if err != nil {
		return nil, err
	} else if faults := pillar.Errors(fresh); len(faults) > 0 {
		return nil, &refusal{pillarFailed, append([]string{"Pillar failed to render with the following messages:"}, faults...)}
	}
	s.env.SetPillar(fresh)
	return fresh, nil
}

// isDry follows Salt: without the argument, Test=True or a test setting in the options, grains or pillar counts.
func (a commonArgs) isDry(ctx context.Context, env *decl.Env, pillar, override *value.Map) (bool, error) {
	if a.Test.Set {
		return a.Test.Value, nil
	}
	for name, v := range a.Other.Fields() {
		if strings.EqualFold(name, "test") {
			return value.Truthy(v), nil
		}
	}
	grains, err := env.Grains(ctx)
	yes := value.Bool(true)
	return value.Truthy(env.Opts().Get("test")) || grains.Get("test") == yes || pillar.Get("test") == yes && !override.Has("test"), err
}

func (a commonArgs) warnOfOthers(env *decl.Env) {
	for name := range a.Other.Fields() {
		if !strings.HasPrefix(name, "__") && !strings.EqualFold(name, "test") {
			var known []string
			for _, p := range decl.Describe[options]() {
				known = append(known, p.Name)
			}
			env.Log.Warn(fmt.Sprintf("the argument '%s' is unknown, and is ignored%s", name, diag.DidYouMean(name, known)))
		}
	}
}

func (a commonArgs) exclusions() ([]compile.Exclusion, error) {
	switch given := a.Exclude.(type) {
	case nil:
		return nil, nil
	case value.String:
		return compile.ParseExclusions(value.Strings(value.CommaList(given)))
	}
	return compile.ParseExclusions(a.Exclude)
}

// named loads SLS files by name.
func (s *session) named(ctx context.Context, mods decl.Names) (*compile.High, error) {
	s.env.Opts().Set("saltenv", value.String(s.env.SaltEnv))
	refs := make([]top.Ref, len(mods))
	for i, name := range mods {
		refs[i] = top.Ref{SaltEnv: s.env.SaltEnv, SLS: name}
	}
	return compile.Load(ctx, s.env, refs)
}

func (s *session) matches(ctx context.Context, file string) ([]top.Ref, error) {
	return top.NewTree(s.env).States(ctx, cmp.Or(file, s.env.Config.StateTop), s.saltenv)
}

// assigned loads the SLS files that a top file gives the minion, or only those in whitelist.
func (s *session) assigned(ctx context.Context, file string, whitelist decl.Names) (*compile.High, error) {
	refs, err := s.syncedMatches(ctx, file)
	if err != nil {
		return nil, err
	}
	if len(whitelist) > 0 {
		refs = slices.DeleteFunc(refs, func(ref top.Ref) bool { return !slices.Contains(whitelist, ref.SLS) })
	}
	return compile.Load(ctx, s.env, refs)
}

func (s *session) graph(high *compile.High) (*compile.Graph, error) {
	high.Exclude(s.exclude...)
	return high.Graph(s.env.Config.DisabledRequisites)
}

func (s *session) apply(ctx context.Context, high *compile.High) (decl.Result, error) {
	g, err := s.graph(high)
	if err != nil {
		return decl.Result{}, err
	}
	results, err := s.tracked.Apply(ctx, s.env, g, s.run)
	if results.Failed() || len(results) == 0 { // Salt does not call a run without states a success
		return decl.Result{Value: results.Value(), Retcode: statesFailed}, err
	}
	return decl.Result{Value: results.Value()}, err
}
