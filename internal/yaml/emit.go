package yaml

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// maxSimpleKey is the longest key, in bytes, that is written without a question mark.
const maxSimpleKey = 128

func tooDeepToDump() error {
	return fmt.Errorf("cannot write YAML that is nested more than %d levels deep", value.MaxDepth)
}

// emitter lays nodes out as text.
type emitter struct {
	DumpOptions
	out       strings.Builder
	column    int
	separated bool // the next token needs no space before it
	leading   bool // the line holds only indentation and the marks that count as it: "- ", "? ", ": "
	keepsEnd  bool // the last block scalar keeps its final blank lines, so the document's end must be marked
	err       error
}

// place is where a node stands.
type place struct {
	indent    int // of the enclosing collection; -1 for the root
	depth     int
	inFlow    bool
	inMapping bool // as a key or value of a block mapping, where a list is not indented
	simpleKey bool // must fit on one line
}

func emit(root *node, o DumpOptions) (string, error) {
	if o.Indent < 2 || o.Indent > 9 {
		o.Indent = 2
	}
	if o.Width < 0 {
		o.Width = math.MaxInt
	} else if o.Width <= 2*o.Indent {
		o.Width = 80
	}
	if o.LineBreak != "\r\n" && o.LineBreak != "\r" {
		o.LineBreak = "\n"
	}
	e := &emitter{DumpOptions: o, separated: true, leading: true}
	if o.ExplicitStart || o.Canonical {
		e.token("---")
	}
	if o.Canonical {
		e.startLine(0)
	}
	e.node(root, place{indent: -1})
	if e.err != nil {
		return "", e.err
	}
	e.startLine(0)
	if o.ExplicitEnd || e.keepsEnd {
		e.token("...")
		e.startLine(0)
	}
	return e.out.String(), nil
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.separated, e.leading = false, false
}

// token writes text apart from what precedes it.
func (e *emitter) token(text string) {
	if !e.separated {
		e.write(" ")
	}
	e.write(text)
}

// mark starts a line with a block collection's mark, after which a nested one may start at once.
func (e *emitter) mark(text string, indent int) {
	e.startLine(indent)
	e.write(text)
	e.leading = true
}

func (e *emitter) newline() {
	e.out.WriteString(e.LineBreak)
	e.column, e.leading = 0, true
}

// startLine moves to the given indentation, on a new line unless this one has only just begun.
func (e *emitter) startLine(indent int) {
	if !e.leading || e.column > indent || e.column == indent && !e.separated {
		e.newline()
	}
	for ; e.column < indent; e.column++ {
		e.out.WriteByte(' ')
	}
	e.separated = true
}

func (e *emitter) node(n *node, at place) {
	switch {
	case e.err != nil:
	case at.depth > value.MaxDepth:
		e.err = tooDeepToDump()
	case e.out.Len() > value.MaxText:
		e.err = fmt.Errorf("cannot write more than %d MiB of YAML", value.MaxText>>20)
	case n.kind == scalarKind:
		e.scalar(n, at)
	case n.written && n.anchor != "":
		e.token("*" + n.anchor)
		if at.simpleKey {
			e.write(" ")
		}
	default:
		e.collection(n, at)
	}
}

// shownTag is the tag that n needs whatever its style, if any.
func (e *emitter) shownTag(n *node) string {
	if e.Canonical || n.tag == tagSet || n.tag == tagBinary {
		return n.tag
	}
	return ""
}

func (e *emitter) collection(n *node, at place) {
	n.written = true
	if n.anchor != "" {
		e.token("&" + n.anchor)
	}
	if tag := e.shownTag(n); tag != "" {
		e.token(tag)
	}
	inner := place{indent: max(at.indent, 0) + e.Indent, depth: at.depth + 1}
	if at.inFlow || n.flow || e.Canonical || len(n.children) == 0 {
		inner.inFlow = true
		e.flowCollection(n, inner, max(at.indent, 0))
		return
	}
	if at.indent < 0 || n.kind == listKind && at.inMapping && !e.leading {
		inner.indent -= e.Indent
	}
	if n.kind == mappingKind {
		e.blockMapping(n, inner)
		return
	}
	for _, item := range n.children {
		e.mark("-", inner.indent)
		e.node(item, inner)
	}
}

func (e *emitter) blockMapping(n *node, at place) {
	at.inMapping = true
	for i := 0; i < len(n.children); i += 2 {
		if key := n.children[i]; e.isSimpleKey(key) {
			e.startLine(at.indent)
			e.simpleKey(key, at)
		} else {
			e.mark("?", at.indent)
			e.node(key, at)
			e.mark(":", at.indent)
		}
		e.node(n.children[i+1], at)
	}
}

func (e *emitter) flowCollection(n *node, at place, outerIndent int) {
	open, shut, step := "[", "]", 1
	if n.kind == mappingKind {
		open, shut, step = "{", "}", 2
	}
	e.token(open)
	e.separated = true
	for i := 0; i < len(n.children); i += step {
		if i > 0 {
			e.write(",")
		}
		e.foldFlow(at)
		if n.kind == mappingKind {
			e.flowKey(n.children[i], at)
		}
		e.node(n.children[i+step-1], at)
	}
	if e.Canonical && len(n.children) > 0 {
		e.write(",")
		e.startLine(outerIndent)
	}
	e.write(shut)
}

func (e *emitter) foldFlow(at place) {
	if e.Canonical || e.column > e.Width {
		e.startLine(at.indent)
	}
}

func (e *emitter) flowKey(key *node, at place) {
	if !e.Canonical && e.isSimpleKey(key) {
		e.simpleKey(key, at)
		return
	}
	e.token("?")
	e.node(key, at)
	e.foldFlow(at)
	e.token(":")
}

func (e *emitter) simpleKey(key *node, at place) {
	at.simpleKey = true
	e.node(key, at)
	e.write(":")
}

func (e *emitter) isSimpleKey(n *node) bool {
	if n.kind != scalarKind {
		return len(n.children) == 0 || n.written && n.anchor != ""
	}
	return len(e.shownTag(n))+len(n.text) <= maxSimpleKey && !strings.ContainsFunc(n.text, isBreak)
}
