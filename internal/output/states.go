package output

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// A state is one entry of a state run's return.
type state struct {
	module, id, name, function string
	result                     value.Value // True, False or None
	changes                    value.Value
	duration                   value.Value // milliseconds
	count                      int         // how many states it stands for
	fields                     *value.Map
}

func (s state) failed() bool  { return s.result == value.Bool(false) }
func (s state) pending() bool { return s.result == nil }
func (s state) clean() bool   { return !s.failed() && !s.pending() && !s.changed() }

// changed looks into an orchestration step, whose changes hold its minions' returns whether or not they changed.
func (s state) changed() bool {
	returns := s.minionReturns()
	for _, returned := range returns.All() {
		states, isRun := parseStates(returned)
		if !isRun || slices.ContainsFunc(states, state.changed) {
			return true
		}
	}
	return returns == nil && value.Truthy(s.changes)
}

func (s state) minionReturns() *value.Map {
	if changes, ok := s.changes.(*value.Map); ok && changes.Text("out") == "highstate" {
		return changes.Map("ret")
	}
	return nil
}

func (s state) warnings() []string {
	if warnings := s.fields.Get("warnings"); value.Truthy(warnings) {
		return value.Texts(warnings)
	}
	return nil
}

func number(v value.Value) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSuffix(value.Str(v), " ms"), 64)
	return n
}

// parseStates returns the states in the order in which they ran, or false if v is not a state run's return.
func parseStates(v value.Value) ([]state, bool) {
	results, ok := v.(*value.Map)
	states := make([]state, 0, results.Len())
	for key, entry := range results.Fields() {
		if _, isNumber := entry.(value.Int); isNumber && key == "retcode" {
			continue
		}
		fields, _ := entry.(*value.Map)
		parts := strings.Split(key, "_|-")
		if len(parts) < 4 || !fields.Has("result") {
			return nil, false
		}
		last := len(parts) - 1
		s := state{
			module: parts[0], id: parts[1], name: strings.Join(parts[2:last], "_|-"), function: parts[last],
			changes: fields.Get("changes"), duration: fields.Get("duration"), count: 1, fields: fields,
		}
		if result := fields.Get("result"); result != nil {
			s.result = value.Bool(value.Truthy(result))
		}
		states = append(states, s)
	}
	slices.SortStableFunc(states, func(a, b state) int {
		first, _ := a.fields.Get("__run_num__").(value.Int)
		second, _ := b.fields.Get("__run_num__").(value.Int)
		return cmp.Compare(first, second)
	})
	return states, ok
}

// compress makes one entry of the states that share an SLS, an ID and a result, as those made by names do.
func compress(states []state) []state {
	var order []string
	groups := map[string][]state{}
	for _, s := range states {
		key := fmt.Sprintf("%s_%s_%s", s.fields.Text("__sls__"), s.id, value.Str(s.result))
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], s)
	}
	compressed := make([]state, len(order))
	for i, key := range order {
		if compressed[i] = groups[key][0]; len(groups[key]) > 1 {
			compressed[i] = combine(groups[key], "state_compressed_"+key)
		}
	}
	return compressed
}

func combine(group []state, name string) state {
	changes, duration := value.NewMap(), 0.0
	for _, s := range group {
		if duration += number(s.duration); s.changed() {
			changes.Set(s.name, s.changes)
		}
	}
	all := group[0]
	all.id, all.name, all.count = fmt.Sprintf("%s (%d)", all.id, len(group)), name, len(group)
	all.duration, all.changes = value.Float(round(duration, 3)), nil
	if changes.Len() > 0 {
		all.changes = value.MapOf("compressed changes", changes)
	}
	return all
}

func round(n float64, places int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'f', places, 64), 64)
	return rounded
}
