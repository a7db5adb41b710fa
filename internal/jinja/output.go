package jinja

import (
	"strings"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
)

type output struct {
	py.Text
	mapped bool
	marks  []mark
	// midLine says that the last line has a visible character.
	midLine bool
}

// A mark says which part of a template wrote the output from offset onwards.
type mark struct {
	offset  int
	file    *syntax.File
	at      syntax.Pos
	literal bool // the output is the template's own text
}

func (t *Thread) write(text string, literal bool) {
	t.py.SpendText(len(text))
	if out := t.out; out.mapped && text != "" && len(out.marks) < MaxItems && out.begins(text) {
		out.marks = append(out.marks, mark{out.Len(), t.frame.template.file, t.at, literal})
	}
	t.out.Add(text)
}

// begins reports whether text, which is written next, may hold a line's start or its first visible character.
func (o *output) begins(text string) bool {
	lineEnd := strings.LastIndexByte(text, '\n')
	needed := lineEnd >= 0 || !o.midLine
	if needed {
		o.midLine = strings.TrimSpace(text[lineEnd+1:]) != ""
	}
	return needed
}
