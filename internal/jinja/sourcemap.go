package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// SourceMap tells which line of which template wrote each line of a render's output.
type SourceMap struct {
	text  string
	marks []mark

	indexed sync.Once
	output  lineIndex
	sources map[*syntax.File]lineIndex
}

// lineIndex holds the offset at which each line of a text starts.
type lineIndex []int

func indexLines(text string) lineIndex {
	index, offset := lineIndex{}, 0
	for line := range strings.Lines(text) {
		index, offset = append(index, offset), offset+len(line)
	}
	return index
}

// lineOf counts from 1.
func (index lineIndex) lineOf(offset int) int {
	line, _ := slices.BinarySearch(index, offset+1)
	return line
}

func (m *SourceMap) index() {
	m.output, m.sources = indexLines(m.text), map[*syntax.File]lineIndex{}
	for _, mark := range m.marks {
		if m.sources[mark.file] == nil {
			m.sources[mark.file] = indexLines(mark.file.Source)
		}
	}
}

// Locate returns the source of an output line, counting from 1, with the text
// of that source line. A line comes from whatever wrote its first visible
// character, and a macro's lines come from the place that printed them. The
// position has no column, and is zero if there was no output.
func (m *SourceMap) Locate(line int) (at diag.Position, excerpt string) {
	if m.text == "" || len(m.marks) == 0 {
		return diag.Position{}, ""
	}
	m.indexed.Do(m.index)
	line = max(1, min(line, len(m.output)))
	offset := m.output[line-1]
	offset += max(0, strings.IndexFunc(diag.SourceLine(m.text[offset:], 1), func(r rune) bool { return !unicode.IsSpace(r) }))
	after, _ := slices.BinarySearchFunc(m.marks, offset+1, func(m mark, offset int) int { return m.offset - offset })
	from := m.marks[max(0, after-1)]
	source := m.sources[from.file]
	at = diag.Position{File: from.file.Name, Line: source.lineOf(int(from.at))}
	if from.literal {
		at.Line += line - m.output.lineOf(from.offset)
	}
	if at.Line < 1 || at.Line > len(source) {
		return at, ""
	}
	return at, diag.SourceLine(from.file.Source[source[at.Line-1]:], 1)
}

// Relocate moves a fault that was found in the output to the line that wrote
// it. If that line reads differently, the cause says what it became.
func (m *SourceMap) Relocate(fault *diag.Error) {
	column, rendered := fault.At.Column, fault.Excerpt
	fault.At, fault.Excerpt = m.Locate(fault.At.Line)
	if related, ok := errors.AsType[*diag.Related](fault.Cause); ok && related.At.File == "" {
		if related.At, _ = m.Locate(related.At.Line); related.At.File == fault.At.File {
			related.At.File = ""
		}
	}
	if fault.Excerpt == rendered {
		fault.At.Column = column
		return
	}
	const shown = 160
	line := []rune(rendered)
	line = line[min(max(0, column-shown/2), len(line)):]
	fault.Cause = fmt.Errorf("%w; the line rendered as %q", fault.Cause, string(line[:min(shown, len(line))]))
}

// captureMapped returns what run prints, with where each line came from.
func (t *Thread) captureMapped(run func()) *SourceMap {
	outer, inner := t.out, &output{mapped: true}
	t.out = inner
	run()
	t.out = outer
	return &SourceMap{text: inner.String(), marks: inner.marks}
}

// loadData evaluates import_yaml, load_yaml and their like. A fault in the data is placed where it was written.
func (t *Thread) loadData(x *syntax.Apply) (data value.Value) {
	var printed *SourceMap
	if block, ok := x.X.(*syntax.Captured); ok {
		printed = t.captureMapped(func() { t.execBody(&block.Body, nil) })
	} else {
		printed = t.eval(x.X).(*module).output
	}
	t.at = x.Pos
	err := py.Catch(func() { data = t.filter(x.Name, value.String(printed.text), value.Args{}) })
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.At.File == "" && fault.At.Line > 0 {
		printed.Relocate(fault)
		err = fault
	}
	if err != nil {
		py.Throw(err)
	}
	return data
}
