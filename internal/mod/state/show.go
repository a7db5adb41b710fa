package state

import (
	"context"
	"slices"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

var showsStates = decl.Traits{Place: decl.InChild}

// A view is what a function shows of the loaded states.
type view func(*session, *compile.High) (value.Value, error)

func (a commonArgs) show(ctx context.Context, h decl.Reader, load func(*session) (*compile.High, error), v view) (decl.Result, error) {
	return a.within(ctx, h.Env, func(s *session) (result decl.Result, _ error) {
		high, err := load(s)
		if err == nil {
			result.Value, err = v(s, high)
		}
		return result, err
	})
}

func (a commonArgs) showAssigned(ctx context.Context, h decl.Reader, v view) (decl.Result, error) {
	return a.show(ctx, h, func(s *session) (*compile.High, error) { return s.assigned(ctx, "", nil) }, v)
}

func (a slsArgs) showNamed(ctx context.Context, h decl.Reader, v view) (decl.Result, error) {
	return a.show(ctx, h, func(s *session) (*compile.High, error) { return s.named(ctx, a.Mods) }, v)
}

func highData(_ *session, high *compile.High) (value.Value, error) { return high.Data, nil }

var showHighstate = decl.Query[commonArgs, decl.Result]{
	Name: "state.show_highstate", Doc: "Show the declarations that the top file gives this minion.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a commonArgs) (decl.Result, error) {
		return a.showAssigned(ctx, h, highData)
	},
}

var showLowstate = decl.Query[commonArgs, decl.Result]{
	Name: "state.show_lowstate", Doc: "Show the compiled states of the highstate, in order.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a commonArgs) (decl.Result, error) {
		return a.showAssigned(ctx, h, func(s *session, high *compile.High) (value.Value, error) {
			g, err := s.graph(high)
			return g.Low(), err
		})
	},
}

var showStates = decl.Query[commonArgs, decl.Result]{
	Name: "state.show_states", Doc: "List the SLS files that have states in the highstate, in order.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a commonArgs) (decl.Result, error) {
		return a.showAssigned(ctx, h, func(s *session, high *compile.High) (value.Value, error) {
			g, err := s.graph(high)
			files := value.NewMap()
			for _, state := range g.States {
				files.Set(state.SLS, nil)
			}
			return value.ListOf(files.Keys()...), err
		})
	},
}

var showSLS = decl.Query[slsArgs, decl.Result]{
	Name: "state.show_sls", Doc: "Show the declarations in the given SLS files.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a slsArgs) (decl.Result, error) {
		return a.showNamed(ctx, h, highData)
	},
}

var showLowSLS = decl.Query[slsArgs, decl.Result]{
	Name: "state.show_low_sls", Doc: "Show the states of the given SLS files in order, before extend and the _in forms apply.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a slsArgs) (decl.Result, error) {
		return a.showNamed(ctx, h, func(_ *session, high *compile.High) (value.Value, error) {
			g, err := high.Written()
			return g.Low(), err
		})
	},
}

var slsExists = decl.Query[slsArgs, decl.Result]{
	Name: "state.sls_exists", Doc: "Report whether the given SLS files exist and render.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a slsArgs) (decl.Result, error) {
		return a.within(ctx, h.Env, func(s *session) (decl.Result, error) {
			_, err := s.named(ctx, a.Mods)
			return decl.ResultOf(err == nil), ctx.Err()
		})
	},
}

type idExistsArgs struct {
	IDs decl.Names `arg:"ids,required" doc:"IDs, separated by commas."`
	slsArgs
}

var idExists = decl.Query[idExistsArgs, decl.Result]{
	Name: "state.id_exists", Doc: "Report whether the given SLS files declare all of the IDs.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a idExistsArgs) (decl.Result, error) {
		return a.showNamed(ctx, h, func(_ *session, high *compile.High) (value.Value, error) {
			return value.Bool(!slices.ContainsFunc(a.IDs, func(id string) bool { return !high.Data.Has(id) })), nil
		})
	},
}

var showTop = decl.Query[commonArgs, decl.Result]{
	Name: "state.show_top", Doc: "Show the SLS names that the top file gives this minion, by environment.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a commonArgs) (decl.Result, error) {
		return a.within(ctx, h.Env, func(s *session) (decl.Result, error) {
			refs, err := s.matches(ctx, "")
			byEnv := value.NewMap()
			for _, ref := range refs {
				if !byEnv.Has(ref.SaltEnv) {
					byEnv.Set(ref.SaltEnv, value.ListOf())
				}
				byEnv.Get(ref.SaltEnv).(*value.List).Append(value.String(ref.SLS))
			}
			return decl.Result{Value: byEnv}, err
		})
	},
}

var showUsage = decl.Query[commonArgs, decl.Result]{
	Name: "state.show_state_usage", Doc: "List the SLS files that the top file does and does not name for this minion.", Traits: showsStates,
	Run: func(ctx context.Context, h decl.Reader, a commonArgs) (decl.Result, error) {
		return a.within(ctx, h.Env, func(s *session) (decl.Result, error) { return s.usage(ctx) })
	},
}

func (s *session) usage(ctx context.Context) (decl.Result, error) {
	refs, err := s.matches(ctx, "")
	if err != nil {
		return decl.Result{}, err
	}
	envs, err := s.env.SaltEnvs(ctx)
	usage := value.NewMap()
	for _, saltenv := range envs {
		all, err := top.NewTree(s.env).Names(ctx, saltenv)
		if err != nil {
			return decl.Result{}, err
		}
		var used, unused []string
		for _, name := range all {
			if slices.ContainsFunc(refs, func(ref top.Ref) bool { return ref.SaltEnv == saltenv && glob.Match(ref.SLS, name) }) {
				used = append(used, name)
			} else {
				unused = append(unused, name)
			}
		}
		usage.Set(saltenv, value.MapOf("used", used, "unused", unused, "count_all", len(all), "count_used", len(used), "count_unused", len(unused)))
	}
	return decl.Result{Value: usage}, err
}
