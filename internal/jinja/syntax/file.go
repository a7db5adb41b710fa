// Package syntax scans and parses Jinja templates, and decides which variable
// each name in them means.
package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
)

// MaxNesting bounds how deeply tags and expressions nest, and how long a chain
// of operators or filters is.
const MaxNesting = 400

// MaxTokens bounds the size of a template's tree.
const MaxTokens = 4_000_000

// Options are the settings of Jinja's environment that decide how text is
// read. An empty string means Jinja's default.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatementPrefix        string
	LineCommentPrefix          string
	NewlineSequence            string
	TrimBlocks                 bool
	LstripBlocks               bool
	KeepTrailingNewline        bool
}

func (o Options) withDefaults() Options {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.NewlineSequence = cmp.Or(o.NewlineSequence, "\n")
	return o
}

func (o Options) validate() error {
	if o.BlockStart == o.VariableStart || o.VariableStart == o.CommentStart || o.BlockStart == o.CommentStart {
		return errors.New("the block, variable and comment start strings must be different")
	}
	if n := o.NewlineSequence; n != "\n" && n != "\r\n" && n != "\r" {
		return errors.New(`newline_sequence must be "\n", "\r\n" or "\r"`)
	}
	return nil
}

// File is a parsed template. Nothing changes it once Parse has returned.
type File struct {
	Name    string
	Source  string // with every line ending as "\n"
	Newline string // what ends a line of the output
	Body    Body
	Blocks  []*Block
	// Needs are the filters and tests that must exist even if they are never reached.
	Needs []*Apply
}

// Parse reads a template. Its errors are *diag.Error.
func Parse(name, source string, options Options) (file *File, err error) {
	options = options.withDefaults()
	if err := options.validate(); err != nil {
		return nil, &diag.Error{At: diag.Position{File: name}, Cause: err}
	}
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	if !options.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	f := &File{Name: name, Source: source, Newline: options.NewlineSequence}
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case fault:
			file, err = nil, f.Error(caught.at, caught.cause)
		default:
			panic(caught)
		}
	}()
	parse(f, newScanner(source, options))
	resolve(f)
	return f, nil
}

// A fault unwinds the scanner, parser or resolver as far as Parse.
type fault struct {
	at    Pos
	cause error
}

func fail(at Pos, format string, args ...any) {
	panic(fault{at, fmt.Errorf(format, args...)})
}

// Position returns the line and column of an offset.
func (f *File) Position(at Pos) diag.Position {
	position := diag.PositionAt(f.Source, int(at))
	position.File = f.Name
	return position
}

// Error places cause in the file.
func (f *File) Error(at Pos, cause error) *diag.Error {
	position := f.Position(at)
	return &diag.Error{At: position, Cause: cause, Excerpt: diag.SourceLine(f.Source, position.Line)}
}
