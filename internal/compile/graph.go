package compile

import (
	"iter"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// Graph is a compiled run.
type Graph struct {
	// States are sorted by their order. Schedule says when each runs.
	States []*State
	// Listeners are in the order that they react.
	Listeners []Listener
	// Dangling are the references that name no state. Each fails only the state that has it.
	Dangling []Dangling
}

// Required yields the low data of the states that s requires.
func (g *Graph) Required(s *State) iter.Seq[*value.Map] {
	return func(yield func(*value.Map) bool) {
		for _, requisite := range s.Requisites {
			for _, target := range requisite.Targets {
				if requisite.Kind == Require && !yield(g.States[target].Low) {
					return
				}
			}
		}
	}
}

// A Listener reacts at the end of a run if one of its targets changed.
type Listener struct {
	State   int
	Targets []int
}

// Dangling is a requisite of a state that names nothing.
type Dangling struct {
	State int
	Requisite
	Hint string // "" or a "; did you mean" clause
}

// Err describes the fault.
func (d Dangling) Err() error {
	return diag.Errorf(d.At, "the %s '%s' matches no state%s", d.Kind, d.Reference, d.Hint)
}

// Written returns the states in order but as they were written: without extend, exclude or requisites.
func (h *High) Written() (*Graph, error) {
	var faults Errors
	states := expand(h.blocks, &faults)
	order(states)
	return &Graph{States: states}, faults.orNil()
}

// Graph compiles the states, leaving out the kinds of requisite in disabled. The
// error is an Errors, and the Graph is then only fit to be examined.
func (h *High) Graph(disabled []string) (*Graph, error) {
	var faults Errors
	states := expand(h.extended(&faults), &faults)
	reverse(states, disabled, &faults)
	states = h.withoutExcluded(states)
	order(states)
	g := &Graph{States: distinct(states)}
	g.resolve(disabled)
	return g, faults.orNil()
}

func (h *High) withoutExcluded(states []*State) []*State {
	ids, files := map[string]bool{}, map[string]bool{}
	for _, e := range h.excludes {
		ids[e.ID] = e.SLS == ""
	}
	return slices.DeleteFunc(states, func(s *State) bool {
		excluded, known := files[s.SLS]
		if !known {
			excluded = slices.ContainsFunc(h.excludes, func(e Exclusion) bool { return e.SLS != "" && glob.Match(e.SLS, s.SLS) })
			files[s.SLS] = excluded
		}
		return excluded || ids[s.ID]
	})
}

// distinct keeps the first of the states that share a tag, as two entries of names may.
func distinct(states []*State) []*State {
	seen := make(map[[3]string]bool, len(states))
	return slices.DeleteFunc(states, func(s *State) bool {
		key := [3]string{s.Module, s.ID, s.Name}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func (g *Graph) resolve(disabled []string) {
	x := newIndex(g.States)
	requisites := func(i int, kind Kind) (found []Requisite) {
		s := g.States[i]
		if slices.Contains(disabled, string(kind)) {
			return nil
		}
		for _, ref := range references(s.Low.Get(string(kind))) {
			r := Requisite{kind, ref, s.ArgumentAt(string(kind)), x.find(ref)}
			if len(r.Targets) == 0 {
				g.Dangling = append(g.Dangling, Dangling{i, r, x.suggest(ref, len(g.Dangling))})
			}
			found = append(found, r)
		}
		return found
	}
	for i, s := range g.States {
		for _, kind := range orderingKinds() {
			s.Requisites = append(s.Requisites, requisites(i, kind)...)
		}
		for _, r := range requisites(i, Listen) {
			g.Listeners = append(g.Listeners, Listener{i, r.Targets})
		}
		for _, r := range requisites(i, ListenIn) {
			for _, listener := range r.Targets {
				g.Listeners = append(g.Listeners, Listener{listener, []int{i}})
			}
		}
	}
}

// Low returns the states as state.show_lowstate prints them.
func (g *Graph) Low() *value.List {
	low := value.ListOf()
	for _, s := range g.States {
		low.Append(s.Low)
	}
	return low
}
