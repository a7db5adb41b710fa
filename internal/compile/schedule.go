package compile

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
)

// A Step is one turn in a run.
type Step struct {
	State int
	// Forecast says that this is the dry run which a prereq asks for. The real one comes later.
	Forecast bool
}

// Schedule returns the steps that run the wanted states, or all if wanted is
// nil, each after what it depends on. A cycle is an error that lists its states.
func (g *Graph) Schedule(wanted func(*State) bool) ([]Step, error) {
	w := walk{Graph: g, marks: make([][2]mark, len(g.States)), steps: make([]Step, 0, len(g.States))}
	for i, s := range g.States {
		if wanted == nil || wanted(s) {
			if err := w.from(Step{State: i}); err != nil {
				return nil, err
			}
		}
	}
	return w.steps, nil
}

// Needs yields the steps whose results decide a step, with the requisite that asks for each.
func (g *Graph) Needs(step Step) iter.Seq2[*Requisite, Step] {
	return func(yield func(*Requisite, Step) bool) {
		var at cursor
		for {
			r, need := g.next(step, &at)
			if r == nil || !yield(r, need) {
				return
			}
		}
	}
}

// A cursor is a place among the targets of a state's requisites.
type cursor struct{ requisite, target int }

// next returns the next step that step needs, or a nil requisite after the last.
func (g *Graph) next(step Step, at *cursor) (*Requisite, Step) {
	s := g.States[step.State]
	for ; at.requisite < len(s.Requisites); at.requisite, at.target = at.requisite+1, 0 {
		r := &s.Requisites[at.requisite]
		for at.target < len(r.Targets) {
			target := r.Targets[at.target]
			at.target++
			// A forecast cannot wait for the states that are waiting for it.
			if !step.Forecast || !s.isPrerequiredBy(target) {
				return r, Step{target, r.Kind == Prereq}
			}
		}
	}
	return nil, Step{}
}

func (s *State) isPrerequiredBy(other int) bool {
	return slices.ContainsFunc(s.Requisites, func(r Requisite) bool { return r.Kind == Prerequired && slices.Contains(r.Targets, other) })
}

type mark uint8

const (
	unvisited mark = iota
	onPath
	scheduled
)

// A walk is a depth-first search with its own stack, because a chain of requisites may be very long.
type walk struct {
	*Graph
	marks [][2]mark
	path  []frame
	steps []Step
}

type frame struct {
	Step
	cursor
}

func (w *walk) mark(step Step) *mark {
	if step.Forecast {
		return &w.marks[step.State][1]
	}
	return &w.marks[step.State][0]
}

func (w *walk) enter(step Step) {
	if m := w.mark(step); *m == unvisited {
		*m, w.path = onPath, append(w.path, frame{Step: step})
	}
}

func (w *walk) from(root Step) error {
	for w.enter(root); len(w.path) > 0; {
		f := &w.path[len(w.path)-1]
		switch r, need := w.next(f.Step, &f.cursor); {
		case r == nil:
			*w.mark(f.Step) = scheduled
			w.steps, w.path = append(w.steps, f.Step), w.path[:len(w.path)-1]
		case *w.mark(need) == onPath:
			return w.cycle(need)
		default:
			w.enter(need)
		}
	}
	return nil
}

func (w *walk) cycle(start Step) error {
	ring := w.path[slices.IndexFunc(w.path, func(f frame) bool { return f.Step == start }):]
	var links strings.Builder
	for i, f := range ring {
		s, next := w.States[f.State], w.States[ring[(i+1)%len(ring)].State]
		r := s.Requisites[f.requisite]
		fmt.Fprintf(&links, "\n  %s: %s --%s--> %s: %s", s.Module, s.ID, r.Kind, next.Module, next.ID)
		if r.At.File != "" {
			fmt.Fprintf(&links, " (%s)", r.At)
		}
	}
	return diag.Errorf(w.States[start.State].At, "Recursive requisite found:%s", links.String())
}
