package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// A catalog is what the modules of one kind turned out to define.
type catalog struct {
	order     []*definition
	functions map[string]*definition
	// refused says why a module did not load, under each name that it might have had.
	refused map[string]error
}

// A definition is one Python function.
type definition struct {
	decl.Foreign
	kind                      Kind
	module, attribute, output string
	at                        diag.Position
}

// find returns nil if there is no such function, with the reason if its module did not load.
func (s *session) find(ctx context.Context, k Kind, name string, builtIn bool) (*definition, error) {
	if !maySupply(s.namesOf(k), name, builtIn) {
		return nil, nil
	}
	c := s.catalog(ctx, k)
	return c.functions[name], c.refused[moduleOf(name)]
}

func (s *session) namesOf(k Kind) []string {
	s.loading.Lock()
	defer s.loading.Unlock()
	names, known := s.names[k]
	if !known {
		if s.names == nil {
			s.names = map[Kind][]string{}
		}
		names = Names(s.env.Config, k)
		s.names[k] = names
	}
	return names
}

func (s *session) catalog(ctx context.Context, k Kind) *catalog {
	s.loading.Lock()
	defer s.loading.Unlock()
	if s.catalogs[k] != nil {
		return s.catalogs[k]
	}
	c := &catalog{functions: map[string]*definition{}, refused: map[string]error{}}
	for _, src := range k.sources(s.env.Config) {
		if err := s.load(ctx, k, src, c); err != nil {
			s.env.Log.Warn("a Python module did not load", "error", err)
			c.refused[src.name] = fmt.Errorf("its module did not load: %w", err)
		}
	}
	if s.catalogs == nil {
		s.catalogs = map[Kind]*catalog{}
	}
	s.catalogs[k] = c
	return c
}

// load asks for one module at a time, so that one which crashes or hangs takes no other with it.
func (s *session) load(ctx context.Context, k Kind, src source, into *catalog) error {
	// What a module calls while it loads must not wait for the catalog.
	env := s.env.In("")
	env.Registry = env.Registry.BuiltIn()
	got, err := call{session: s, env: env, entry: diag.Position{File: src.path}}.run(ctx, "describe", value.MapOf("kind", string(k), "module", src.name))
	if _, sound := errors.AsType[raised](err); err != nil && !sound {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.fatal == nil {
			s.fatal = map[string]error{}
		}
		s.fatal[src.path] = err
	}
	described, _ := got.(*value.Map)
	if reason := described.Text("refusal"); reason != "" {
		for _, name := range value.Listed(described.Get("names")) {
			into.refused[value.Str(name)] = errors.New(reason)
		}
	}
	for name, v := range described.Map("functions").Fields() {
		details, _ := v.(*value.Map)
		if d := newDefinition(k, src, name, details); into.functions[name] == nil || moduleOf(name) == src.name {
			into.order, into.functions[name] = append(into.order, d), d
		}
	}
	return err
}

func newDefinition(k Kind, src source, name string, details *value.Map) *definition {
	line, _ := details.Get("line").(value.Int)
	d := &definition{
		Foreign: decl.Foreign{Name: name, Doc: details.Text("doc")}, kind: k, module: src.name,
		attribute: details.Text("attribute"), output: details.Text("output"), at: diag.Position{File: src.path, Line: int(line)},
	}
	for name, v := range details.Map("params").Fields() {
		p, _ := v.(*value.Map)
		d.Params = append(d.Params, decl.Param{Name: name, Required: value.Truthy(p.Get("required")), Default: p.Get("default")})
	}
	return d
}

func (d *definition) takes(name string) bool {
	return slices.ContainsFunc(d.Params, func(p decl.Param) bool { return p.Name == name })
}

// Function serves decl.Extension.
func (s *session) Function(name string, builtIn bool) (*decl.Function, error) {
	d, reason := s.find(s.lifetime, s.functions, name, builtIn)
	if d == nil {
		return nil, reason
	}
	return d.Function(d.output, d.runFunction), nil
}

// State serves decl.Extension.
func (s *session) State(name string, builtIn bool) (*decl.StateFunction, error) {
	d, reason := s.find(s.lifetime, States, name, builtIn)
	if d == nil {
		return nil, reason
	}
	watcher, _ := s.find(s.lifetime, States, moduleOf(name)+".mod_watch", false)
	return d.State(watcher != nil, func(ctx context.Context, w decl.Writer, state decl.StateCall) decl.Outcome {
		if state.Watch {
			return watcher.runState(ctx, w.Env, state)
		}
		return d.runState(ctx, w.Env, state)
	}), nil
}

// FunctionNames serves decl.Extension.
func (s *session) FunctionNames() []string {
	return slices.Collect(maps.Keys(s.catalog(s.lifetime, s.functions).functions))
}

// StateNames serves decl.Extension.
func (s *session) StateNames() []string {
	return slices.Collect(maps.Keys(s.catalog(s.lifetime, States).functions))
}

// Reload serves decl.Extension. The job keeps its __context__.
func (s *session) Reload() {
	s.loading.Lock()
	defer s.loading.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names, s.catalogs, s.fatal = nil, nil, nil
	s.generation++
}
