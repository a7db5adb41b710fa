package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

var errTooLarge = errors.New("the result of the replacement is too large")

// Sub is re.subn: it replaces the first count matches, or all if count is 0,
// with a template that may hold \1 and \g<name>. It returns how many it replaced.
func (re *Regexp) Sub(template, text string, count int) (string, int, error) {
	pieces, err := re.parseTemplate(template)
	if err != nil {
		return "", 0, err
	}
	return re.SubFunc(func(m *Match) (string, error) { return m.expand(pieces) }, text, count)
}

// SubFunc is Sub with a function that gives each replacement.
func (re *Regexp) SubFunc(replace func(*Match) (string, error), text string, count int) (string, int, error) {
	matches, err := re.upTo(text, count)
	if err != nil {
		return "", 0, err
	}
	if len(matches) == 0 {
		return text, 0, nil
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, m := range matches {
		replacement, err := replace(m)
		if err != nil {
			return "", 0, err
		}
		if b.Len()+len(replacement) > len(text)+value.MaxText {
			return "", 0, errTooLarge
		}
		b.WriteString(text[done:m.Start()])
		b.WriteString(replacement)
		done = m.End()
	}
	b.WriteString(text[done:])
	return b.String(), len(matches), nil
}

// Expand fills in a template, as Sub does.
func (m *Match) Expand(template string) (string, error) {
	pieces, err := m.re.parseTemplate(template)
	if err != nil {
		return "", err
	}
	return m.expand(pieces)
}

// A piece of a template is some text, then a group unless that is noGroup.
type piece struct {
	text  string
	group int
}

const noGroup = -1

func (m *Match) expand(pieces []piece) (string, error) {
	var b strings.Builder
	for _, p := range pieces {
		group, _ := m.Group(p.group)
		if b.Len()+len(group) > value.MaxText {
			return "", errTooLarge
		}
		b.WriteString(p.text)
		b.WriteString(group)
	}
	return b.String(), nil
}

func (re *Regexp) parseTemplate(template string) ([]piece, error) {
	var pieces []piece
	for rest := template; ; {
		text, escape, found := strings.Cut(rest, `\`)
		pieces = append(pieces, piece{text, noGroup})
		if !found {
			return pieces, nil
		}
		p, size, err := re.templateEscape(escape)
		if err == nil && p.group > re.NumGroups() {
			err = fmt.Errorf("invalid group reference %d", p.group)
		}
		if err != nil {
			return nil, fmt.Errorf("replacement: %w at position %d", err, len(template)-len(escape)-1)
		}
		pieces, rest = append(pieces, p), escape[size:]
	}
}

// templateEscape reads what follows a backslash, and returns how many bytes it took.
func (re *Regexp) templateEscape(text string) (piece, int, error) {
	if text == "" {
		return piece{}, 0, errors.New("bad escape (end of pattern)")
	}
	if rest, ok := strings.CutPrefix(text, "g<"); ok {
		name, _, closed := strings.Cut(rest, ">")
		group, known := re.GroupNumber(name)
		if n, err := strconv.ParseUint(name, 10, 31); err == nil {
			group, known = int(n), true
		}
		if !closed || !known {
			return piece{}, 0, fmt.Errorf("unknown group name '%.50s'", name)
		}
		return piece{group: group}, len("g<>") + len(name), nil
	}
	if digits := groupDigits(text); digits != "" {
		group, err := strconv.Atoi(digits)
		return piece{group: group}, len(digits), err
	}
	if digits := prefixIn(text, octalDigits, 3); digits != "" {
		n, err := strconv.ParseUint(digits, 8, 8)
		if err != nil {
			return piece{}, 0, fmt.Errorf(`octal escape value \%s outside of range 0-0o377`, digits)
		}
		return piece{string(rune(n)), noGroup}, len(digits), nil
	}
	if i := strings.IndexByte(controlLetters, text[0]); i >= 0 {
		return piece{controls[i : i+1], noGroup}, 1, nil
	}
	if isASCIIAlphanumeric(rune(text[0])) {
		return piece{}, 0, fmt.Errorf(`bad escape \%c`, text[0])
	}
	return piece{`\`, noGroup}, 0, nil
}
