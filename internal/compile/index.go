package compile

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// An index finds the states that a reference names, without visiting the others.
type index struct {
	states            []*State
	byID, byName, sls table
	byArgument        map[Reference][]int
	found             map[Reference][]int
}

type table struct {
	places map[string][]int
	keys   []string // sorted, once a glob needs them
}

func newIndex(states []*State) *index {
	x := &index{states: states, found: map[Reference][]int{}}
	x.byID.places, x.byName.places, x.sls.places = make(map[string][]int, len(states)), make(map[string][]int, len(states)), map[string][]int{}
	for i, s := range states {
		x.byID.add(s.ID, i)
		x.sls.add(s.SLS, i)
		if s.Name != s.ID {
			x.byName.add(s.Name, i)
		}
	}
	return x
}

func (t *table) add(key string, place int) { t.places[key] = append(t.places[key], place) }

func (t *table) sorted() []string {
	if t.keys == nil {
		t.keys = slices.Sorted(maps.Keys(t.places))
	}
	return t.keys
}

// match returns the places under the keys that equal or match pattern.
func (t *table) match(pattern string) []int {
	places := slices.Clone(t.places[pattern])
	if !glob.HasMagic(pattern) {
		return places
	}
	prefix := pattern[:strings.IndexAny(pattern, "*?[")]
	from, _ := slices.BinarySearch(t.sorted(), prefix)
	for _, key := range t.keys[from:] {
		if !strings.HasPrefix(key, prefix) {
			break
		}
		if glob.Match(pattern, key) {
			places = append(places, t.places[key]...)
		}
	}
	return places
}

// find returns the states that ref names, in order.
func (x *index) find(ref Reference) []int {
	places, ok := x.found[ref]
	if ok {
		return places
	}
	if ref.Module == "sls" {
		places = x.sls.match(ref.Name)
	} else {
		places = x.ofModule(ref.Module, append(x.byID.match(ref.Name), x.byName.match(ref.Name)...))
	}
	slices.Sort(places)
	x.found[ref] = slices.Compact(places)
	return x.found[ref]
}

func (x *index) ofModule(module string, places []int) []int {
	return slices.DeleteFunc(places, func(i int) bool { return module != "id" && x.states[i].Module != module })
}

// findDeclared is find for use and the _in forms. There an ID hides other states'
// names, and as a last resort Salt takes a state by the value of any argument.
func (x *index) findDeclared(ref Reference) []int {
	if places := x.ofModule(ref.Module, slices.Clone(x.byID.places[ref.Name])); len(places) > 0 {
		return places
	}
	if places := x.find(ref); len(places) > 0 {
		return places
	}
	if x.byArgument == nil {
		x.byArgument = map[Reference][]int{}
		for i, s := range x.states {
			for _, arg := range s.declaration.args {
				if text, ok := arg.value.(value.String); ok {
					key := Reference{s.Module, string(text)}
					x.byArgument[key] = append(x.byArgument[key], i)
				}
			}
		}
	}
	places := x.byArgument[ref]
	if slices.ContainsFunc(places, func(i int) bool { return x.states[i].ID != x.states[places[0]].ID }) {
		return nil
	}
	return places
}

// suggest returns a "; did you mean" clause for a reference that dangles, or "". given counts earlier ones.
func (x *index) suggest(ref Reference, given int) string {
	if ref.Module == "sls" {
		return hint(given, ref.Name, x.sls.sorted)
	}
	if others := x.find(Reference{"id", ref.Name}); len(others) > 0 {
		return "; did you mean '" + Reference{x.states[others[0]].Module, ref.Name}.String() + "'?"
	}
	return hint(given, ref.Name, func() []string { return slices.Concat(x.byID.sorted(), x.byName.sorted()) })
}
