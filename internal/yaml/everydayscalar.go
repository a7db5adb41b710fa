package yaml

import (
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

func (e *everyday) plain(inBrackets bool) value.Value {
	start := e.at
	if first := e.peek(0); strings.IndexByte("?:,[]{}#&*!|>%@`\n", first) >= 0 ||
		first == '-' && strings.IndexByte(" \n,[]{}", e.peek(1)) >= 0 || e.seesDocumentMarker() {
		return e.giveUp()
	}
scan:
	for ; ; e.at++ {
		switch e.peek(0) {
		case '\n':
			break scan
		case '#':
			if e.text[e.at-1] == ' ' {
				break scan
			}
		case ':':
			if e.sees(':') {
				break scan
			} else if inBrackets && strings.IndexByte(",[]{}", e.peek(1)) >= 0 {
				return e.giveUp()
			}
		case ',', '[', ']', '{', '}', '?':
			if inBrackets {
				break scan
			}
		}
	}
	text := strings.TrimRight(e.text[start:e.at], " ")
	v, err := tagged(plainTag(text), text)
	if err != nil {
		return e.giveUp()
	}
	return v
}

func (e *everyday) seesDocumentMarker() bool {
	return e.column() == 0 && (strings.HasPrefix(e.text[e.at:], "---") || strings.HasPrefix(e.text[e.at:], "..."))
}

func (e *everyday) singleQuoted() value.Value {
	start := e.at + 1
	for e.at++; e.peek(0) != '\n'; e.at++ {
		if e.peek(0) != '\'' {
			continue
		}
		if e.at++; e.peek(0) != '\'' {
			return value.String(strings.ReplaceAll(e.text[start:e.at-1], "''", "'"))
		}
	}
	return e.giveUp()
}

// doubleQuoted takes only those escapes that mean the same in Go.
func (e *everyday) doubleQuoted() value.Value {
	start := e.at
	for e.at++; e.peek(0) != '"'; e.at++ {
		if e.peek(0) == '\\' {
			if e.at++; strings.IndexByte(`"\nrtu`, e.peek(0)) < 0 {
				return e.giveUp()
			}
		} else if e.peek(0) == '\n' {
			return e.giveUp()
		}
	}
	e.at++
	text, err := strconv.Unquote(e.text[start:e.at])
	if err != nil {
		return e.giveUp()
	}
	return value.String(text)
}

// literal reads a block after "|" or "|-", inside a collection that starts at the given column.
func (e *everyday) literal(column int) value.Value {
	ending := "\n"
	if e.at++; e.peek(0) == '-' {
		ending = ""
		e.at++
	}
	if !e.lineIsOver() {
		return e.giveUp()
	}
	var lines []string
	indent, widestBlank := 0, 0
	for e.skipLine(); e.at < len(e.text); e.skipLine() {
		line, _, ended := strings.Cut(e.text[e.at:], "\n")
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		isBlank := spaces == len(line)
		if indent == 0 && isBlank {
			widestBlank = max(widestBlank, spaces)
			line = ""
		} else if indent == 0 {
			indent = spaces
		}
		if !ended || !isBlank && (indent <= column || indent < widestBlank) {
			return e.giveUp()
		} else if !isBlank && spaces < indent {
			break
		}
		lines = append(lines, line[min(indent, len(line)):])
	}
	if indent == 0 {
		return e.giveUp()
	}
	e.skipBlankLines()
	return value.String(strings.TrimRight(strings.Join(lines, "\n"), "\n") + ending)
}
