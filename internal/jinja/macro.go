package jinja

import (
	"cmp"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// A macro sees the variables of the frame that defined it.
type macro struct {
	node  *syntax.Macro
	outer *frame
}

func (*macro) Type() string { return "Macro" }

func (m *macro) Repr() string {
	if m.node.Name == "" {
		return "<Macro anonymous>"
	}
	return "<Macro '" + m.node.Name + "'>"
}

func (m *macro) label() string { return "macro '" + cmp.Or(m.node.Name, "caller") + "'" }

func (m *macro) paramNames() []string {
	names := make([]string, len(m.node.Params))
	for i, param := range m.node.Params {
		names[i] = param.Name.Name
	}
	return names
}

func (m *macro) Attr(name string) (value.Value, bool) {
	switch name {
	case "name":
		if m.node.Name == "" {
			return nil, true
		}
		return value.String(m.node.Name), true
	case "arguments":
		return value.TupleOf(value.Strings(m.paramNames()).Items...), true
	case "catch_kwargs":
		return value.Bool(m.node.Kwargs != nil), true
	case "catch_varargs":
		return value.Bool(m.node.Varargs != nil), true
	case "caller":
		return value.Bool(m.node.Caller != nil || slices.Contains(m.paramNames(), "caller")), true
	}
	return nil, false
}

func (m *macro) invoke(t *Thread, args value.Args) value.Value {
	f := m.outer.inner(&m.node.Body.Scope)
	t.reset(f)
	m.bind(t, f, args)
	return t.capture(func() {
		t.descend("called from", func() {
			t.frame = f
			m.fillDefaults(t)
			t.exec(m.node.Body.Stmts)
		})
	})
}

// bind runs in the caller's frame, so that a wrong argument is reported at the call.
func (m *macro) bind(t *Thread, f *frame, args value.Args) {
	node, positional, named := m.node, args.Positional, args.Named
	if named != nil || node.Kwargs != nil {
		named = named.Clone()
	}
	for _, param := range node.Params {
		f.slots[param.Name.Slot] = unset{}
		if len(positional) > 0 {
			f.slots[param.Name.Slot], positional = positional[0], positional[1:]
		} else if arg, ok := named.Delete(param.Name.Name); ok {
			f.slots[param.Name.Slot] = arg
		}
	}
	if node.Caller != nil {
		caller, _ := named.Delete("caller")
		if caller == nil {
			caller = t.py.Missing("no caller defined: " + m.label() + " was not called by a call block")
		}
		f.slots[node.Caller.Slot] = caller
	}
	if node.Kwargs != nil {
		f.slots[node.Kwargs.Slot] = named
	} else if named.Len() > 0 {
		m.refuse(py.FieldNames(named)[0])
	}
	if node.Varargs != nil {
		f.slots[node.Varargs.Slot] = value.TupleOf(positional...)
	} else if len(positional) > 0 {
		py.Raise("%s takes not more than %d argument(s)", m.label(), len(node.Params))
	}
}

func (m *macro) refuse(keyword string) {
	if slices.Contains(m.paramNames(), keyword) {
		py.Raise("%s got multiple values for argument '%s'", m.label(), keyword)
	}
	py.Raise("%s takes no keyword argument '%s'%s", m.label(), keyword, diag.DidYouMean(keyword, m.paramNames()))
}

func (m *macro) fillDefaults(t *Thread) {
	for _, param := range m.node.Params {
		slot := &t.frame.slots[param.Name.Slot]
		if _, isUnset := (*slot).(unset); isUnset && param.Default != nil {
			*slot = t.eval(param.Default)
		} else if isUnset {
			*slot = t.py.Undefined(func() string { return "parameter '" + param.Name.Name + "' was not provided" })
		}
	}
}
