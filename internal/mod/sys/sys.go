// Package sys is Salt's sys module: what the declarations say of the functions and states.
package sys

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the sys functions.
var Module = decl.Module{Name: "sys", Defs: []decl.Def{
	&doc, &argspec, &listFunctions, &listModules,
	&stateDoc, &stateArgspec, &listStateFunctions, &listStateModules, &reloadModules,
}}

type selection struct {
	Patterns []string `arg:"*" doc:"Modules, full names or globs; by default all."`
}

func (s selection) has(name string) bool {
	return len(s.Patterns) == 0 || slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		return pattern == "" || glob.Match(pattern, name) || strings.HasPrefix(name, strings.TrimSuffix(pattern, ".")+".")
	})
}

func (s selection) of(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !s.has(name) })
}

func (s selection) modulesOf(names []string) []string {
	for i, name := range names {
		names[i], _, _ = strings.Cut(name, ".")
	}
	return s.of(slices.Compact(names))
}

// describer makes one entry of a listing from a declaration.
type describer func(summary string, params []decl.Param, foreign bool) value.Value

func (s selection) functions(registry *decl.Registry, describe describer) (*value.Map, error) {
	listing := value.NewMap()
	for _, name := range s.of(registry.FunctionNames()) {
		f, err := registry.Function(name)
		if err != nil {
			return nil, err
		}
		listing.Set(name, describe(f.Doc, f.Params(), f.Foreign))
	}
	return listing, nil
}

func (s selection) states(h decl.Reader, describe describer) (*value.Map, error) {
	listing := value.NewMap()
	for _, name := range s.of(h.Registry.StateNames()) {
		f, err := h.Registry.State(name)
		if err != nil {
			return nil, err
		}
		listing.Set(name, describe(f.Doc, f.Params(), f.Foreign))
	}
	return listing, nil
}

// Manual documents the registry's functions that match one of the patterns, or all of them.
func Manual(registry *decl.Registry, patterns []string) (*value.Map, error) {
	return selection{patterns}.functions(registry, manual)
}

var doc = decl.Query[selection, *value.Map]{
	Name: "sys.doc", Doc: "Return the documentation of execution functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) (*value.Map, error) {
		return s.functions(h.Registry, manual)
	},
}

var argspec = decl.Query[selection, *value.Map]{
	Name: "sys.argspec", Doc: "Return the arguments of execution functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) (*value.Map, error) {
		return s.functions(h.Registry, signature)
	},
}

var listFunctions = decl.Query[selection, []string]{
	Name: "sys.list_functions", Doc: "List the execution functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) ([]string, error) {
		return s.of(h.Registry.FunctionNames()), nil
	},
}

var listModules = decl.Query[selection, []string]{
	Name: "sys.list_modules", Doc: "List the execution modules.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) ([]string, error) {
		return s.modulesOf(h.Registry.FunctionNames()), nil
	},
}

var stateDoc = decl.Query[selection, *value.Map]{
	Name: "sys.state_doc", Doc: "Return the documentation of state functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) (*value.Map, error) { return s.states(h, manual) },
}

var stateArgspec = decl.Query[selection, *value.Map]{
	Name: "sys.state_argspec", Doc: "Return the arguments of state functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) (*value.Map, error) { return s.states(h, signature) },
}

var listStateFunctions = decl.Query[selection, []string]{
	Name: "sys.list_state_functions", Doc: "List the state functions.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) ([]string, error) {
		return s.of(h.Registry.StateNames()), nil
	},
}

var listStateModules = decl.Query[selection, []string]{
	Name: "sys.list_state_modules", Doc: "List the state modules.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, s selection) ([]string, error) {
		return s.modulesOf(h.Registry.StateNames()), nil
	},
}

var reloadModules = decl.Query[decl.NoArgs, bool]{
	Name: "sys.reload_modules", Traits: decl.Traits{Tracked: true},
	Doc: "Load the tree's Python modules again, and return True.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (bool, error) {
		h.Registry.Reload()
		return true, nil
	},
}
