package jinja

import (
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/builtin"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// A layer holds variables that hide those of the layers below it.
type layer struct {
	vars  *value.Map
	below *layer
}

func (l *layer) lookup(name string) (value.Value, bool) {
	for ; l != nil; l = l.below {
		if v, ok := l.vars.Lookup(name); ok {
			return v, true
		}
	}
	return nil, false
}

func (l *layer) flatten() *value.Map {
	if l == nil {
		return value.NewMap()
	}
	all := l.below.flatten()
	all.Update(l.vars)
	return all
}

// A run is what Jinja calls a context. A template shares it with those that it extends.
type run struct {
	layer     // what the top level has assigned, over what the run was given
	imported  map[string]bool
	blocks    map[string][]blockOwner // the most derived first
	parent    *Template               // set by extends, until the parent starts
	extendsAt syntax.Pos
}

// A frame holds the variables of one scope.
type frame struct {
	scope      *syntax.Scope
	slots      []value.Value
	outer      *frame
	template   *Template
	run        *run
	super      value.Value // in a block
	autoescape bool
}

// unset fills the slot of a variable that has no value.
type unset struct{}

func (unset) Type() string { return "unset" }

// inner returns a frame for a scope inside f.
func (f *frame) inner(scope *syntax.Scope) *frame {
	return &frame{scope: scope, outer: f, template: f.template, run: f.run, autoescape: f.autoescape}
}

// enter makes f the current frame, and starts it afresh.
func (t *Thread) enter(f *frame) {
	t.reset(f)
	t.frame = f
}

// reset gives each variable the value that it starts with.
func (t *Thread) reset(f *frame) {
	t.py.Spend(2 + len(f.scope.Vars))
	if f.slots == nil {
		f.slots = make([]value.Value, len(f.scope.Vars))
	}
	for i := range f.scope.Vars {
		f.slots[i] = f.start(&f.scope.Vars[i])
	}
}

func (f *frame) start(v *syntax.Var) value.Value {
	switch v.Start {
	case syntax.FromContext:
		if found, ok := f.run.lookup(v.Name); ok {
			return found
		}
		if found, ok := builtin.Globals()[v.Name]; ok {
			return found
		}
	case syntax.FromOuter:
		return f.get(v.Outer)
	case syntax.Self:
		return self{f.run}
	case syntax.Super:
		return f.super
	}
	return unset{}
}

func (f *frame) get(ref syntax.Ref) value.Value {
	for range ref.Up {
		f = f.outer
	}
	return f.slots[ref.Slot]
}

func (f *frame) isTopLevel() bool { return f.scope == &f.template.file.Body.Scope }

// muted reports whether text is dropped here, because the template extends another.
func (f *frame) muted() bool { return f.scope.Flow && f.run.parent != nil }

// snapshot returns the variables as they are now, for a template or block that is given the context.
func (f *frame) snapshot() *layer {
	vars := f.run.vars.Clone()
	f.copyAssigned(vars)
	return &layer{vars, f.run.below}
}

func (f *frame) copyAssigned(vars *value.Map) {
	if f.outer != nil {
		f.outer.copyAssigned(vars)
	}
	for i, v := range f.slots {
		if _, isUnset := v.(unset); !isUnset && f.scope.Vars[i].Assigned {
			vars.Set(f.scope.Vars[i].Name, v)
		}
	}
}

func (t *Thread) read(name *syntax.Name) value.Value {
	f := t.frame
	v := f.get(name.Ref)
	if _, isUnset := v.(unset); !isUnset {
		return v
	}
	return t.py.Undefined(func() string {
		known := append(py.FieldNames(f.snapshot().flatten()), slices.Sorted(maps.Keys(builtin.Globals()))...)
		return "'" + name.Name + "' is undefined" + diag.DidYouMean(name.Name, known)
	})
}

func (t *Thread) assign(target syntax.Expr, v value.Value) {
	switch target := target.(type) {
	case *syntax.Name:
		t.frame.slots[target.Slot] = v
		if t.frame.isTopLevel() {
			t.frame.run.vars.Set(target.Name, v)
			delete(t.frame.run.imported, target.Name)
		}
	case *syntax.Tuple:
		t.at = target.Pos
		for i, item := range t.py.Unpack(v, len(target.Items)) {
			t.assign(target.Items[i], item)
		}
	case *syntax.Attr:
		namespace, ok := t.eval(target.X).(*builtin.Namespace)
		if t.at = target.Pos; !ok {
			py.Raise("cannot assign attribute on non-namespace object")
		}
		namespace.Set(target.Name, v)
	}
}
