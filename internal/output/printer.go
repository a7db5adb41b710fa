package output

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-cm/brine/internal/value"
)

// A color is the escape sequence that Salt uses for it.
type color string

const (
	red          color = "\x1b[0;31m"
	green        color = "\x1b[0;32m"
	blue         color = "\x1b[0;34m"
	magenta      color = "\x1b[0;35m"
	cyan         color = "\x1b[0;36m"
	lightRed     color = "\x1b[0;1;31m"
	lightGreen   color = "\x1b[0;1;32m"
	lightYellow  color = "\x1b[0;1;33m"
	lightBlue    color = "\x1b[0;1;34m"
	lightMagenta color = "\x1b[0;1;35m"
	plain        color = "\x1b[0;0m"
)

type printer struct {
	strings.Builder
	Options
	err error
}

// fits reports whether printing may go on at this indentation. Data may be huge, or contain itself.
func (p *printer) fits(indent int) bool {
	if p.err == nil && (p.Len() > value.MaxText || indent > 4*value.MaxDepth) {
		p.err = errors.New("it is too large or too deeply nested")
	}
	return p.err == nil
}

// enabled reads a switch from the settings.
func (p *printer) enabled(setting string, byDefault bool) bool {
	v := p.Opts.Get(setting)
	if text, ok := v.(value.String); ok {
		return !strings.EqualFold(string(text), "false") && text != ""
	}
	return value.Truthy(v) || v == nil && byDefault
}

// code returns c's escape sequence, or nothing without colour.
func (p *printer) code(c color) string {
	if p.Color {
		return string(c)
	}
	return ""
}

// paint returns text, made safe, in a colour.
func (p *printer) paint(c color, text string) string { return p.code(c) + p.safe(text) + p.code(plain) }

// line writes parts that are already safe.
func (p *printer) line(indent int, parts ...string) {
	if !p.fits(indent) {
		return
	}
	p.WriteString(spaces(indent))
	for _, part := range parts {
		p.WriteString(part)
	}
	p.WriteByte('\n')
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

var colorSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// safe keeps a minion's text from steering the terminal. With strip_colors: False, colours pass.
func (p *printer) safe(text string) string {
	if !strings.Contains(text, "\x1b") || p.enabled("strip_colors", true) {
		return Printable(text)
	}
	var b strings.Builder
	done := 0
	for _, at := range colorSequence().FindAllStringIndex(text, -1) {
		b.WriteString(Printable(text[done:at[0]]) + text[at[0]:at[1]])
		done = at[1]
	}
	return b.String() + Printable(text[done:])
}

// Printable shows control characters as "?". It also replaces bytes that are not UTF-8, some of which are controls too.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '?'
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// lines splits text at any kind of line end. A final one starts no new line.
func lines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// asText returns the content of a string or of bytes.
func asText(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.String:
		return string(v), true
	case value.Bytes:
		return string(v), true
	}
	return "", false
}

// sorted orders values as Python does, and by the name of their type where Python cannot.
func sorted(items []value.Value) []value.Value {
	return slices.SortedStableFunc(slices.Values(items), func(a, b value.Value) int {
		order, err := value.Compare(a, b)
		if err != nil {
			return strings.Compare(value.TypeOf(a), value.TypeOf(b))
		}
		return order
	})
}

func at(m *value.Map, key value.Value) value.Value {
	v, _ := m.LookupKey(key)
	return v
}
