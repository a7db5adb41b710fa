package jinja

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// loadSteps is the price of asking the host for a template.
const loadSteps = 1000

type loadKey struct {
	name string
	from *Template
}

// find returns the first of the named templates that exists. It throws every error but ErrNotFound.
func (t *Thread) find(names ...value.Value) (Loaded, error) {
	err := fmt.Errorf("%w: the list of names is empty", ErrNotFound)
	for _, name := range names {
		if py.IsUndefined(name) && len(names) > 1 {
			continue
		}
		text, ok := py.AsText(name)
		if !ok {
			py.Raise("a template's name must be a str, not %s", value.TypeOf(py.Defined(name)))
		}
		var found Loaded
		if found, err = t.load(text); err == nil {
			return found, nil
		} else if !errors.Is(err, ErrNotFound) {
			py.Throw(err)
		}
	}
	return Loaded{}, err
}

func (t *Thread) load(name string) (Loaded, error) {
	key := loadKey{name, t.frame.template}
	if found, ok := t.loaded[key]; ok {
		return found, nil
	}
	if t.py.Spend(loadSteps); t.env.Loader == nil {
		return Loaded{}, fmt.Errorf("%w: %s", ErrNotFound, name)
	}
	found, err := t.env.Loader(t.py.Context, name, key.from)
	if err != nil {
		return Loaded{}, err
	}
	t.descend("loaded from", func() { t.checkNames(found.Template) })
	t.loaded[key] = found
	return found, nil
}

func (t *Thread) mustFind(name syntax.Expr) Loaded {
	found, err := t.find(t.evalAt(name))
	if err != nil {
		py.Throw(err)
	}
	return found
}

// runTemplate prints a template, and then the one that it extends.
func (t *Thread) runTemplate(template *Template, given *layer) *run {
	r := &run{layer: layer{value.NewMap(), given}}
	r.addBlocks(template)
	t.autoescape = false
	t.runRoot(template, r)
	return r
}

func (t *Thread) runImported(template *Template, given *layer) *run {
	if t.env.AfterImport != nil {
		defer t.env.AfterImport(time.Now(), template.Name())
	}
	return t.runTemplate(template, given)
}

func (t *Thread) runRoot(template *Template, r *run) {
	body := &template.file.Body
	t.frame, t.at = &frame{scope: &body.Scope, template: template, run: r}, 0
	t.reset(t.frame)
	t.exec(body.Stmts)
	if parent := r.parent; parent != nil {
		r.parent, t.at = nil, r.extendsAt
		t.descend("extended by", func() { t.runRoot(parent, r) })
	}
}

// context returns the variables for a template or block that sees the current ones.
func (t *Thread) context() *layer {
	given := t.frame.snapshot()
	t.py.Spend(3 * given.vars.Len())
	return given
}

func (t *Thread) execInclude(s *syntax.Include) {
	name := t.evalAt(s.Template)
	names, isList := value.Items(name)
	if !isList {
		names = []value.Value{name}
	}
	found, err := t.find(names...)
	switch {
	case err != nil && !s.IgnoreMissing:
		py.Throw(err)
	case err != nil:
	case s.WithContext:
		t.descend("included from", func() { t.runImported(found.Template, t.context()) })
	default:
		t.write(t.sharedModule("included from", found).output.text, false)
	}
}

// A module is a template that has run: its text, and what its top level assigned.
type module struct {
	name   string
	output *SourceMap
	run    *run
}

func (*module) Type() string     { return "TemplateModule" }
func (m *module) Str() string    { return m.output.text }
func (m *module) Markup() Markup { return Markup(m.output.text) }
func (m *module) Repr() string   { return "<TemplateModule " + value.Repr(value.String(m.name)) + ">" }

func (m *module) AttrNames() []string { return py.FieldNames(m.run.vars) }

func (m *module) Attr(name string) (value.Value, bool) {
	if strings.HasPrefix(name, "_") || m.run.imported[name] {
		return nil, false
	}
	return m.run.vars.Lookup(name)
}

func (t *Thread) newModule(how string, template *Template, given *layer) *module {
	m := &module{name: template.Name()}
	t.descend(how, func() {
		m.output = t.captureMapped(func() { m.run = t.runImported(template, given) })
	})
	return m
}

// sharedModule runs a template without context, once in a render.
func (t *Thread) sharedModule(how string, found Loaded) *module {
	m, ok := t.modules[found.Template.Name()]
	if !ok {
		m = t.newModule(how, found.Template, &layer{found.Globals, t.globals})
		t.modules[m.name] = m
	}
	return m
}

func (t *Thread) execImport(s *syntax.Import) {
	var m *module
	if found := t.mustFind(s.Template); s.WithContext {
		m = t.newModule("imported from", found.Template, t.context())
	} else {
		m = t.sharedModule("imported from", found)
	}
	if s.Target != nil {
		t.assignImported(s.Target, m)
	}
	for _, wanted := range s.Names {
		v, ok := m.Attr(wanted.Name)
		if !ok {
			v = t.py.Undefined(func() string {
				return fmt.Sprintf("the template '%s' does not export the requested name '%s'%s",
					m.name, wanted.Name, diag.DidYouMean(wanted.Name, m.AttrNames()))
			})
		}
		t.assignImported(wanted.Target, v)
	}
}

// assignImported assigns a variable that the template does not export in its turn.
func (t *Thread) assignImported(target *syntax.Name, v value.Value) {
	if t.assign(target, v); t.frame.isTopLevel() {
		r := t.frame.run
		if r.imported == nil {
			r.imported = map[string]bool{}
		}
		r.imported[target.Name] = true
	}
}
