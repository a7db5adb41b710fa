package builtin

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

const prettyWidth = 80

// A prettyPrinter lays values out as Python's pprint does: on one line where they fit.
type prettyPrinter struct {
	*py.Thread
	out py.Text
}

func prettyPrint(c *py.Call) value.Value {
	p := prettyPrinter{Thread: c.Thread}
	p.print(p.sortKeys(c.Self), 0, 0)
	return value.String(p.out.String())
}

// sortKeys returns a copy of v whose dicts are in order.
func (p *prettyPrinter) sortKeys(v value.Value) value.Value {
	p.Enter()
	defer p.Leave()
	switch v := v.(type) {
	case *value.List:
		return value.ListOf(mapItems(p.Items(v), p.sortKeys)...)
	case *value.Tuple:
		return value.TupleOf(mapItems(p.Items(v), p.sortKeys)...)
	case *value.Map:
		keys, ordered := p.Items(v), value.NewMap()
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			order, _ := value.Compare(a, b)
			if py.IsNumber(a) && py.IsNumber(b) {
				return order
			}
			return cmp.Or(order, cmp.Compare(value.TypeOf(a), value.TypeOf(b)))
		})
		for _, key := range keys {
			content, _ := v.LookupKey(key)
			ordered.SetKey(key, p.sortKeys(content))
		}
		return ordered
	}
	return v
}

// print writes v at a column, and leaves room for the reserve that must follow it on its last line.
func (p *prettyPrinter) print(v value.Value, column, reserve int) {
	flat := p.Repr(v)
	if utf8.RuneCountInString(flat) <= prettyWidth-column-reserve {
		p.out.Add(flat)
		return
	}
	switch v := v.(type) {
	case *value.List:
		p.lines("[", "]", column, reserve, v.Items, p.print)
	case *value.Tuple:
		shut := ")"
		if len(v.Items) == 1 {
			shut = ",)"
		}
		p.lines("(", shut, column, reserve, v.Items, p.print)
	case *value.Map:
		p.lines("{", "}", column, reserve, v.Keys(), func(key value.Value, column, reserve int) {
			label := p.Repr(key) + ": "
			content, _ := v.LookupKey(key)
			p.out.Add(label)
			p.print(content, column+utf8.RuneCountInString(label), reserve)
		})
	case value.String:
		p.text(string(v), column, reserve)
	default:
		p.out.Add(flat)
	}
}

func (p *prettyPrinter) lines(open, shut string, column, reserve int, items []value.Value, print func(value.Value, int, int)) {
	p.out.Add(open)
	for i, item := range items {
		if i == len(items)-1 {
			print(item, column+1, reserve+len(shut))
			break
		}
		print(item, column+1, len(","))
		p.out.Add(",\n" + p.Repeat(" ", column+1))
	}
	p.out.Add(shut)
}

// text writes a long string as adjacent literals, in brackets if it stands alone.
func (p *prettyPrinter) text(text string, column, reserve int) {
	alone := column == 0
	if alone {
		column, reserve = 1, reserve+1
	}
	var literals []string
	lines := p.Lines(text, true)
	for i, line := range lines {
		lineReserve := 0
		if i == len(lines)-1 {
			lineReserve = reserve
		}
		literals = append(literals, p.literals(line, prettyWidth-column, lineReserve)...)
	}
	if len(literals) < 2 {
		p.out.Add(p.Repr(value.String(text)))
		return
	}
	joined := p.Str(p.Method(value.String("\n"+p.Repeat(" ", column)), "join", value.Strings(literals)))
	if alone {
		joined = "(" + joined + ")"
	}
	p.out.Add(joined)
}

// literals cuts a line after white space into quoted pieces that fit.
func (p *prettyPrinter) literals(line string, room, reserve int) (pieces []string) {
	quote := func(text string) string { return p.Repr(value.String(text)) }
	start := 0
	for end := 0; end < len(line); {
		word := strings.TrimLeftFunc(line[end:], func(r rune) bool { return !py.IsSpace(r) })
		next := len(line) - len(strings.TrimLeftFunc(word, py.IsSpace))
		if next == len(line) {
			room -= reserve
		}
		if end > start && utf8.RuneCountInString(quote(line[start:next])) > room {
			pieces, start = append(pieces, quote(line[start:end])), end
		}
		end = next
	}
	return append(pieces, quote(line[start:]))
}
