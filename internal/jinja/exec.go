package jinja

import (
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// A jump is a break or continue on its way to its loop.
type jump uint8

const (
	noJump jump = iota
	breakLoop
	continueLoop
)

func (t *Thread) exec(stmts []syntax.Stmt) {
	for _, stmt := range stmts {
		t.at = stmt.At()
		t.py.Spend(1)
		if t.execOne(stmt); t.jump != noJump {
			return
		}
	}
}

// execIn runs statements in a new frame, after prepare if that is not nil.
func (t *Thread) execIn(f *frame, stmts []syntax.Stmt, prepare func()) {
	outer := t.frame
	if t.enter(f); prepare != nil {
		prepare()
	}
	t.exec(stmts)
	t.frame = outer
}

func (t *Thread) execBody(body *syntax.Body, prepare func()) {
	t.execIn(t.frame.inner(&body.Scope), body.Stmts, prepare)
}

func (t *Thread) execOne(stmt syntax.Stmt) {
	switch s := stmt.(type) {
	case *syntax.Text:
		if !t.frame.muted() {
			t.write(s.Text, true)
		}
	case *syntax.Print:
		if !t.frame.muted() {
			t.print(s)
		}
	case *syntax.Emit:
		t.emit(s)
	case *syntax.Do:
		t.eval(s.X)
	case *syntax.Set:
		if v := t.eval(s.Value); t.jump == noJump {
			t.assign(s.Target, v)
		}
	case *syntax.If:
		t.exec(t.choose(s))
	case *syntax.For:
		t.execFor(s, t.frame, t.evalAt(s.Iter), 0)
	case *syntax.Jump:
		if t.jump = continueLoop; s.Break {
			t.jump = breakLoop
		}
	case *syntax.With:
		t.execWith(s)
	case *syntax.Autoescape:
		before, on := t.autoescape, t.holds(s.On)
		t.execBody(&s.Body, func() { t.autoescape, t.frame.autoescape = on, on })
		t.autoescape = before
	case *syntax.Block:
		t.execBlock(s)
	case *syntax.Extends:
		t.execExtends(s)
	case *syntax.Include:
		t.execInclude(s)
	case *syntax.Import:
		t.execImport(s)
	}
}

func (t *Thread) print(s *syntax.Print) {
	v := t.eval(s.X)
	if t.at = s.Pos; t.frame.autoescape {
		v = t.py.Escape(v)
	}
	t.write(t.py.Str(v), false)
}

func (t *Thread) emit(s *syntax.Emit) {
	v := t.eval(s.X)
	if t.at = s.Pos; t.jump != noJump {
		return
	}
	text, ok := py.AsText(v)
	if !ok {
		py.Raise("this block must give a str, not %s", value.TypeOf(py.Defined(v)))
	}
	t.write(text, false)
}

func (t *Thread) choose(s *syntax.If) []syntax.Stmt {
	for _, branch := range s.Branches {
		if t.holds(branch.Test) {
			return branch.Body
		}
	}
	return s.Else
}

func (t *Thread) execWith(s *syntax.With) {
	values := t.evalAll(s.Values)
	t.execBody(&s.Body, func() {
		for i, target := range s.Targets {
			t.assign(target, values[i])
		}
	})
}
