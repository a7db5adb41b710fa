package decl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
)

// Def is a *Query, an *Action or a *State.
type Def interface{ register(*Registry) }

// Module holds one Salt module's functions and states.
type Module struct {
	Name string
	Defs []Def
}

// Registry finds functions and states by their full names. The built-in ones never change.
type Registry struct {
	functions map[string]*Function
	states    map[string]*StateFunction
	allowed   func(name string) bool
	extension Extension
}

// Extension supplies the functions and states that a tree brings. They hide built-in ones of the same name.
type Extension interface {
	// Function returns nil for a name that it lacks, with the reason if its module did not load.
	// With a built-in function by that name at hand, it need not search as far.
	Function(name string, builtIn bool) (*Function, error)
	// State is like Function.
	State(name string, builtIn bool) (*StateFunction, error)
	FunctionNames() []string
	StateNames() []string
	// Reload forgets what was loaded.
	Reload()
}

type noExtension struct{}

func (noExtension) Function(string, bool) (*Function, error)   { return nil, nil }
func (noExtension) State(string, bool) (*StateFunction, error) { return nil, nil }
func (noExtension) FunctionNames() []string                    { return nil }
func (noExtension) StateNames() []string                       { return nil }
func (noExtension) Reload()                                    {}

// NewRegistry registers the given modules.
func NewRegistry(modules ...Module) *Registry {
	r := &Registry{make(map[string]*Function, 512), make(map[string]*StateFunction, 128), func(string) bool { return true }, noExtension{}}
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
	kept := &Registry{maps.Clone(r.functions), maps.Clone(r.states), func(name string) bool { return r.allowed(name) && allowed(name) }, r.extension}
	maps.DeleteFunc(kept.functions, func(name string, f *Function) bool { return !allowed(name) || !allowed(f.Name) })
	maps.DeleteFunc(kept.states, func(name string, f *StateFunction) bool { return !allowed(name) || !allowed(f.Name) })
	return kept
}

// Extended returns a registry with e in place of r's extension.
func (r *Registry) Extended(e Extension) *Registry {
	return &Registry{r.functions, r.states, r.allowed, e}
}

// BuiltIn returns the registry without its extension.
func (r *Registry) BuiltIn() *Registry { return r.Extended(noExtension{}) }

// Allows reports whether the name passes every test that was given to Only.
func (r *Registry) Allows(name string) bool { return r.allowed(name) }

// Reload makes the extension load its modules again when they are next needed.
func (r *Registry) Reload() { r.extension.Reload() }

// UnknownError says that there is no function or state by a name.
type UnknownError struct {
	Name string
	Hint string // "" or a clause that starts with "; "
}

func (e *UnknownError) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("'%s' is not available.", e.Name)
	}
	return fmt.Sprintf("'%s' is not available%s", e.Name, e.Hint)
}

// Function finds an execution function. The error is an *UnknownError.
func (r *Registry) Function(name string) (*Function, error) {
	f, reason := find(r, r.functions, r.extension.Function, name)
	if f == nil {
		return nil, unknown(name, reason, r.FunctionNames)
	}
	return f, nil
}

// State finds a state function. The error is an *UnknownError.
func (r *Registry) State(name string) (*StateFunction, error) {
	f, reason := find(r, r.states, r.extension.State, name)
	if f == nil {
		return nil, unknown(name, reason, r.StateNames)
	}
	return f, nil
}

// HasFunction reports whether there is such an execution function.
func (r *Registry) HasFunction(name string) bool {
	f, _ := find(r, r.functions, r.extension.Function, name)
	return f != nil
}

// HasModule reports whether there is an execution function in the module.
func (r *Registry) HasModule(module string) bool {
	prefix := module + "."
	within := func(name string) bool { return strings.HasPrefix(name, prefix) && r.allowed(name) }
	for name := range r.functions {
		if within(name) {
			return true
		}
	}
	return slices.ContainsFunc(r.extension.FunctionNames(), within)
}

func find[T any](r *Registry, table map[string]*T, extension func(string, bool) (*T, error), name string) (_ *T, reason error) {
	if !strings.Contains(name, ".") || !r.allowed(name) {
		return table[name], nil
	}
	entry, reason := extension(name, table[name] != nil)
	if entry == nil {
		entry = table[name]
	}
	return entry, reason
}

func unknown(name string, reason error, known func() []string) error {
	if reason != nil {
		return &UnknownError{name, "; " + reason.Error()}
	}
	return &UnknownError{name, diag.DidYouMean(name, known())}
}

// FunctionNames lists the execution functions and their aliases, sorted.
func (r *Registry) FunctionNames() []string {
	return names(r, r.functions, r.extension.FunctionNames())
}

// StateNames lists the state functions and their aliases, sorted.
func (r *Registry) StateNames() []string { return names(r, r.states, r.extension.StateNames()) }

func names[T any](r *Registry, table map[string]T, more []string) []string {
	all := slices.AppendSeq(slices.DeleteFunc(more, func(name string) bool { return !r.allowed(name) }), maps.Keys(table))
	slices.Sort(all)
	return slices.Compact(all)
}
