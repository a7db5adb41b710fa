package jinja

import (
	"sort"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/diag"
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

// SourceMap tells which line of which template wrote each line of a render's output.
type SourceMap struct {
	text  string
	marks []mark
}

// Locate returns the source of an output line, counting from 1, with the text
// of that source line. A line comes from whatever wrote its first visible
// character, and a macro's lines come from the place that printed them. The
// position has no column, and is zero if there was no output.
func (m *SourceMap) Locate(line int) (at diag.Position, excerpt string) {
	offset := 0
	for text := range strings.Lines(m.text) {
		if line--; line <= 0 {
			offset += max(0, strings.IndexFunc(text, func(r rune) bool { return !unicode.IsSpace(r) }))
			break
		}
		offset += len(text)
	}
	i := sort.Search(len(m.marks), func(i int) bool { return m.marks[i].offset > offset }) - 1
	if i < 0 || m.text == "" {
		return diag.Position{}, ""
	}
	from := m.marks[i]
	at = from.file.Position(from.at)
	if at.Column = 0; from.literal {
		at.Line += strings.Count(m.text[from.offset:offset], from.file.Newline)
	}
	return at, diag.SourceLine(from.file.Source, at.Line)
}
