package yaml

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// needsEscape follows libyaml, which also escapes whatever takes four bytes, such as emoji.
func (e *emitter) needsEscape(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && (r < ' ' || r > '~')
	}
	return !e.AllowUnicode || r < 0xa0 || r == 0xfeff || r > 0xfffd
}

func (e *emitter) scalar(n *node, at place) {
	style := e.chooseStyle(n, at)
	if tag := e.shownTag(n); tag != "" {
		e.token(tag)
	} else if style != Plain && n.tag != tagStr {
		e.token("!")
	}
	indent := max(at.indent, 0) + e.Indent
	switch style {
	case Plain:
		e.token("")
		e.flowText(n.text, indent, !at.simpleKey)
	case SingleQuoted:
		e.token("'")
		e.flowText(strings.ReplaceAll(n.text, "'", "''"), indent, !at.simpleKey)
		e.write("'")
	case DoubleQuoted:
		e.doubleQuoted(n.text, indent, !at.simpleKey)
	default:
		e.blockText(n.text, style, indent)
	}
}

// chooseStyle returns the style that n asks for if that keeps its text, or else the next that does.
func (e *emitter) chooseStyle(n *node, at place) Style {
	var spaceBeforeBreak, spaceAfterBreak, multiline bool
	var previous rune
	for _, r := range n.text {
		if e.needsEscape(r) {
			return DoubleQuoted
		}
		spaceBeforeBreak = spaceBeforeBreak || previous == ' ' && isBreak(r)
		spaceAfterBreak = spaceAfterBreak || isBreak(previous) && r == ' '
		multiline, previous = multiline || isBreak(r), r
	}
	switch {
	case e.Canonical, spaceBeforeBreak, n.style == DoubleQuoted:
		return DoubleQuoted
	case n.style == Literal, n.style == Folded:
		if n.text == "" || previous == ' ' || at.inFlow || at.simpleKey {
			return DoubleQuoted
		}
		return n.style
	case n.style == Plain && !multiline && n.readsBackBare() && !looksLikeSyntax(n.text, at.inFlow):
		return Plain
	case spaceAfterBreak:
		return DoubleQuoted
	}
	return SingleQuoted
}

// looksLikeSyntax reports whether one line of text, which is not empty, needs quotes.
func looksLikeSyntax(text string, inFlow bool) bool {
	first, last := text[0], text[len(text)-1]
	return strings.IndexByte(" #,[]{}&*!|>'\"%@`", first) >= 0 || last == ' ' || last == ':' ||
		(first == '-' || first == '?') && (len(text) == 1 || text[1] == ' ') ||
		strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") ||
		inFlow && strings.ContainsAny(text, ",?[]{}:")
}

func (e *emitter) writeRune(r rune) {
	e.out.WriteRune(r)
	e.column++
	e.separated, e.leading = false, false
}

func (e *emitter) writeBreak(r rune) {
	if r == '\n' {
		e.newline()
		return
	}
	e.out.WriteRune(r)
	e.column, e.leading = 0, true
}

// overflowsAt reports whether the line is too long and text[i] starts a run of spaces within text.
func (e *emitter) overflowsAt(text string, i int) bool {
	return e.column > e.Width && text[i] == ' ' && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// flowText writes plain or single-quoted text, in which a lone line break reads back as a space.
func (e *emitter) flowText(text string, indent int, mayFold bool) {
	afterBreak := false
	for i, r := range text {
		switch {
		case isBreak(r):
			if r == '\n' && !afterBreak {
				e.newline()
			}
			e.writeBreak(r)
		case mayFold && e.overflowsAt(text, i) && text[i+1] != ' ':
			e.startLine(indent)
		default:
			if afterBreak {
				e.startLine(indent)
			}
			e.writeRune(r)
		}
		afterBreak = isBreak(r)
	}
	if afterBreak {
		e.startLine(indent)
	}
}

func (e *emitter) doubleQuoted(text string, indent int, mayFold bool) {
	e.token(`"`)
	for i, r := range text {
		switch {
		case e.needsEscape(r) || isBreak(r) || r == '"' || r == '\\':
			e.write(escape(r))
		case mayFold && e.overflowsAt(text, i):
			e.startLine(indent)
			if text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.writeRune(r)
		}
	}
	e.write(`"`)
}

func escape(r rune) string {
	const (
		named = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"
		names = `0abtnvfre"\N_LP`
	)
	switch i := strings.IndexRune(named, r); {
	case i >= 0:
		return `\` + string(names[utf8.RuneCountInString(named[:i])])
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// blockText writes a literal or folded block.
func (e *emitter) blockText(text string, style Style, indent int) {
	e.blockHeader(text, style)
	afterBreak, indentedLine := true, true
	for i, r := range text {
		switch {
		case isBreak(r):
			// Between two ordinary lines of a folded block, one break reads back as a space.
			if style == Folded && r == '\n' && !afterBreak && !indentedLine {
				if rest := strings.TrimLeftFunc(text[i:], isBreak); rest != "" && !isBlank(rune(rest[0])) {
					e.newline()
				}
			}
			e.writeBreak(r)
		case afterBreak:
			e.startLine(indent)
			e.writeRune(r)
			indentedLine = isBlank(r)
		case style == Folded && r == ' ' && text[i+1] != ' ' && e.column > e.Width:
			e.startLine(indent)
			e.leading = false
		default:
			e.writeRune(r)
		}
		afterBreak = isBreak(r)
	}
	e.separated = true
}

func (e *emitter) blockHeader(text string, style Style) {
	e.token(string(style))
	if first, _ := utf8.DecodeRuneInString(text); first == ' ' || isBreak(first) {
		e.write(fmt.Sprint(e.Indent))
	}
	body := strings.TrimRightFunc(text, isBreak)
	breaks := utf8.RuneCountInString(text[len(body):])
	e.keepsEnd = breaks > 1 || body == ""
	if e.keepsEnd {
		e.write("+")
	} else if breaks == 0 {
		e.write("-")
	}
	e.newline()
}

// DoubleQuote returns text as a double-quoted scalar on one line of ASCII.
func DoubleQuote(text string) string {
	e := emitter{separated: true}
	e.doubleQuoted(text, 0, false)
	return e.out.String()
}

// SingleQuote returns text as a single-quoted scalar that is neither folded nor indented.
func SingleQuote(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "'", "''")) {
		if strings.HasSuffix(line, "\n") && (line != "\n" || b.Len() == 0) {
			line += "\n"
		}
		b.WriteString(line)
	}
	return "'" + b.String() + "'"
}
