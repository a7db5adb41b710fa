package conffile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/value"
)

// Line is an argument that cannot add a line to the file that it is written to.
type Line string

// Parse reads the argument. A final newline, as a YAML block leaves, is dropped.
func (l *Line) Parse(v value.Value) error {
	if _, isList := value.Items(v); isList || value.TypeOf(v) == "dict" {
		return fmt.Errorf("must be text, but it is of type %s", value.TypeOf(v))
	}
	text := strings.TrimRight(value.Str(v), "\r\n")
	if strings.ContainsAny(text, "\r\n\x00") {
		return errors.New("must be a single line")
	}
	*l = Line(text)
	return nil
}

// Word is an argument that is one field of a line, and is never taken for an option or a comment.
type Word string

// Parse reads the argument.
func (w *Word) Parse(v value.Value) error {
	var line Line
	if err := line.Parse(v); err != nil {
		return err
	}
	text := strings.TrimSpace(string(line))
	if text == "" || text[0] == '-' || strings.ContainsFunc(text, unicode.IsSpace) || strings.Contains(text, "#") {
		return fmt.Errorf("must be one word, without '#' or a leading '-', but it is '%s'", text)
	}
	*w = Word(text)
	return nil
}
