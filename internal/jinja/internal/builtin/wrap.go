package builtin

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// A wrapper breaks lines where Python's textwrap does.
type wrapper struct {
	width                   int
	breakLong, breakHyphens bool
}

func wordWrap(c *py.Call) value.Value {
	w, newline := wrapper{c.Int(0), c.Bool(1), c.Bool(3)}, c.Eval.Newline()
	if c.Args[2] != nil {
		newline = c.Text(2)
	}
	var lines []string
	for _, paragraph := range c.Lines(subject(c), false) {
		if w.width <= 0 {
			py.Raise("invalid width %d (must be > 0)", w.width)
		}
		c.SpendItems(len(paragraph))
		wrapped := w.wrap(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
		py.CheckItems(len(lines))
	}
	return c.Method(value.String(newline), "join", value.Strings(lines))
}

func isWrapSpace(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' }

// chunks cuts a line at each place where it may be broken.
func (w wrapper) chunks(line []rune) (chunks [][]rune) {
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || isWrapSpace(line[i-1]) != isWrapSpace(line[i]) || w.breakHyphens && breaksAtHyphen(line, i) {
			chunks, start = append(chunks, line[start:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a break before line[i] is after a word's hyphen, or beside a dash between words.
func breaksAtHyphen(line []rune, i int) bool {
	at := func(i int) rune {
		if i < 0 || i >= len(line) {
			return 0
		}
		return line[i]
	}
	if (at(i-1) == '-') == (at(i) == '-') {
		return false
	}
	from, to := i, i
	for at(from-1) == '-' {
		from--
	}
	for at(to) == '-' {
		to++
	}
	if to-from > 1 {
		return (isWordPart(at(from-1)) || strings.ContainsRune(`!"'&.,?`, at(from-1))) && isWordPart(at(to))
	}
	letter := func(i int) bool { return isWordPart(at(i)) && !unicode.IsDigit(at(i)) }
	return i == to && letter(i-2) && (letter(i-3) || at(i-3) == '-' && letter(i-4)) &&
		letter(i) && (letter(i+1) || at(i+1) == '-' && letter(i+2))
}

func isBlank(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !py.IsSpace(r) })
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		if line, chunks = w.fill(chunks); len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// fill takes the chunks that fit on one line, and part of one that fits on none.
func (w wrapper) fill(chunks [][]rune) (line, rest [][]rune) {
	room := w.width
	for len(chunks) > 0 && len(chunks[0]) <= room {
		room -= len(chunks[0])
		line, chunks = append(line, chunks[0]), chunks[1:]
	}
	switch {
	case len(chunks) == 0 || len(chunks[0]) <= w.width:
	case w.breakLong:
		end := w.cut(chunks[0][:room])
		line, chunks[0] = append(line, chunks[0][:end]), chunks[0][end:]
	case len(line) == 0:
		return chunks[:1], chunks[1:]
	}
	return line, chunks
}

// cut prefers to end the part of a long word that fits after its last hyphen.
func (w wrapper) cut(part []rune) int {
	firstOther := slices.IndexFunc(part, func(r rune) bool { return r != '-' })
	for i := len(part) - 1; w.breakHyphens && firstOther >= 0 && i > firstOther; i-- {
		if part[i] == '-' {
			return i + 1
		}
	}
	return len(part)
}
