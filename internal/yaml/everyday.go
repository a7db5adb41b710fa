package yaml

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// everyday reads the YAML that nearly every SLS renders to, several times faster than the full parser: block
// collections, literal blocks, and scalars and brackets that fit on one line. At anything else, and at every
// mistake, it gives up. The full parser then starts again, so only that one has to explain a fault.
type everyday struct {
	text                string
	at, line, lineStart int
	depth               int
	doc                 *Document // nil unless lines are wanted
	gaveUp              bool
}

// YAML finds a key only if its colon follows within 1,024 characters.
const maxEverydayKey = 1000

func loadEveryday(text string, doc *Document) (_ value.Value, ok bool) {
	if len(text) > MaxSize || !hasOnlyEverydayCharacters(text) {
		return nil, false
	}
	e := &everyday{text: text, line: 1, doc: doc}
	if e.skipBlankLines(); e.column() == 0 && strings.HasPrefix(e.text[e.at:], "---") {
		e.at += len("---")
		e.nextLine()
	}
	if e.column() < 0 {
		return nil, !e.gaveUp
	}
	v := e.block()
	return v, e.column() < 0 && !e.gaveUp
}

// hasOnlyEverydayCharacters leaves out tabs, other line breaks than LF, and what YAML forbids or treats as a space.
func hasOnlyEverydayCharacters(text string) bool {
	for _, r := range text {
		if r < ' ' && r != '\n' || r > '~' && (r <= 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r >= utf8.RuneError && r <= 0xffff) {
			return false
		}
	}
	return true
}

// giveUp moves to the end of the text, which ends every loop.
func (e *everyday) giveUp() value.Value {
	e.gaveUp, e.at = true, len(e.text)
	return nil
}

// peek takes the end of the text for the end of a line.
func (e *everyday) peek(ahead int) byte {
	if e.at+ahead < len(e.text) {
		return e.text[e.at+ahead]
	}
	return '\n'
}

// column is -1 at the end of the text.
func (e *everyday) column() int {
	if e.at >= len(e.text) {
		return -1
	}
	return e.at - e.lineStart
}

// sees reports whether an indicator is next, with a space or the end of the line after it.
func (e *everyday) sees(indicator byte) bool {
	return e.peek(0) == indicator && (e.peek(1) == ' ' || e.peek(1) == '\n')
}

func (e *everyday) skipSpaces() {
	for e.peek(0) == ' ' {
		e.at++
	}
}

// lineIsOver skips spaces, and reports whether at most a comment is left on the line.
func (e *everyday) lineIsOver() bool {
	e.skipSpaces()
	return e.peek(0) == '\n' || e.peek(0) == '#' && (e.at == e.lineStart || e.text[e.at-1] == ' ')
}

func (e *everyday) skipLine() {
	rest, _, _ := strings.Cut(e.text[e.at:], "\n")
	e.at = min(e.at+len(rest)+1, len(e.text))
	e.line, e.lineStart = e.line+1, e.at
}

func (e *everyday) skipBlankLines() {
	for e.at < len(e.text) && e.lineIsOver() {
		e.skipLine()
	}
}

// nextLine moves from the end of one line's content to the start of the next.
func (e *everyday) nextLine() {
	if !e.lineIsOver() {
		e.giveUp()
	}
	e.skipBlankLines()
}

func (e *everyday) descend() {
	if e.depth++; e.depth > MaxDepth/2 {
		e.giveUp()
	}
}

// block reads what starts at the cursor, and stops at the first content of a later line.
func (e *everyday) block() value.Value {
	column, start := e.column(), e.at
	if e.sees('-') {
		return e.sequence(column)
	}
	v := e.inline(false)
	if e.skipSpaces(); e.sees(':') {
		return e.mapping(column, v, start)
	}
	e.nextLine()
	return v
}

func (e *everyday) sequence(column int) value.Value {
	e.descend()
	list, lines := &value.List{}, make([]int, 0, 16)
	for e.column() == column && e.sees('-') {
		var item value.Value
		line := e.line
		if e.at++; e.lineIsOver() {
			if e.skipBlankLines(); e.column() > column {
				line = e.line
				item = e.block()
			}
		} else if e.peek(0) == '|' {
			item = e.literal(column)
		} else {
			item = e.block()
		}
		list.Items, lines = append(list.Items, item), append(lines, line)
	}
	e.doc.noteItems(list, lines)
	e.depth--
	return list
}

// mapping goes on from its first key, which began at the offset start.
func (e *everyday) mapping(column int, key value.Value, start int) value.Value {
	e.descend()
	m := &value.Map{Ordered: e.doc != nil}
	for e.takeKey(m, key, start) {
		var v value.Value
		if e.lineIsOver() {
			if e.skipBlankLines(); e.column() > column || e.column() == column && e.sees('-') {
				v = e.block()
			}
		} else if e.peek(0) == '|' {
			v = e.literal(column)
		} else {
			v = e.inline(false)
			e.nextLine()
		}
		if m.SetKey(key, v); e.column() != column {
			break
		}
		start = e.at
		key = e.inline(false)
		if e.skipSpaces(); !e.sees(':') {
			e.giveUp()
		}
	}
	e.depth--
	return m
}

// takeKey passes the colon after a key of m, or gives up if the key needs any thought.
func (e *everyday) takeKey(m *value.Map, key value.Value, start int) bool {
	if e.peek(0) != ':' || e.at-start > maxEverydayKey || !value.Hashable(key) || key == value.String("<<") {
		e.giveUp()
	} else if _, duplicate := m.LookupKey(key); duplicate {
		e.giveUp()
	} else {
		e.at++
		e.doc.noteKey(m, key, e.line)
	}
	return !e.gaveUp
}

// inline reads a scalar, or a collection in brackets.
func (e *everyday) inline(inBrackets bool) value.Value {
	switch e.peek(0) {
	case '[':
		list, lines := &value.List{Items: []value.Value{}}, make([]int, 0, 16)
		e.eachInBrackets(']', func() { list.Items, lines = append(list.Items, e.inline(true)), append(lines, e.line) })
		e.doc.noteItems(list, lines)
		return list
	case '{':
		m := &value.Map{Ordered: e.doc != nil}
		e.eachInBrackets('}', func() {
			start := e.at
			if key := e.inline(true); e.takeKey(m, key, start) {
				e.skipSpaces()
				m.SetKey(key, e.inline(true))
			}
		})
		return m
	case '\'':
		return e.singleQuoted()
	case '"':
		return e.doubleQuoted()
	}
	return e.plain(inBrackets)
}

func (e *everyday) eachInBrackets(closing byte, read func()) {
	e.at++
	e.descend()
	for e.skipSpaces(); !e.gaveUp && e.peek(0) != closing; e.skipSpaces() {
		read()
		if e.skipSpaces(); e.peek(0) == ',' {
			e.at++
		} else if e.peek(0) != closing {
			e.giveUp()
		}
	}
	e.at = min(e.at+1, len(e.text))
	e.depth--
}
