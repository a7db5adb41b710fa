package py

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// Format is str.format. For a format that is Markup, escape is set.
func (t *Thread) Format(format string, args value.Args, escape bool) string {
	f := formatter{Thread: t, args: args, escape: escape}
	return f.expand(format, 0)
}

type formatter struct {
	*Thread
	args     value.Args
	escape   bool
	next     int  // the argument that {} means
	numbered bool // a field such as {0} was seen
}

func (f *formatter) expand(format string, depth int) string {
	if depth > 2 {
		Raise("max string recursion exceeded")
	}
	var out Text
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			out.Add(format)
			return out.String()
		}
		f.Spend(4)
		out.Add(format[:i])
		brace, rest := format[i:i+1], format[i+1:]
		switch {
		case strings.HasPrefix(rest, brace):
			out.Add(brace)
			format = rest[1:]
		case brace == "}":
			Raise("single '}' encountered in format string")
		default:
			var field string
			field, format = f.field(rest, depth)
			out.Add(field)
		}
	}
}

// field formats the field that text starts with, and returns what follows its closing brace.
func (f *formatter) field(text string, depth int) (formatted, rest string) {
	end := nameEnd(text)
	v, rest := f.lookup(text[:end]), text[end:]
	if after, ok := strings.CutPrefix(rest, "!"); ok {
		var how byte
		if how, rest = cutOneOf(after, "sra"); how == 0 {
			Raise("unknown conversion specifier: expected !s, !r or !a")
		}
		v = value.String(f.convert(how, v))
	}
	layout := ""
	if after, ok := strings.CutPrefix(rest, ":"); ok {
		end = specEnd(after)
		layout, rest = f.expand(after[:end], depth+1), after[end:]
	}
	if !strings.HasPrefix(rest, "}") {
		Raise("expected '}' in format string")
	}
	if formatted = f.formatValue(v, layout); f.escape && !IsMarkup(v) {
		formatted = f.EscapeText(formatted)
	}
	return formatted, rest[1:]
}

func nameEnd(text string) int {
	inBrackets := false
	for i, r := range text {
		if r == '[' || r == ']' {
			inBrackets = r == '['
		} else if !inBrackets && strings.ContainsRune("!:{}", r) {
			return i
		}
	}
	return len(text)
}

func specEnd(text string) int {
	open := 0
	for i, r := range text {
		switch r {
		case '{':
			open++
		case '}':
			if open--; open < 0 {
				return i
			}
		}
	}
	return len(text)
}

// cutPart splits a field's name before its next attribute or item.
func cutPart(name string) (part, rest string) {
	if i := strings.IndexAny(name, ".["); i >= 0 {
		return name[:i], name[i:]
	}
	return name, ""
}

func (f *formatter) lookup(name string) value.Value {
	part, rest := cutPart(name)
	v := f.argument(part)
	for rest != "" {
		f.Spend(4)
		if rest[0] == '.' {
			part, rest = cutPart(rest[1:])
			v = f.Attr(v, part)
			continue
		}
		key, after, closed := strings.Cut(rest[1:], "]")
		if rest[0] != '[' || !closed {
			Raise("invalid field name '%s' in format string", name)
		}
		v, rest = f.Item(v, PathKey(key)), after
	}
	return v
}

// PathKey returns one part of a path to an item: an integer if it is all digits.
func PathKey(part string) value.Value {
	if n, rest := cutNumber(part); n >= 0 && rest == "" {
		return value.Int(n)
	}
	return value.String(part)
}

func (f *formatter) argument(name string) value.Value {
	i, rest := cutNumber(name)
	switch {
	case rest != "":
		v, found := f.args.Named.Lookup(name)
		if !found {
			Raise("the format needs the key '%s'", name)
		}
		return v
	case name == "":
		i = f.next
		f.next++
	default:
		f.numbered = true
	}
	if f.numbered && f.next > 0 {
		Raise("cannot switch between automatic field numbering and manual field specification")
	} else if i >= len(f.args.Positional) {
		Raise("replacement index %d out of range for the format's arguments", i)
	}
	return f.args.Positional[i]
}

// formatValue is Python's format(v, layout).
func (t *Thread) formatValue(v value.Value, layout string) string {
	if layout == "" {
		return t.Str(v)
	}
	if moment, ok := v.(value.Time); ok {
		return t.strftime(moment, layout)
	}
	text, isText := AsText(Defined(v))
	n, isInt := asBig(v)
	s := parseSpec(layout, isText)
	is := func(verbs string) bool { return strings.IndexByte(verbs, s.verb) >= 0 }
	plain := s.sign == 0 && !s.alternate && s.grouping == 0 && !s.noNegativeZero
	switch {
	case s.grouping == ',' && is("boxXn") || s.grouping == '_' && is("n"):
	case isText && is("\x00s") && plain && s.align != '=':
		return t.layText(s, text)
	case isInt && is("c") && plain && s.precision < 0:
		return t.pad(s, "", character(v))
	case isInt && is("\x00bdnoxX"):
		if s.precision < 0 && !s.noNegativeZero {
			return t.layInt(s, n)
		}
	case IsNumber(v) && is("\x00eEfFgGn%"):
		return t.layFloat(s, AsFloat(v))
	}
	Raise("invalid format specifier '%s' for object of type '%s'", layout, value.TypeOf(v))
	return ""
}

// parseSpec reads [[fill]align][sign][z][#][0][width][grouping][.precision][type].
func parseSpec(layout string, forText bool) spec {
	s, rest := spec{precision: -1}, layout
	skip := func(set string) (found byte) {
		found, rest = cutOneOf(rest, set)
		return found
	}
	first := Head(rest, 1)
	if align, _ := cutOneOf(rest[len(first):], "<>^="); align != 0 {
		s.fill, rest = first, rest[len(first):]
	}
	s.align, s.sign, s.noNegativeZero, s.alternate = skip("<>^="), skip("+- "), skip("z") != 0, skip("#") != 0
	if forText {
		s.align = cmp.Or(s.align, '<')
	}
	if s.fill == "" && skip("0") != 0 {
		s.fill, s.align = "0", cmp.Or(s.align, '=')
	}
	s.fill = cmp.Or(s.fill, " ")
	s.width, rest = cutNumber(rest)
	s.grouping = skip(",_")
	hasPoint := skip(".") != 0
	if hasPoint {
		s.precision, rest = cutNumber(rest)
	}
	if s.verb = skip("bcdeEfFgGnosxX%"); rest != "" || hasPoint && s.precision < 0 {
		Raise("invalid format specifier '%s'", layout)
	}
	return s
}
