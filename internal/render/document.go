package render

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Document is rendered data that knows which source line wrote each part.
type Document struct {
	Value value.Value
	file  string
	lines *yaml.Document
	maps  []*jinja.SourceMap // one for each pass of Jinja
}

// KeyAt returns where a key of m was written, or only the file if that is unknown.
func (d *Document) KeyAt(m *value.Map, key string) diag.Position {
	at, _ := d.source(d.lines.KeyLine(m, key), "")
	return at
}

// ItemAt returns where item i of l was written, or only the file if that is unknown.
func (d *Document) ItemAt(l *value.List, i int) diag.Position {
	at, _ := d.source(d.lines.ItemLine(l, i), "")
	return at
}

// source follows a line of the last rendered text back to the line that wrote it.
func (d *Document) source(line int, text string) (diag.Position, string) {
	at := diag.Position{File: d.file, Line: line}
	for _, sourceMap := range slices.Backward(d.maps) {
		if at.Line == 0 || at.File != d.file {
			break
		}
		at, text = sourceMap.Locate(at.Line)
	}
	return at, text
}

// locate moves an error in rendered text to its source.
func (d *Document) locate(err error) error {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return &diag.Error{At: diag.Position{File: d.file}, Cause: err}
	}
	column, rendered := fault.At.Column, fault.Excerpt
	fault.At, fault.Excerpt = d.source(fault.At.Line, rendered)
	if related, ok := errors.AsType[*yaml.RelatedError](fault.Cause); ok {
		if related.At, _ = d.source(related.At.Line, ""); related.At.File == fault.At.File {
			related.At.File = ""
		}
	}
	if fault.Excerpt == rendered {
		fault.At.Column = column
		return fault
	}
	const shown = 160
	line := []rune(rendered)
	line = line[min(max(0, column-shown/2), len(line)):]
	fault.Cause = fmt.Errorf("%w; the line rendered as %q", fault.Cause, string(line[:min(shown, len(line))]))
	return fault
}
