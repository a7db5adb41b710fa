// Package apply runs a compiled graph of states.
package apply

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

// maxParallel bounds the states that run at once. Further ones wait for the oldest.
const maxParallel = 256

// Options say how to run a graph.
type Options struct {
	// Dry changes nothing, and Mock calls no state function.
	Dry, Mock bool
	// Wanted, if set, limits the run to some states and what they depend on.
	Wanted func(*compile.State) bool
	// Pillar is what reload_pillar compiles.
	Pillar decl.PillarRequest
	// Around, if set, wraps each state's turn, even one that its requisites skip. It may return
	// a stored result instead of calling run. For a parallel state it is called on that state's goroutine.
	Around func(s *compile.State, run func() *Result) *Result
	// Owed, if set, reports whether a state has yet to react to a change that an earlier
	// run made. The kind is compile.Watch, OnChanges or Listen.
	Owed func(s *compile.State, kind compile.Kind) bool
}

func (o Options) owes(s *compile.State, kind compile.Kind) bool {
	return o.Owed != nil && o.Owed(s, kind)
}

type runner struct {
	Options
	env     *decl.Env
	graph   *compile.Graph
	policy  policy
	missing map[int][]compile.Dangling

	results, forecasts []*Result // by state
	started            Results
	inFlight           []flight
	nextNum            int
	halted             bool
}

// A flight is a parallel state whose result has not been collected.
type flight struct {
	state int
	done  chan struct{}
}

// Run applies the graph. If it returns an error, such as for a cycle, no state has run.
func Run(ctx context.Context, env *decl.Env, g *compile.Graph, o Options) (Results, error) {
	steps, err := g.Schedule(o.Wanted)
	if err != nil {
		return nil, err
	}
	r := &runner{
		Options: o, env: env, graph: g, missing: map[int][]compile.Dangling{},
		results: make([]*Result, len(g.States)), forecasts: make([]*Result, len(g.States)),
	}
	if r.policy, err = loadPolicy(ctx, env); err != nil {
		return nil, err
	}
	for _, d := range g.Dangling {
		r.missing[d.State] = append(r.missing[d.State], d)
	}
	for _, step := range steps {
		if r.take(ctx, step); r.halted {
			break
		}
	}
	r.collectAll(ctx)
	r.notifyListeners(ctx, steps)
	r.forgive()
	return r.started, nil
}

func (r *runner) take(ctx context.Context, step compile.Step) {
	s := r.graph.States[step.State]
	c := r.prepare(ctx, step)
	switch {
	case r.halted: // a parallel state that this one waited for failed hard
	case step.Forecast:
		c.dry, c.triggers = true, nil // as in Salt, a reaction to watch is not forecast
		r.forecasts[step.State] = c.run(ctx)
	case c.settled == nil && value.Truthy(s.Low.Get("parallel")) && !c.setsUmask():
		r.launch(ctx, step.State, c)
	default:
		r.results[step.State] = r.runNow(ctx, c)
	}
}

func (r *runner) prepare(ctx context.Context, step compile.Step) *call {
	for _, need := range r.graph.Needs(step) {
		if len(r.inFlight) == 0 {
			break
		}
		r.collect(ctx, need.State)
	}
	c := r.newCall(r.graph.States[step.State])
	if c.settled == nil {
		c.settled, c.triggers = r.judge(step)
	}
	if c.setsUmask() { // the umask belongs to the whole process
		r.collectAll(ctx)
	}
	return c
}

func (r *runner) newCall(s *compile.State) *call {
	c := &call{env: r.env, graph: r.graph, state: s, dry: r.Dry, mock: r.Mock, settled: r.policy.refusal(s)}
	c.function, c.unknown = r.env.Registry.State(s.FullFunction())
	return c
}

func (r *runner) perform(ctx context.Context, c *call) *Result {
	if r.Around == nil {
		return c.run(ctx)
	}
	return r.Around(c.state, func() *Result { return c.run(ctx) })
}

func (r *runner) runNow(ctx context.Context, c *call) *Result {
	result := r.perform(ctx, c)
	r.nextNum += result.repeats
	r.record(result)
	r.announce(ctx, result)
	r.react(ctx, result)
	return result
}

func (r *runner) record(result *Result) {
	result.RunNum = r.nextNum
	r.nextNum++
	r.started = append(r.started, result)
}

func (r *runner) launch(ctx context.Context, state int, c *call) {
	if len(r.inFlight) >= maxParallel {
		r.collect(ctx, r.inFlight[0].state)
	}
	result, done := &Result{}, make(chan struct{})
	r.record(result)
	r.results[state], r.inFlight = result, append(r.inFlight, flight{state, done})
	c.env = r.env.Fork()
	go func() {
		defer close(done)
		ended := r.perform(ctx, c)
		ended.RunNum = result.RunNum
		ended.Extra.Set("__parallel__", value.Bool(true))
		*result = *ended
		r.announce(ctx, result)
	}()
}

// collect waits for a state, if it is running in parallel.
func (r *runner) collect(ctx context.Context, state int) {
	if i := slices.IndexFunc(r.inFlight, func(f flight) bool { return f.state == state }); i >= 0 {
		<-r.inFlight[i].done
		r.inFlight = slices.Delete(r.inFlight, i, i+1)
		r.react(ctx, r.results[state])
	}
}

func (r *runner) collectAll(ctx context.Context) {
	for len(r.inFlight) > 0 {
		r.collect(ctx, r.inFlight[0].state)
	}
}

// react does what the end of a state means for the rest of the run.
func (r *runner) react(ctx context.Context, result *Result) {
	low := result.State.Low
	if outdatesModules(result) {
		r.env.Registry.Reload()
	}
	if err := r.reload(ctx, low); err != nil {
		result.Verdict, result.Comment, r.halted = decl.Failed, result.Comment+"\n"+err.Error(), true
	}
	failhard, given := low.Lookup("failhard")
	hard := value.Truthy(failhard) || !given && r.env.Config.Failhard
	if result.Verdict == decl.Failed && (hard && !r.Dry || ctx.Err() != nil) {
		r.halted = true
	}
}

// outdatesModules reports whether a state may have changed which Python modules load, as by installing what they import.
func outdatesModules(result *Result) bool {
	s := result.State
	installs := s.Module == "pkg" || s.Module == "pip" || strings.HasSuffix(s.Name, ".py")
	return installs && result.Changed() || value.Truthy(s.Low.Get("reload_modules")) || value.Truthy(s.Low.Get("reload_grains"))
}

func (r *runner) reload(ctx context.Context, low *value.Map) error {
	if value.Truthy(low.Get("reload_grains")) {
		if err := r.env.Node.Refresh(ctx, decl.RefreshGrains); err != nil {
			return fmt.Errorf("reload_grains failed: %w", err)
		}
		r.env.SetGrains(nil)
	}
	if value.Truthy(low.Get("reload_pillar")) {
		fresh, err := r.env.Node.CompilePillar(ctx, r.Pillar)
		if err != nil {
			return fmt.Errorf("reload_pillar failed: %w", err)
		} else if faults := pillar.Errors(fresh); len(faults) > 0 {
			return fmt.Errorf("reload_pillar failed: %s", strings.Join(faults, "\n"))
		}
		r.env.SetPillar(fresh)
	}
	return nil
}

// announce sends the event that fire_event or state_events asks for.
func (r *runner) announce(ctx context.Context, result *Result) {
	fire := result.State.Low.Get("fire_event")
	if r.env.Master == nil || !value.Truthy(fire) && !r.env.Config.StateEvents {
		return
	}
	data, id := value.MapOf("ret", result.Value()), r.env.Config.ID
	tag := "salt/state_result/" + r.env.JID + "/" + id + "/"
	switch {
	case fire == value.Bool(true):
		tag += result.State.Name
	case value.Truthy(fire):
		tag += value.Str(fire)
	default:
		tag = "salt/job/" + r.env.JID + "/prog/" + id + "/" + strconv.Itoa(result.RunNum)
		data.Set("len", value.Int(len(r.graph.States)))
	}
	if err := r.env.Master.SendEvent(ctx, tag, data); err != nil {
		r.env.Log.Error("cannot send a state's event", "tag", tag, "error", err)
	}
}
