package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type accumulatedArgs struct {
	Name     string        `arg:"name,required" doc:"The accumulator's name."`
	Filename string        `arg:"filename,required" doc:"The file whose template or block receives it."`
	Text     []value.Value `arg:"text,required" doc:"The text, or texts, to add."`
}

var accumulatedState = decl.State[accumulatedArgs]{
	Name: "file.accumulated",
	Doc:  "Collect text for a later file.managed template or file.blockreplace.",
	Plan: func(_ context.Context, h decl.Reader, a accumulatedArgs) (decl.Plan, error) {
		if len(a.Text) == 0 {
			return decl.Plan{}, errors.New("No text supplied for accumulator")
		}
		users := dependents(h.State.Low)
		if len(users) == 0 {
			return decl.Plan{}, fmt.Errorf("Orphaned accumulator %s: give it a require_in or watch_in on the state that uses it", a.Name)
		}
		if decl.Shared[accumulators](h.Env).add(a, users) {
			return decl.Satisfied("Accumulator %s for file %s was charged by text", a.Name, a.Filename), nil
		}
		return decl.Plan{}, nil
	},
}

// dependents returns the IDs or names that a state's require_in and watch_in point to.
func dependents(low *value.Map) (targets []string) {
	for _, requisite := range []string{"require_in", "watch_in"} {
		items, _ := value.Items(low.Get(requisite))
		for _, item := range items {
			if typed, ok := item.(*value.Map); ok {
				for _, target := range typed.Fields() {
					targets = append(targets, value.Str(target))
				}
			} else {
				targets = append(targets, value.Str(item))
			}
		}
	}
	return targets
}

type accumulator struct {
	name       string
	texts      []value.Value
	dependents []string
}

// accumulators hold what a run has collected, by file.
type accumulators struct {
	mu     sync.Mutex
	byFile map[string][]*accumulator
}

func (s *accumulators) add(a accumulatedArgs, dependents []string) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byFile == nil {
		s.byFile = map[string][]*accumulator{}
	}
	i := slices.IndexFunc(s.byFile[a.Filename], func(acc *accumulator) bool { return acc.name == a.Name })
	if i < 0 {
		i = len(s.byFile[a.Filename])
		s.byFile[a.Filename] = append(s.byFile[a.Filename], &accumulator{name: a.Name})
	}
	acc := s.byFile[a.Filename][i]
	acc.dependents = append(acc.dependents, dependents...)
	for _, text := range a.Text {
		if !value.Contains(acc.texts, text) {
			acc.texts, added = append(acc.texts, text), true
		}
	}
	return added
}

// variable returns the template variable "accumulator".
func (s *accumulators) variable(path string) *value.Map {
	s.mu.Lock()
	defer s.mu.Unlock()
	collected := value.NewMap()
	for _, acc := range s.byFile[path] {
		collected.Set(acc.name, value.ListOf(slices.Clone(acc.texts)...))
	}
	return collected
}

// lines returns what was collected for one state, or else everything for its file.
func (s *accumulators) lines(path, stateID string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var own, all []string
	for _, acc := range s.byFile[path] {
		isOwn := slices.Contains(acc.dependents, stateID)
		for _, text := range acc.texts {
			if all = append(all, value.Str(text)); isOwn {
				own = append(own, value.Str(text))
			}
		}
	}
	if len(own) > 0 {
		return own
	}
	return all
}
