package jinja

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// Thread is one render in progress. The host's filters and functions may use
// it until they return.
type Thread struct {
	py  *py.Thread
	env *Environment
	place
	jump    jump
	globals *layer
	loaded  map[loadKey]Loaded
	modules map[string]*module // those made without context, by template name
	located *diag.Error        // the last error that protect returned
}

// A place is where a thread is running. Whatever moves a thread puts it back
// afterwards, except on failure: then the place says where that happened.
type place struct {
	frame      *frame
	at         syntax.Pos
	out        *output
	caller     *link
	autoescape bool
}

// A link is a call, include or import that has not finished.
type link struct {
	how  string
	file *syntax.File
	at   syntax.Pos
	next *link
}

func newThread(ctx context.Context, env *Environment) *Thread {
	if env == nil {
		env = &Environment{}
	}
	t := &Thread{py: py.NewThread(ctx), env: env, loaded: map[loadKey]Loaded{}, modules: map[string]*module{}}
	t.py.Eval, t.py.Lenient, t.py.MaxSteps = evaluator{t}, env.AllowUndefined, cmp.Or(env.MaxSteps, MaxSteps)
	for _, globals := range slices.Backward(env.Globals) {
		t.globals = &layer{globals, t.globals}
	}
	return t
}

func (t *Thread) render(template *Template, vars *value.Map, out *output) (string, error) {
	t.out = out
	err := t.protect(func() {
		t.checkNames(template)
		t.runTemplate(template, &layer{vars, t.globals})
	})
	if err != nil {
		return "", err
	}
	return out.String(), nil
}

// protect turns what do throws into an error that says where it happened.
func (t *Thread) protect(do func()) error {
	before, depth := t.place, t.py.Depth
	err := py.Catch(do)
	if err != nil && (t.located == nil || !errors.Is(err, t.located)) {
		t.located = t.locate(err)
		err = t.located
	}
	t.place, t.py.Depth = before, depth
	return err
}

// maxChain bounds the links that an error shows.
const maxChain = 20

func (t *Thread) locate(cause error) *diag.Error {
	located := t.frame.template.file.Error(t.at, cause)
	// A fault that is already placed in another file, such as a syntax error, stays there.
	if inner, ok := errors.AsType[*diag.Error](cause); ok && inner.At.File != "" && inner.Error() == cause.Error() {
		from := diag.Frame{How: "loaded from", At: located.At}
		*located = *inner
		located.Chain = append(slices.Clip(inner.Chain), from)
	}
	for l := t.caller; l != nil && len(located.Chain) < maxChain; l = l.next {
		located.Chain = slices.Compact(append(located.Chain, diag.Frame{How: l.how, At: l.file.Position(l.at)}))
	}
	return located
}

// descend runs other code as one link in the chain, and comes back.
func (t *Thread) descend(how string, run func()) {
	before := t.place
	t.py.Enter()
	t.caller = &link{how, t.frame.template.file, t.at, t.caller}
	run()
	t.py.Leave()
	t.place = before
}

// capture returns what run prints, as Markup if escaping is on.
func (t *Thread) capture(run func()) value.Value {
	outer, inner := t.out, &output{}
	t.out = inner
	run()
	if t.out = outer; t.autoescape {
		return Markup(inner.String())
	}
	return value.String(inner.String())
}
