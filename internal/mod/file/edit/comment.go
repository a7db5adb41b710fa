package edit

import (
	"strings"

	"github.com/brine-cm/brine/internal/pyre"
)

// Comments finds the lines that start with a pattern, with or without a comment mark.
type Comments struct {
	mark     string
	pattern  *pyre.Regexp
	anchored bool
}

// NewComments returns the Comments for a pattern, which does not include the mark.
func NewComments(pattern, mark string) (Comments, error) {
	compiled, err := pyre.Compile(pattern, pyre.Multiline)
	return Comments{mark, compiled, strings.HasPrefix(pattern, "^")}, err
}

func (c Comments) starts(texts ...string) (bool, error) {
	for _, text := range texts {
		if match, err := c.pattern.Match(Ended(text)); match != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// Comment is the Change that puts the mark before matching lines.
func (c Comments) Comment(text string) (string, error) {
	return mapLines(text, func(line, body string) (string, error) {
		if strings.HasPrefix(body, c.mark) {
			return line, nil
		}
		if c.anchored {
			body = line
		}
		if matches, err := c.starts(line, body); !matches {
			return line, err
		}
		return c.mark + line, nil
	})
}

// Uncomment is the Change that takes the mark from matching lines.
func (c Comments) Uncomment(text string) (string, error) {
	return mapLines(text, func(line, body string) (string, error) {
		rest, marked := strings.CutPrefix(body, c.mark)
		if !marked {
			return line, nil
		}
		if matches, err := c.starts(rest, strings.TrimLeft(rest, " \t")); !matches {
			return line, err
		}
		return indentOf(line) + rest, nil
	})
}

// mapLines gives change each line, and the same without its indentation.
func mapLines(text string, change func(line, body string) (string, error)) (string, error) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		changed, err := change(line, strings.TrimLeft(line, " \t"))
		if err != nil {
			return "", err
		}
		out.WriteString(changed)
	}
	return out.String(), nil
}

// Unanchored returns c, but it also finds lines that are indented.
func (c Comments) Unanchored() Comments {
	c.anchored = false
	return c
}
