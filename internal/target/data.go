package target

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

const (
	maxSteps = 64
	// Past this many steps a search remembers where it has been, or it could take exponential time.
	fewSteps = 6
	anyKey   = "*"
)

// A step is one part of "key:key:pattern". The data decides where the keys end
// and the pattern starts, as a pattern may hold the delimiter too.
type step struct {
	key     string
	rest    string               // this step and all after it
	pattern func(string) Verdict // rest, as a pattern
}

func dataMatcher(kind Kind, text, delimiter string, dataOf func(Minion) *value.Map) (matcher, error) {
	steps, err := parseSteps(kind, text, delimiter)
	if err != nil {
		return nil, err
	}
	return func(m Minion) Verdict {
		data := dataOf(m)
		if data == nil {
			return Unknown
		}
		s := search{steps: steps, delimiter: delimiter}
		if len(steps) > fewSteps {
			s.visited = map[visit]bool{}
		}
		return s.below(data, 0)
	}, nil
}

func parseSteps(kind Kind, text, delimiter string) ([]step, error) {
	keys := strings.SplitN(text, delimiter, maxSteps)
	if len(keys) < 2 {
		return nil, fmt.Errorf("'%s' is not of the form key%spattern", text, delimiter)
	}
	steps := []step{{key: keys[0]}}
	var broken error
	for i := 1; i < len(keys); i++ {
		rest := strings.Join(keys[i:], delimiter)
		pattern, err := valuePattern(kind, rest)
		// A tail cut from the middle of a sound pattern need not be sound itself.
		if i == 1 || keys[i-1] == anyKey {
			broken = err
		}
		steps = append(steps, step{keys[i], rest, pattern})
	}
	return steps, broken
}

// valuePattern ignores case, as Salt does. A pattern with an error matches nothing.
func valuePattern(kind Kind, pattern string) (func(string) Verdict, error) {
	switch kind {
	case PillarExact:
		return func(text string) Verdict { return verdict(strings.EqualFold(pattern, text)) }, nil
	case GrainPCRE, PillarPCRE:
		re, err := pyre.Compile(pattern, pyre.IgnoreCase)
		if err != nil {
			return func(string) Verdict { return No }, err
		}
		return func(text string) Verdict { return matchRegexp(re, text) }, nil
	}
	pattern = strings.ToLower(pattern)
	return func(text string) Verdict { return verdict(glob.Match(pattern, strings.ToLower(text))) }, nil
}

type search struct {
	steps     []step
	delimiter string
	visited   map[visit]bool
}

type visit struct {
	node *value.Map
	step int
}

// at matches the steps from i on against node, to which the earlier steps led.
func (s search) at(node value.Value, i int) Verdict {
	if m, ok := node.(*value.Map); ok {
		return s.inMap(m, i)
	}
	if items, ok := value.Items(node); ok {
		return s.inList(items, i)
	}
	return s.steps[i].pattern(value.Str(node))
}

func (s search) inMap(m *value.Map, i int) Verdict {
	if s.visited != nil {
		if s.visited[visit{m, i}] {
			return No
		}
		s.visited[visit{m, i}] = true
	}
	if rest := s.steps[i].rest; m.Has(rest) || rest == anyKey && m.Len() > 0 {
		return Yes
	}
	return s.below(m, i)
}

// below takes step i as a key of m.
func (s search) below(m *value.Map, i int) Verdict {
	if i == len(s.steps)-1 {
		return No
	}
	if s.steps[i].key != anyKey {
		if child, ok := value.Traverse(m, s.steps[i].key, s.delimiter); ok {
			return s.at(child, i+1)
		}
		return No
	}
	best := s.inMap(m, i+1)
	for _, child := range m.All() {
		if best == Yes {
			break
		}
		best = max(best, s.at(child, i+1))
	}
	return best
}

func (s search) inList(items []value.Value, i int) Verdict {
	best := No
	for _, item := range items {
		if m, ok := item.(*value.Map); ok {
			best = max(best, s.inMap(m, i))
		}
		if best = max(best, s.steps[i].pattern(value.Str(item))); best == Yes {
			return Yes
		}
	}
	if i == len(s.steps)-1 {
		return best
	}
	if index, err := strconv.Atoi(s.steps[i].key); err == nil && -len(items) <= index && index < len(items) {
		best = max(best, s.at(items[(index+len(items))%len(items)], i+1))
	}
	return best
}
