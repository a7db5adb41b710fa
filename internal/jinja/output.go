package jinja

import (
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
)

type output struct {
	py.Text
	mapped bool
	marks  []mark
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
	if out := t.out; out.mapped && text != "" && len(out.marks) < MaxItems {
		out.marks = append(out.marks, mark{out.Len(), t.frame.template.file, t.at, literal})
	}
	t.out.Add(text)
}
