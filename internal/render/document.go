package render

import (
	"errors"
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
	// wasEncrypted says that text was decrypted before it was parsed, so that any of the values may be a secret.
	wasEncrypted bool
}

// KeyAt returns where a key of m was written, or only the file if that is unknown.
func (d *Document) KeyAt(m *value.Map, key string) diag.Position {
	return d.source(d.lines.KeyLine(m, key))
}

// ItemAt returns where item i of l was written, or only the file if that is unknown.
func (d *Document) ItemAt(l *value.List, i int) diag.Position {
	return d.source(d.lines.ItemLine(l, i))
}

// source follows a line of the last rendered text back to the line that wrote it.
func (d *Document) source(line int) diag.Position {
	at := diag.Position{File: d.file, Line: line}
	for _, sourceMap := range slices.Backward(d.maps) {
		if at.Line > 0 && at.File == d.file {
			at, _ = sourceMap.Locate(at.Line)
		}
	}
	return at
}

// locate moves an error in the last rendered text to its source.
func (d *Document) locate(err error) error {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok {
		fault = &diag.Error{Cause: err}
	}
	fault.At.File = d.file
	for _, sourceMap := range slices.Backward(d.maps) {
		if fault.At.Line > 0 && fault.At.File == d.file {
			sourceMap.Relocate(fault)
		}
	}
	return fault
}
