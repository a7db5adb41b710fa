package py

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// Percent is format % args. For a format that is Markup, escape is set.
func (t *Thread) Percent(format string, args value.Value, escape bool) string {
	p := percent{Thread: t, source: args, pending: []value.Value{args}, escape: escape}
	if tuple, ok := value.Plain(args).(*value.Tuple); ok {
		p.pending = tuple.Items
	}
	var out Text
	for {
		before, rest, found := strings.Cut(format, "%")
		out.Add(before)
		if !found {
			break
		}
		p.rest = rest
		out.Add(p.field())
		format = p.rest
	}
	if len(p.pending) > 0 && !isSubscriptable(args) {
		Raise("not all arguments converted during string formatting")
	}
	return out.String()
}

// isSubscriptable reports whether % takes v for a mapping, which need not be used.
func isSubscriptable(v value.Value) bool {
	switch v.(type) {
	case *value.Map, *value.List, value.Bytes, Range, *Undefined, HasItems:
		return true
	}
	return false
}

type percent struct {
	*Thread
	rest    string // of the format
	source  value.Value
	pending []value.Value
	escape  bool
}

func (p *percent) take() value.Value {
	if len(p.pending) == 0 {
		Raise("not enough arguments for format string")
	}
	next := p.pending[0]
	p.pending = p.pending[1:]
	return next
}

func (p *percent) skip(set string) (found byte) {
	found, p.rest = cutOneOf(p.rest, set)
	return found
}

func (p *percent) field() string {
	p.Spend(4)
	if p.skip("%") != 0 {
		return "%"
	}
	if p.skip("(") != 0 {
		p.selectKey()
	}
	s := p.spec()
	if p.rest == "" {
		Raise("incomplete format")
	}
	verb := Head(p.rest, 1)
	s.verb, p.rest = verb[0], p.rest[len(verb):]
	arg := p.take()
	switch verb {
	case "s", "r", "a", "c":
		return p.text(s, arg)
	case "e", "E", "f", "F", "g", "G":
		return p.layFloat(s, AsFloat(arg))
	case "d", "i", "u":
		if f, ok := arg.(value.Float); ok {
			arg = Truncate(float64(f))
		}
	case "o", "x", "X":
	default:
		Raise("unsupported format character '%s'", verb)
	}
	n, ok := asBig(arg)
	if !ok {
		Raise("%%%s format: an integer is required, not %s", verb, value.TypeOf(Defined(arg)))
	}
	return p.layInt(s, n)
}

// selectKey reads the name in %(name)s, and makes its value the next argument.
func (p *percent) selectKey() {
	if !isSubscriptable(p.source) {
		Raise("format requires a mapping")
	}
	open := 1
	for i := range len(p.rest) {
		switch p.rest[i] {
		case '(':
			open++
		case ')':
			open--
		}
		if open == 0 {
			arg, found := p.OwnItem(p.source, value.String(p.rest[:i]))
			if !found {
				Raise("the format needs the key '%s'", p.rest[:i])
			}
			p.pending, p.rest = []value.Value{arg}, p.rest[i+1:]
			return
		}
	}
	Raise("incomplete format key")
}

func (p *percent) spec() spec {
	flags := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "-+ #0"))]
	p.rest = p.rest[len(flags):]
	s := spec{fill: " ", align: '>', alternate: strings.Contains(flags, "#"), width: p.number(), precision: -1}
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if strings.Contains(flags, "0") {
		s.fill, s.align = "0", '='
	}
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if p.skip(".") != 0 {
		s.precision = max(0, p.number())
	}
	p.skip("hlL")
	return s
}

func (p *percent) number() (n int) {
	if p.skip("*") != 0 {
		return Index(p.take())
	}
	n, p.rest = cutNumber(p.rest)
	return max(n, 0)
}

func (p *percent) text(s spec, arg value.Value) string {
	s.fill = " "
	if s.verb == 'c' {
		text, isText := AsText(arg)
		if !isText || utf8.RuneCountInString(text) != 1 {
			text = character(arg)
		}
		return p.pad(s, "", text)
	}
	text := p.convert(s.verb, arg)
	if p.escape && (s.verb != 's' || !IsMarkup(arg)) {
		text = p.EscapeText(text)
	}
	return p.layText(s, text)
}

// convert is str, repr or ascii, by its first letter.
func (t *Thread) convert(how byte, v value.Value) string {
	switch how {
	case 's':
		return t.Str(v)
	case 'r':
		return t.Repr(v)
	}
	var ascii Text
	for _, r := range t.Repr(v) {
		switch t.Spend(1); {
		case r < utf8.RuneSelf:
			ascii.Add(string(r))
		case r <= 0xff:
			ascii.Add(fmt.Sprintf(`\x%02x`, r))
		case r <= 0xffff:
			ascii.Add(fmt.Sprintf(`\u%04x`, r))
		default:
			ascii.Add(fmt.Sprintf(`\U%08x`, r))
		}
	}
	return ascii.String()
}
