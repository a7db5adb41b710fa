package decl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
)

// Def is a *Query, an *Action or a *State.
type Def interface{ register(*tables) }

// Module holds one Salt module's functions and states.
type Module struct {
	Name string
	Defs []Def
}

// Registry finds functions and states by their full names. The built-in ones never change.
type Registry struct {
	builtIn   *catalogue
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

// NewRegistry offers the given modules' functions and states.
func NewRegistry(modules ...Module) *Registry {
	return &Registry{newCatalogue(modules), func(string) bool { return true }, noExtension{}}
}

// Only returns a registry of the functions and states whose names pass the test.
func (r *Registry) Only(allowed func(name string) bool) *Registry {
	return &Registry{r.builtIn, func(name string) bool { return r.allowed(name) && allowed(name) }, r.extension}
}

// Extended returns a registry with e in place of r's extension.
func (r *Registry) Extended(e Extension) *Registry {
	return &Registry{r.builtIn, r.allowed, e}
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
	f, reason := find(r, r.builtInFunction(name), r.extension.Function, name)
	if f == nil {
		return nil, unknown(name, reason, r.FunctionNames)
	}
	return f, nil
}

// State finds a state function. The error is an *UnknownError.
func (r *Registry) State(name string) (*StateFunction, error) {
	f, reason := find(r, r.builtInState(name), r.extension.State, name)
	if f == nil {
		return nil, unknown(name, reason, r.StateNames)
	}
	return f, nil
}

// HasFunction reports whether there is such an execution function.
func (r *Registry) HasFunction(name string) bool {
	f, _ := find(r, r.builtInFunction(name), r.extension.Function, name)
	return f != nil
}

// HasModule reports whether there is an execution function in the module.
func (r *Registry) HasModule(module string) bool {
	prefix := module + "."
	for name := range r.builtIn.whole().functions {
		if strings.HasPrefix(name, prefix) && r.builtInFunction(name) != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.extension.FunctionNames(), func(name string) bool { return strings.HasPrefix(name, prefix) && r.allowed(name) })
}

// builtInFunction needs both the name and, if that is an alias, the function's own to be allowed.
func (r *Registry) builtInFunction(name string) *Function {
	if f := lookUp(r.builtIn, functionsOf, name); f != nil && r.allowed(name) && r.allowed(f.Name) {
		return f
	}
	return nil
}

func (r *Registry) builtInState(name string) *StateFunction {
	if f := lookUp(r.builtIn, statesOf, name); f != nil && r.allowed(name) && r.allowed(f.Name) {
		return f
	}
	return nil
}

func find[T any](r *Registry, builtIn *T, extension func(string, bool) (*T, error), name string) (_ *T, reason error) {
	if !strings.Contains(name, ".") || !r.allowed(name) {
		return builtIn, nil
	}
	entry, reason := extension(name, builtIn != nil)
	return cmp.Or(entry, builtIn), reason
}

func unknown(name string, reason error, known func() []string) error {
	if reason != nil {
		return &UnknownError{name, "; " + reason.Error()}
	}
	return &UnknownError{name, diag.DidYouMean(name, known())}
}

// FunctionNames lists the execution functions and their aliases, sorted.
func (r *Registry) FunctionNames() []string {
	return names(r, r.builtIn.whole().functions, r.builtInFunction, r.extension.FunctionNames())
}

// StateNames lists the state functions and their aliases, sorted.
func (r *Registry) StateNames() []string {
	return names(r, r.builtIn.whole().states, r.builtInState, r.extension.StateNames())
}

func names[T any](r *Registry, table map[string]*T, allowed func(string) *T, more []string) []string {
	all := slices.DeleteFunc(more, func(name string) bool { return !r.allowed(name) })
	for name := range table {
		if allowed(name) != nil {
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
