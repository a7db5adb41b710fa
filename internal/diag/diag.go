// Package diag describes a fault in a user's file: where it is, why, and how to mend it.
package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position is a place in a user's file. Line and Column count from 1; 0 is unknown.
type Position struct {
	File         string
	Line, Column int
}

// PositionAt returns the line and column of a byte offset in text.
func PositionAt(text string, offset int) Position {
	before := text[:offset]
	return Position{
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
	}
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Frame is one link in the chain that led to a file, such as "imported from a.sls:3".
type Frame struct {
	How string
	At  Position
}

// Error is a fault at a known place.
type Error struct {
	At      Position
	Cause   error
	Excerpt string  // the source line at At, if known
	Chain   []Frame // innermost first
}

// Errorf returns an Error at the given place.
func Errorf(at Position, format string, args ...any) *Error {
	return &Error{At: at, Cause: fmt.Errorf(format, args...)}
}

func (e *Error) Unwrap() error { return e.Cause }

// Summary is the first line of Error: the place and the cause.
func (e *Error) Summary() string {
	if at := e.At.String(); at != "" {
		return at + ": " + e.Cause.Error()
	}
	return e.Cause.Error()
}

func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.Summary())
	if e.Excerpt != "" {
		e.writeExcerpt(&b)
	}
	for _, frame := range e.Chain {
		fmt.Fprintf(&b, "\n  %s %s", frame.How, frame.At)
	}
	return b.String()
}

const excerptWidth = 160

func (e *Error) writeExcerpt(b *strings.Builder) {
	line := []rune(strings.ReplaceAll(e.Excerpt, "\t", " "))
	column := min(e.At.Column-1, len(line))
	if column < 0 {
		column = len(line) - utf8.RuneCountInString(strings.TrimLeft(string(line), " "))
	}
	from := max(0, column-excerptWidth/2)
	line = line[from:min(len(line), from+excerptWidth)]
	fmt.Fprintf(b, "\n%5d | %s\n      | %s^", e.At.Line, string(line), strings.Repeat(" ", column-from))
}

// SourceLine returns line n of source, counting from 1, or "" if there is none.
func SourceLine(source string, n int) string {
	for line := range strings.Lines(source) {
		if n--; n == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
