package converge

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func indexOf(g *compile.Graph) map[*value.Map]int {
	index := make(map[*value.Map]int, len(g.States))
	for i, s := range g.States {
		index[s.Low] = i
	}
	return index
}

func (r *Run) tagsOf(g *compile.Graph) map[string]bool {
	tags := make(map[string]bool, len(g.States))
	for _, s := range g.States {
		tags[r.tag(s)] = true
	}
	return tags
}

func splitTag(tag string) (id, name string) {
	parts := append(strings.Split(tag, "_|-"), "", "")
	return parts[1], parts[2]
}

// edges calls visit for each state that names another, by a requisite or as a listener.
func edges(g *compile.Graph, visit func(state, target int, kind compile.Kind)) {
	for i, s := range g.States {
		for _, requisite := range s.Requisites {
			for _, target := range requisite.Targets {
				visit(i, target, requisite.Kind)
			}
		}
	}
	for _, listener := range g.Listeners {
		for _, target := range listener.Targets {
			visit(listener.State, target, compile.Listen)
		}
	}
}

// spread returns the states that can be reached from the first ones, without entering a barred one.
func spread(first []bool, next [][]int, barred []bool) []bool {
	reached := make([]bool, len(first))
	var queue []int
	enter := func(state int) {
		if !reached[state] && (barred == nil || !barred[state]) {
			reached[state], queue = true, append(queue, state)
		}
	}
	for state, chosen := range first {
		if chosen {
			enter(state)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, state := range next[queue[i]] {
			enter(state)
		}
	}
	return reached
}

type around func(*compile.State, func() *apply.Result) *apply.Result

// runSelected runs only the selected states, or all if selected is nil. The others count as having succeeded without changes.
func runSelected(ctx context.Context, env *decl.Env, g *compile.Graph, o apply.Options, selected []bool, wrap around) (apply.Results, error) {
	if o.Around = wrap; selected == nil {
		return apply.Run(ctx, env, g, o)
	}
	index := indexOf(g)
	skipped := func(s *compile.State) bool {
		state, known := index[s.Low]
		return known && !selected[state]
	}
	o.Wanted = func(s *compile.State) bool { return !skipped(s) }
	o.Around = func(s *compile.State, take func() *apply.Result) *apply.Result {
		switch {
		case skipped(s):
			return &apply.Result{State: s, Outcome: decl.Outcome{Verdict: decl.Succeeded, Changes: value.NewMap(), Extra: value.NewMap()}}
		case wrap == nil:
			return take()
		}
		return wrap(s, take)
	}
	results, err := apply.Run(ctx, env, g, o)
	return slices.DeleteFunc(results, func(result *apply.Result) bool { return skipped(result.State) }), err
}
