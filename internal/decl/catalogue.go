package decl

import (
	"slices"
	"strings"
	"sync"
)

// catalogue registers a module when it is first asked for. A job uses a few, and all would add a tenth to its start.
type catalogue struct {
	byModule map[string]func() *tables
	whole    func() *tables
}

type tables struct {
	functions map[string]*Function
	states    map[string]*StateFunction
}

func newCatalogue(modules []Module) *catalogue {
	c := &catalogue{make(map[string]func() *tables, len(modules)), lazyTables(slices.Clone(modules)...)}
	for _, module := range modules {
		c.byModule[module.Name] = lazyTables(module)
	}
	return c
}

func lazyTables(modules ...Module) func() *tables {
	return sync.OnceValue(func() *tables {
		t := &tables{map[string]*Function{}, map[string]*StateFunction{}}
		for _, module := range modules {
			for _, def := range module.Defs {
				def.register(t)
			}
		}
		return t
	})
}

func functionsOf(t *tables) map[string]*Function   { return t.functions }
func statesOf(t *tables) map[string]*StateFunction { return t.states }

// lookUp tries the module that is named, and then all, because an alias may belong to another.
func lookUp[T any](c *catalogue, kind func(*tables) map[string]*T, name string) *T {
	module, _, _ := strings.Cut(name, ".")
	if own := c.byModule[module]; own != nil && kind(own())[name] != nil {
		return kind(own())[name]
	}
	return kind(c.whole())[name]
}

func (t *tables) addFunction(f *Function) { add(t.functions, f, f.Name, f.Aliases) }

func add[T any](table map[string]T, entry T, name string, aliases []string) {
	for _, name := range append([]string{name}, aliases...) {
		if _, taken := table[name]; taken {
			panic(name + " is declared twice")
		}
		table[name] = entry
	}
}
