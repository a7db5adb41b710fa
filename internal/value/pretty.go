package value

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const prettyWidth = 80

// Pretty is Python's pprint.pformat: a Repr with sorted keys, broken into lines
// of 80 columns. Python's default indent is 1.
func Pretty(v Value, indent int) string {
	p := prettyPrinter{step: min(max(indent, 0), prettyWidth)}
	v = Copy(v)
	sortKeys(v, map[Value]bool{})
	p.format(v, 0, 0)
	return p.String()
}

func sortKeys(v Value, done map[Value]bool) {
	switch v.(type) {
	case *Map, *List, *Tuple:
		if done[v] {
			return
		}
		done[v] = true
	}
	if m, ok := v.(*Map); ok {
		slices.SortStableFunc(m.entries, func(a, b entry) int {
			if order, err := Compare(a.key, b.key); err == nil {
				return order
			}
			return strings.Compare(TypeOf(a.key), TypeOf(b.key))
		})
		m.reindex()
		for _, e := range m.entries {
			sortKeys(e.value, done)
		}
	}
	items, _ := Items(v)
	for _, item := range items {
		sortKeys(item, done)
	}
}

type prettyPrinter struct {
	printer
	step int
}

// format writes v from a column, leaving room for what closes its containers.
func (p *prettyPrinter) format(v Value, column, closers int) {
	if len(p.open) >= MaxDepth || slices.Contains(p.open, v) || p.Len() > MaxText {
		p.WriteString("...")
		return
	}
	flat := Repr(v)
	if utf8.RuneCountInString(flat) <= prettyWidth-column-closers || !Truthy(v) {
		p.WriteString(flat)
		return
	}
	switch v := v.(type) {
	case String:
		p.text(string(v), column, closers)
	case *List:
		p.block(v, "[", "]", v.Items, column, closers)
	case *Tuple:
		if len(v.Items) == 1 {
			p.block(v, "(", ",)", v.Items, column, closers)
		} else {
			p.block(v, "(", ")", v.Items, column, closers)
		}
	case *Set:
		p.block(v, "{", "}", v.Members.Keys(), column, closers)
	case *Map:
		p.block(v, "{", "}", v.Keys(), column, closers)
	default:
		p.WriteString(flat)
	}
}

// block writes one item on each line. The items of a map are its keys.
func (p *prettyPrinter) block(self Value, open, shut string, items []Value, column, closers int) {
	p.open = append(p.open, self)
	p.WriteString(open + strings.Repeat(" ", max(p.step-1, 0)))
	column += p.step
	for i, item := range items {
		if i > 0 && p.Len() <= MaxText {
			p.WriteString(",\n" + strings.Repeat(" ", column))
		}
		after, label := len(","), ""
		if i == len(items)-1 {
			after = closers + len(shut)
		}
		if m, ok := self.(*Map); ok {
			label = Repr(item) + ": "
			item, _ = m.LookupKey(item)
		}
		p.WriteString(label)
		p.format(item, column+utf8.RuneCountInString(label), after)
	}
	p.WriteString(shut)
	p.open = p.open[:len(p.open)-1]
}

// text writes a long string as adjacent literals, which need brackets if they stand alone.
func (p *prettyPrinter) text(text string, column, closers int) {
	alone := len(p.open) == 0
	if alone {
		column, closers = column+1, closers+1
	}
	literals := splitLiteral(text, prettyWidth-column, closers)
	joined := strings.Join(literals, "\n"+strings.Repeat(" ", min(column, 4*MaxDepth)))
	if alone && len(literals) > 1 {
		joined = "(" + joined + ")"
	}
	p.WriteString(joined)
}

// splitLiteral breaks text after each line, and between words to keep within width.
func splitLiteral(text string, width, closers int) (literals []string) {
	start := 0
	for at := 0; at < len(text); {
		rest := strings.TrimLeftFunc(text[at:], func(r rune) bool { return !unicode.IsSpace(r) })
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsSpace(r) && r != '\n' })
		rest = strings.TrimPrefix(rest, "\n")
		next := len(text) - len(rest)
		if rest == "" {
			width -= closers
		}
		if at > start && (text[at-1] == '\n' || utf8.RuneCountInString(Repr(String(text[start:next]))) > width) {
			literals, start = append(literals, Repr(String(text[start:at]))), at
		}
		at = next
	}
	return append(literals, Repr(String(text[start:])))
}
