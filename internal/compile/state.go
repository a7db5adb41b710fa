package compile

import (
	"cmp"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// State is one call of a state function.
type State struct {
	ID, SLS, SaltEnv       string
	Module, Function, Name string
	At                     diag.Position
	// Low is the state as state.show_lowstate prints it. States may share its values.
	Low        *value.Map
	Requisites []Requisite

	declaration *declaration
	own         []argument // from its entry in names
}

// Tag is the key of the state's result.
func (s *State) Tag() string { return s.Module + "_|-" + s.ID + "_|-" + s.Name + "_|-" + s.Function }

// FullFunction is the state function's name, such as "file.managed".
func (s *State) FullFunction() string { return s.Module + "." + s.Function }

// ArgumentAt returns where an argument was written, or else where the state was.
func (s *State) ArgumentAt(name string) diag.Position {
	if s.declaration == nil {
		return s.At
	}
	for _, arg := range slices.Backward(s.declaration.args) {
		if arg.name == name {
			return arg.at
		}
	}
	return s.At
}

// Args returns the arguments that are for f itself, without those that every state has unless f declares them too.
func (s *State) Args(f *decl.StateFunction) *value.Map {
	args := value.MapWithRoom(s.Low.Len() / 2)
	for key, v := range s.Low.All() {
		switch name := value.Str(key); {
		case name == "state" || name == "fun" || name == "order" || isPrivate(name) || IsRequisite(name):
		case !slices.Contains(commonArguments(), name) || f.Declares(name):
			args.SetKey(key, v)
		}
	}
	return args
}

func commonArguments() []string {
	return []string{
		"onlyif", "unless", "creates", "check_cmd", "cmd_opts_exclude", "retry", "failhard", "parallel", "onfail_stop",
		"fire_event", "reload_modules", "reload_grains", "reload_pillar", "runas", "runas_password", "umask", "saltenv",
		"aggregate", "name_order",
	}
}

// Warnings are about the arguments in args that f does not know, and others that have no effect.
func (s *State) Warnings(f *decl.StateFunction, args *value.Map) (warnings []error) {
	for _, arg := range s.own {
		if isReversed(arg.name) && arg.name != string(Prereq) {
			warnings = append(warnings, diag.Errorf(arg.at, "%s has no effect under an entry of names (in state '%s')", arg.name, s.ID))
		}
	}
	for _, name := range f.Unknown(args) {
		known := append(commonArguments(), "names", "order", "require_in", "watch_in", "prereq_in", "onfail_in", "onchanges_in", "listen", "listen_in", "use", "use_in")
		for _, kind := range orderingKinds() {
			known = append(known, string(kind))
		}
		for _, p := range f.Params() {
			known = append(known, p.Name)
		}
		warnings = append(warnings, diag.Errorf(s.ArgumentAt(name), "%s has no argument '%s' (in state '%s')%s",
			s.FullFunction(), name, s.ID, diag.DidYouMean(name, known)))
	}
	return warnings
}

// expand makes a state of each declaration, or of each of its names. Their Low still lacks "fun".
func expand(blocks []*block, faults *Errors) (states []*State) {
	for _, b := range blocks {
		for _, d := range b.declarations {
			if d.function == "" {
				continue
			}
			names := d.names()
			if len(names) == 0 {
				states = append(states, newState(b, d, nil))
			}
			for i, entry := range names {
				states = append(states, newState(b, d, entry.arguments(i+1, faults)))
			}
		}
	}
	return states
}

type namesEntry argument

// names returns the distinct entries of the names argument.
func (d *declaration) names() (entries []namesEntry) {
	var seen value.Map
	for _, arg := range d.args {
		if arg.name != "names" {
			continue
		}
		for _, item := range value.Listed(arg.value) {
			if _, repeated := seen.LookupKey(item); !repeated {
				seen.SetKey(item, nil)
				entries = append(entries, namesEntry{value: item, at: arg.at})
			}
		}
	}
	return entries
}

func (e namesEntry) arguments(place int, faults *Errors) []argument {
	args := []argument{{"name", e.value, e.at}}
	if detailed, ok := e.value.(*value.Map); ok && detailed.Len() > 0 {
		args[0].value = detailed.Keys()[0]
		own, _ := detailed.LookupKey(args[0].value)
		for _, item := range value.Listed(own) {
			m, ok := item.(*value.Map)
			if !ok {
				faults.addf(e.at, "the arguments of '%s' in names must each be '- name: value'", value.Str(args[0].value))
			}
			args = (&file{errors: faults}).parseArguments(args, m, e.at)
		}
	}
	return append(args, argument{"name_order", value.Int(place), e.at})
}

func newState(b *block, d *declaration, own []argument) *State {
	low := value.MapWithRoom(len(d.args)+len(own)+4, "state", d.module, "name", b.id)
	if b.sls != "" {
		low.Set("__sls__", value.String(b.sls))
		low.Set("__env__", value.String(b.saltenv))
	}
	low.Set("__id__", value.String(b.id))
	for _, arg := range d.args {
		switch _, isText := arg.value.(value.String); {
		case arg.name == "names" || arg.name == "state":
		case arg.name == "name" && !isText: // as in Salt, the ID then stands
			low.Set("name", value.String(b.id))
		default:
			low.Set(arg.name, arg.value)
		}
	}
	for _, arg := range own {
		low.Set(arg.name, arg.value)
	}
	return &State{
		ID: b.id, SLS: b.sls, SaltEnv: b.saltenv, Module: d.module, Function: d.function, Name: value.Str(low.Get("name")),
		At: d.at, Low: low, declaration: d, own: own,
	}
}

// order turns each state's order into a number and sorts by it, then by module, name and function.
func order(states []*State) {
	ceiling := value.Int(1)
	for _, s := range states {
		if n, ok := s.Low.Get("order").(value.Int); ok && n >= ceiling {
			ceiling = n + 100
		}
	}
	type ranked struct {
		*State
		rank float64
	}
	sorted := make([]ranked, len(states))
	for i, s := range states {
		s.Low.Set("fun", value.String(s.Function))
		sorted[i] = ranked{s, s.settleOrder(ceiling)}
	}
	slices.SortStableFunc(sorted, func(a, b ranked) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	for i, s := range sorted {
		states[i] = s.State
	}
}

// settleOrder stores the state's order as a number. ceiling is above every order that was given.
func (s *State) settleOrder(ceiling value.Int) float64 {
	given, ordered := s.Low.Lookup("order")
	last := float64(ceiling) + 1_000_000
	rank, whole := float64(ceiling), true
	switch given := given.(type) {
	case value.Int:
		rank = float64(given)
	case value.Float:
		rank, whole = float64(given), false
	case value.String:
		switch given {
		case "first":
			rank = 0
		case "last":
			rank = last
		}
	}
	if place, ok := s.Low.Get("name_order").(value.Int); ok && ordered {
		s.Low.Delete("name_order")
		rank, whole = rank+float64(place)/10000, false
	}
	if rank < 0 {
		rank += last
	}
	if whole {
		s.Low.Set("order", value.Int(rank))
	} else {
		s.Low.Set("order", value.Float(rank))
	}
	return rank
}
