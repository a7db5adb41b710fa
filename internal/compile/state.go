package compile

import (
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
		others := otherRequisites()
		known := slices.Concat(commonArguments(), []string{"names", "order", string(Listen)}, others[:])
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
