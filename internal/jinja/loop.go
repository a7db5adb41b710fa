package jinja

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// A loop is a for loop in progress, and the value of its `loop` variable.
type loop struct {
	thread            *Thread
	node              *syntax.For
	outer             *frame
	depth             int
	next              py.Iterator
	ahead             []value.Value // items that were read early, to answer a question
	index             int           // counting from 1
	previous, current value.Value
	watched           value.Value // the arguments of the last loop.changed
}

func (t *Thread) execFor(node *syntax.For, outer *frame, items value.Value, depth int) {
	l := &loop{thread: t, node: node, outer: outer, depth: depth, next: t.py.Iterate(items)}
	if node.Filter != nil {
		l.next = t.filtered(l.next, node.Filter, outer)
	}
	before, body := t.frame, outer.inner(&node.Body.Scope)
	finishedOne := false // as in Jinja, a pass that jumps does not count
	for t.jump != breakLoop && l.advance() {
		t.jump = noJump
		t.enter(body)
		if t.assign(node.Target, l.current); node.Loop != nil {
			t.assign(node.Loop, l)
		}
		t.exec(node.Body.Stmts)
		finishedOne = finishedOne || t.jump == noJump
		t.frame, t.at = before, node.Pos
	}
	if t.jump = noJump; !finishedOne && node.Else.Stmts != nil {
		t.execIn(outer.inner(&node.Else.Scope), node.Else.Stmts, nil)
	}
}

// filtered tests each item only when it is wanted, so the test sees what earlier passes did.
func (t *Thread) filtered(next py.Iterator, filter *syntax.LoopFilter, outer *frame) py.Iterator {
	f := outer.inner(&filter.Scope)
	return func() (item value.Value, ok bool) {
		before := t.place
		t.py.Enter()
		for item, ok = next(); ok; item, ok = next() {
			t.enter(f)
			if t.assign(filter.Target, item); t.holds(filter.Test) {
				break
			}
		}
		t.py.Leave()
		t.place = before
		return item, ok
	}
}

func (l *loop) advance() (ok bool) {
	var item value.Value
	if ok = len(l.ahead) > 0; ok {
		item, l.ahead = l.ahead[0], l.ahead[1:]
	} else if item, ok = l.next(); !ok {
		return false
	}
	l.previous, l.current = l.current, item
	l.index++
	return true
}

// lookAhead reads until count items are waiting, and returns how many are.
func (l *loop) lookAhead(count int) int {
	for len(l.ahead) < count {
		item, ok := l.next()
		if !ok {
			break
		}
		l.ahead = append(l.ahead, item)
		py.CheckItems(len(l.ahead))
		l.thread.py.Spend(1)
	}
	return len(l.ahead)
}

func (l *loop) remaining() int { return l.lookAhead(MaxItems + 1) }

func (*loop) Type() string { return "LoopContext" }

// Repr does not read ahead for the length, because that can fail.
func (l *loop) Repr() string { return fmt.Sprintf("<LoopContext %d>", l.index) }

func (*loop) AttrNames() []string {
	return strings.Fields("index index0 revindex revindex0 first last length depth depth0 previtem nextitem cycle changed")
}

func (l *loop) Attr(name string) (value.Value, bool) {
	switch name {
	case "index":
		return value.Int(l.index), true
	case "index0":
		return value.Int(l.index - 1), true
	case "revindex":
		return value.Int(l.remaining() + 1), true
	case "revindex0":
		return value.Int(l.remaining()), true
	case "length":
		return value.Int(l.index + l.remaining()), true
	case "first":
		return value.Bool(l.index == 1), true
	case "last":
		return value.Bool(l.lookAhead(1) == 0), true
	case "depth":
		return value.Int(l.depth + 1), true
	case "depth0":
		return value.Int(l.depth), true
	case "previtem":
		if l.index == 1 {
			return l.thread.py.Missing("there is no previous item"), true
		}
		return l.previous, true
	case "nextitem":
		if l.lookAhead(1) == 0 {
			return l.thread.py.Missing("there is no next item"), true
		}
		return l.ahead[0], true
	case "cycle":
		return &py.Function{Name: name, Self: l, Builtin: py.Variadic(l.cycle)}, true
	case "changed":
		return &py.Function{Name: name, Self: l, Builtin: py.Variadic(l.changed)}, true
	}
	return nil, false
}

func (l *loop) cycle(c *py.Call) value.Value {
	if len(c.Args) == 0 {
		py.Raise("no items for cycling given")
	}
	return c.Args[(l.index-1)%len(c.Args)]
}

func (l *loop) changed(c *py.Call) value.Value {
	before := l.watched
	l.watched = value.TupleOf(c.Args...)
	return value.Bool(!c.Equal(before, l.watched))
}

func (l *loop) invoke(t *Thread, args value.Args) value.Value {
	if !l.node.Recursive {
		py.Raise("the loop must have the 'recursive' marker to be called recursively")
	}
	items := py.Bind("loop", args, []py.Param{py.Required("iterable")})[0]
	return t.capture(func() {
		t.descend("called from", func() { t.execFor(l.node, l.outer, items, l.depth+1) })
	})
}
