package compile

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// A reverser rewrites what states say about other states (the _in forms, prereq
// and use) as arguments of the states that it concerns.
type reverser struct {
	*index
	disabled []string
	faults   *Errors
	owned    map[ownedList]bool // the requisite lists that were copied, and so may grow
	added    map[addition]bool
}

type ownedList struct {
	state *State
	kind  Kind
}

type addition struct {
	ownedList
	Reference
}

func reverse(states []*State, disabled []string, faults *Errors) {
	r := reverser{disabled: disabled, faults: faults, owned: map[ownedList]bool{}, added: map[addition]bool{}}
	for _, s := range states {
		for _, arg := range s.args {
			if !isReversed(arg.name) || slices.Contains(disabled, arg.name) {
				continue
			}
			if r.index == nil {
				r.index = newIndex(states)
			}
			for _, ref := range references(arg.value) {
				r.apply(s, arg, ref)
			}
		}
	}
}

func isReversed(name string) bool {
	return name == string(Prereq) || name != "listen_in" && IsRequisite(name) && !isForward(name)
}

func (r *reverser) apply(s *State, arg argument, ref Reference) {
	targets := r.findDeclared(ref)
	if arg.name == string(Prereq) {
		targets = r.find(ref)
	}
	// Salt passes over a bare ID that it cannot find, and over use.
	if len(targets) == 0 && strings.HasSuffix(arg.name, "_in") && arg.name != "use_in" && ref.Module != "id" && ref.Module != "sls" {
		r.faults.addf(arg.at, "the %s of '%s' names '%s', which is not part of this run%s", arg.name, s.ID, ref, r.suggest(ref, len(*r.faults)))
	}
	for _, i := range targets {
		switch target := r.states[i]; arg.name {
		case "use":
			s.inherit(target)
		case "use_in":
			target.inherit(s)
		case string(Prereq):
			r.add(target, Prerequired, s)
		case "prereq_in":
			r.add(s, Prerequired, target)
			r.add(target, Prereq, s)
		default:
			r.add(target, Kind(strings.TrimSuffix(arg.name, "_in")), s)
		}
	}
}

// add gives s a requisite on target.
func (r *reverser) add(s *State, kind Kind, target *State) {
	list := ownedList{s, kind}
	key := addition{list, Reference{target.Module, target.ID}}
	if r.added[key] {
		return
	}
	if !r.owned[list] {
		s.Low.Set(string(kind), value.ListOf(slices.Clone(value.Listed(s.Low.Get(string(kind))))...))
	}
	r.owned[list], r.added[key] = true, true
	appendTo(s.Low, string(kind), value.MapOf(target.Module, target.ID))
}

// inherit takes the arguments that were written for model and not for s.
func (s *State) inherit(model *State) {
	for _, arg := range model.args {
		own := slices.ContainsFunc(s.args, func(a argument) bool { return a.name == arg.name })
		if !own && !IsRequisite(arg.name) && !slices.Contains([]string{"name", "names", "name_order", "state", "onfail_stop"}, arg.name) {
			s.Low.Set(arg.name, arg.value)
		}
	}
}
