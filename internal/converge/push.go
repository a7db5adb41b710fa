package converge

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/wire"
)

// maxReasons bounds what one run says about single states.
const maxReasons = 500

// Push is what a master asks of an auto-apply.
type Push struct {
	// Diff runs the SLS files that hold a changed state, and SLS names more that run in any case.
	Diff bool
	SLS  []string
	// All runs every state, changed or not.
	All bool
	// Everything runs the whole highstate once anything is to run.
	Everything bool
	// Hold lists globs for the SLS files that must not run.
	Hold []string
	// Unless Canary is set, nothing runs if an SLS that is due is not among the Proven.
	Canary bool
	Proven []string
	// Plan says that the run is dry because the master asked only what it would do.
	Plan bool
}

// Push applies what differs from the baseline.
func (r *Run) Push(ctx context.Context, env *decl.Env, g *compile.Graph, o apply.Options, p Push) (apply.Results, error) {
	if r == nil {
		return nil, errors.New("an auto-apply needs a master, and cannot run inside another state run")
	}
	if _, err := g.Schedule(nil); err != nil {
		return nil, err // a highstate would not run either
	}
	c, err := r.compare(ctx, env, g)
	if err != nil {
		return nil, err
	}
	r.result = &wire.Findings{Plan: p.Plan}
	if p.Diff {
		if err := c.widen(ctx, env, o); err != nil {
			return nil, err
		}
	}
	selected := c.choose(p)
	unproven := func(sls string) bool { return !slices.Contains(p.Proven, sls) }
	switch {
	case o.Dry:
		c.conclude(c.baseline)
		owed := c.owed()
		o.Owed = func(s *compile.State, kind compile.Kind) bool { return owed[trigger{r.tag(s), kind}] }
		return runSelected(ctx, env, g, o, selected, nil)
	case !p.Canary && slices.ContainsFunc(r.result.GetDue(), unproven):
		c.conclude(c.baseline)
		return nil, nil
	}
	rec, err := c.newRecorder(o, selected)
	if err != nil {
		return nil, err
	}
	r.result.Ran, r.result.Highstate = true, r.whole && !slices.Contains(selected, false)
	results, err := rec.run(ctx, env, o)
	rec.noteHeldReactions()
	return results, err
}

// noteHeldReactions reports each held state that has yet to react to what the run changed.
func (rec *recorder) noteHeldReactions() {
	held := rec.result.GetHeld()
	for i, s := range rec.graph.States {
		if rec.waits[i] && rec.owed.owedBy(rec.tag(s)) {
			held = append(held, printable(s.SLS))
		}
	}
	slices.Sort(held)
	rec.result.Held = slices.Compact(held)
}

// widen finds the states that have work to do although they are as in the baseline.
func (c *comparison) widen(ctx context.Context, env *decl.Env, o apply.Options) error {
	tags, owed, vacated := c.tagsOf(c.graph), c.owed(), map[string]bool{}
	for tag, entry := range c.baseline.entries {
		if !tags[tag] {
			vacated[string(entry.GetName())] = true
		}
	}
	unsure := make([]bool, len(c.graph.States))
	for i, s := range c.graph.States {
		switch {
		case c.differs[i] != "":
		case vacated[c.stored(s.Name)]:
			c.differs[i] = "another state with its name is gone"
		case owed.owedBy(c.tag(s)):
			c.differs[i] = "it has yet to react to an earlier change"
		default:
			unsure[i] = c.unseenInput(s) != nil
		}
	}
	if !slices.Contains(unsure, true) {
		return nil
	}
	o.Dry = true
	forecasts, err := runSelected(ctx, env, c.graph, o, unsure, nil)
	env.Reads.Take() // the baseline has these already
	index := indexOf(c.graph)
	for _, forecast := range forecasts {
		if state, ok := index[forecast.State.Low]; ok && forecast.Verdict != decl.Succeeded {
			c.differs[state] = "it has work to do, and reads " + readset.Describe(c.unseenInput(c.graph.States[state]).read())
		}
	}
	return err
}

func (c *comparison) unseenInput(s *compile.State) *Input {
	inputs := c.baseline.entries[c.tag(s)].GetInputs()
	if i := slices.IndexFunc(inputs, func(input *Input) bool { return unseen(input.read()) }); i >= 0 {
		return inputs[i]
	}
	return nil
}

// choose selects each SLS that holds a changed state, closed over requisites in both directions
// and over states with the same name. It says in the findings what it chose, and why.
func (c *comparison) choose(p Push) []bool {
	states := c.graph.States
	neighbours, dependants := make([][]int, len(states)), make([][]int, len(states))
	link := func(a, b int) { neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a) }
	edges(c.graph, func(state, target int, _ compile.Kind) {
		link(state, target)
		dependants[target] = append(dependants[target], state)
	})
	named, why := map[string]int{}, make([]string, len(states))
	for i, s := range states {
		if other, ok := named[s.Name]; ok {
			link(i, other)
		}
		if named[s.Name] = i; p.Diff {
			why[i] = c.differs[i]
		}
		if why[i] == "" && slices.Contains(p.SLS, s.SLS) {
			why[i] = "the map names its SLS"
		} else if why[i] == "" && p.All {
			why[i] = "the map asks for a highstate"
		}
	}
	c.waits = c.barred(p.Hold, why, dependants)
	due, held := map[string]bool{}, map[string]bool{}
	for i, s := range states {
		if why[i] != "" {
			due[s.SLS], held[s.SLS] = due[s.SLS] || !c.waits[i], held[s.SLS] || c.waits[i]
		}
	}
	c.result.Due, c.result.Held = listed(due), listed(held)
	first := make([]bool, len(states))
	for i, s := range states {
		first[i] = due[s.SLS] || p.Everything && len(c.result.GetDue()) > 0
	}
	selected := spread(first, neighbours, c.waits)
	c.explain(why, selected, due)
	return selected
}

// barred returns the held states, and all that depends on a held change and so must wait with it.
func (c *comparison) barred(hold, why []string, dependants [][]int) []bool {
	held, changed := make([]bool, len(why)), make([]bool, len(why))
	for i, s := range c.graph.States {
		held[i] = matchesAny(hold, s.SLS)
		changed[i] = held[i] && why[i] != ""
	}
	edges(c.graph, func(state, target int, kind compile.Kind) {
		// A prereq has to run before the change, and so cannot be made up for later.
		changed[target] = changed[target] || kind == compile.Prereq && held[state] && why[target] != ""
	})
	for i, waits := range spread(changed, dependants, nil) {
		held[i] = held[i] || waits
	}
	return held
}

func (c *comparison) explain(why []string, selected []bool, due map[string]bool) {
	var own, drawnIn []*wire.Reason
	for i, s := range c.graph.States {
		reason := &wire.Reason{Id: s.ID, Sls: printable(s.SLS), Why: why[i]}
		switch {
		case why[i] != "" && !selected[i]:
			reason.Why += ", but it is held"
			fallthrough
		case why[i] != "":
			own = append(own, reason)
		case selected[i] && due[s.SLS]:
			reason.Why, drawnIn = "another state in its SLS changed", append(drawnIn, reason)
		case selected[i]:
			reason.Why, drawnIn = "a requisite, its name or the scope ties it to a changed SLS", append(drawnIn, reason)
		}
	}
	own = append(own, drawnIn...)
	c.result.Reasons = own[:min(len(own), maxReasons)]
	for _, reason := range c.result.GetReasons() {
		reason.Id, reason.Why = c.line(reason.GetId()), c.line(reason.GetWhy())
	}
}

func matchesAny(globs []string, sls string) bool {
	return slices.ContainsFunc(globs, func(pattern string) bool { return glob.Match(pattern, sls) })
}

func listed(set map[string]bool) (names []string) {
	for name, in := range set {
		if in {
			names = append(names, printable(name))
		}
	}
	slices.Sort(names)
	return names
}
