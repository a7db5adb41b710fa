package compile

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// After each item of an _in list, Salt adds the earlier items again. That changes
// no run, but state.show_lowstate shows it. maxEchoed keeps the cost linear.
const maxEchoed = 100

// A reverser rewrites what states say about other states (the _in forms, prereq
// and use) as arguments of the states that it concerns.
type reverser struct {
	*index
	faults *Errors
	// Additions are grouped by how their states were named, and so come in Salt's order.
	names     []string
	additions map[string][]addition
}

// A mention is the states that one name stands for.
type mention struct {
	Reference
	states []*State
}

type addition struct {
	states []*State
	kind   Kind
	target Reference
}

// reverse takes states in the order that they were declared.
func reverse(states []*State, disabled []string, faults *Errors) {
	r := reverser{index: newIndex(states), faults: faults, additions: map[string][]addition{}}
	for _, source := range byDeclaration(states) {
		for _, arg := range source.states[0].declaration.args {
			if isReversed(arg.name) && !slices.Contains(disabled, arg.name) {
				r.read(source, arg)
			}
		}
	}
	r.write()
}

func isReversed(name string) bool {
	return name == string(Prereq) || name != string(ListenIn) && IsRequisite(name) && !isForward(name)
}

// byDeclaration groups the neighbours that come from one declaration, under its ID.
func byDeclaration(states []*State) (groups []mention) {
	for start, end := 0, 0; start < len(states); start = end {
		first := states[start]
		for end < len(states) && states[end].declaration == first.declaration {
			end++
		}
		groups = append(groups, mention{Reference{first.Module, first.ID}, states[start:end]})
	}
	return groups
}

func (r *reverser) read(source mention, arg argument) {
	var mentions []mention
	for _, ref := range references(arg.value) {
		fresh := r.mentions(source, arg, ref)
		if ref.Module == "sls" {
			mentions = nil
		} else if len(fresh) == 0 {
			continue
		}
		mentions = append(mentions[max(0, len(mentions)-maxEchoed):], fresh...)
		for _, target := range mentions {
			r.link(source, arg.name, target)
		}
	}
}

func (r *reverser) mentions(source mention, arg argument, ref Reference) []mention {
	places := r.findDeclared(ref)
	if arg.name == string(Prereq) {
		places = r.find(ref)
	}
	var states []*State
	for _, i := range places {
		states = append(states, r.states[i])
	}
	switch groups := byDeclaration(states); {
	case ref.Module == "id" && len(groups) > 1 && groups[0].Name == ref.Name && arg.name != string(Prereq):
		return groups[:1] // a bare ID stands for its first module
	case ref.Module == "id" || ref.Module == "sls" || !strings.HasSuffix(arg.name, "_in") || arg.name == "use_in":
		return groups // Salt passes over these if they name nothing
	case len(states) == 0:
		r.faults.addf(arg.at, "the %s of '%s' names '%s', which is not part of this run%s", arg.name, source.Name, ref, r.suggest(ref, len(*r.faults)))
		return nil
	}
	return []mention{{ref, states}}
}

func (r *reverser) link(source mention, how string, target mention) {
	switch how {
	case "use":
		inherit(source.states, target.states[0].declaration)
	case "use_in":
		inherit(target.states, source.states[0].declaration)
	case string(Prereq):
		r.add(target, Prerequired, source)
	case "prereq_in":
		r.add(source, Prerequired, target)
		r.add(target, Prereq, source)
	default:
		r.add(target, Kind(strings.TrimSuffix(how, "_in")), source)
	}
}

// add notes that some states get a requisite on target.
func (r *reverser) add(to mention, kind Kind, target mention) {
	if r.additions[to.Name] == nil {
		r.names = append(r.names, to.Name)
	}
	r.additions[to.Name] = append(r.additions[to.Name], addition{to.states, kind, target.Reference})
}

func (r *reverser) write() {
	own := map[*value.List]bool{} // other lists may be shared, and are copied before they grow
	for _, name := range r.names {
		for _, a := range r.additions[name] {
			item := value.MapOf(a.target.Module, a.target.Name)
			for _, s := range a.states {
				written := s.Low.Get(string(a.kind))
				list, _ := written.(*value.List)
				if !own[list] {
					list = value.ListOf(slices.Clone(value.Listed(written))...)
					own[list] = true
					s.Low.Set(string(a.kind), list)
				}
				list.Append(item)
			}
		}
	}
}

// inherit gives states the arguments that were written for model and not for them.
func inherit(states []*State, model *declaration) {
	for _, arg := range model.args {
		if IsRequisite(arg.name) || slices.Contains([]string{"name", "names", "state", "onfail_stop"}, arg.name) {
			continue
		}
		for _, s := range states {
			if !s.declaration.has(arg.name) && !hasArgument(s.own, arg.name) {
				s.Low.Set(arg.name, arg.value)
			}
		}
	}
}
