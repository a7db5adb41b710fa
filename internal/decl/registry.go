package decl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
)

// Def is a *Query, an *Action or a *State.
type Def interface{ register(*Registry) }

// Module holds one Salt module's functions and states.
type Module struct {
	Name string
	Defs []Def
}

// Registry finds functions and states by their full names. It never changes once built.
type Registry struct {
	functions map[string]*Function
	states    map[string]*StateFunction
}

// NewRegistry registers the given modules.
func NewRegistry(modules ...Module) *Registry {
	r := &Registry{make(map[string]*Function, 512), make(map[string]*StateFunction, 128)}
	for _, module := range modules {
		for _, def := range module.Defs {
			def.register(r)
		}
	}
	return r
}

func (r *Registry) addFunction(f *Function) { add(r.functions, f, f.Name, f.Aliases) }

func add[T any](table map[string]T, entry T, name string, aliases []string) {
	for _, name := range append([]string{name}, aliases...) {
		if _, taken := table[name]; taken {
			panic(name + " is declared twice")
		}
		table[name] = entry
	}
}

// Only returns a registry of the functions and states whose names pass the test.
func (r *Registry) Only(allowed func(name string) bool) *Registry {
	kept := &Registry{maps.Clone(r.functions), maps.Clone(r.states)}
	maps.DeleteFunc(kept.functions, func(name string, f *Function) bool { return !allowed(name) || !allowed(f.Name) })
	maps.DeleteFunc(kept.states, func(name string, f *StateFunction) bool { return !allowed(name) || !allowed(f.Name) })
	return kept
}

// UnknownError says that there is no function or state by a name.
type UnknownError struct {
	Name string
	Hint string // "" or a "; did you mean" clause
}

func (e *UnknownError) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("'%s' is not available.", e.Name)
	}
	return fmt.Sprintf("'%s' is not available%s", e.Name, e.Hint)
}

// Function finds an execution function. The error is an *UnknownError.
func (r *Registry) Function(name string) (*Function, error) { return find(r.functions, name) }

// State finds a state function. The error is an *UnknownError.
func (r *Registry) State(name string) (*StateFunction, error) { return find(r.states, name) }

// HasFunction reports whether there is such an execution function.
func (r *Registry) HasFunction(name string) bool { return r.functions[name] != nil }

func find[T any](table map[string]*T, name string) (*T, error) {
	if entry := table[name]; entry != nil {
		return entry, nil
	}
	return nil, &UnknownError{name, diag.DidYouMean(name, slices.Sorted(maps.Keys(table)))}
}

// FunctionNames lists the execution functions and their aliases, sorted.
func (r *Registry) FunctionNames() []string { return slices.Sorted(maps.Keys(r.functions)) }

// StateNames lists the state functions and their aliases, sorted.
func (r *Registry) StateNames() []string { return slices.Sorted(maps.Keys(r.states)) }
