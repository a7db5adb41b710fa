package syntax

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// maxDigits is Python's limit on the length of an integer literal.
const maxDigits = 4300

const decimalDigits = "0123456789"

// scanWord reads a name, number, string or operator.
func (s *scanner) scanWord() token {
	rest := s.source[s.pos:]
	word := token{at: Pos(s.pos)}
	var size int
	switch first, _ := utf8.DecodeRuneInString(rest); {
	case '0' <= first && first <= '9':
		size = s.scanNumber(&word, rest)
	case first == '_' || unicode.IsLetter(first):
		size = len(rest) - len(strings.TrimLeftFunc(rest, isNamePart))
		word.kind, word.text = name, rest[:size]
	case first == '"' || first == '\'':
		size = stringSize(word.at, rest)
		word.kind, word.text = str, unescape(word.at, s.newlines(rest[1:size-1]))
	default:
		size = s.operatorSize(rest, first)
		word.kind, word.text = operator, rest[:size]
	}
	s.pos += size
	return word
}

func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func (s *scanner) operatorSize(rest string, first rune) int {
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", ">=", "<=":
		return 2
	}
	if i := strings.IndexRune("([{", first); i >= 0 {
		s.brackets = append(s.brackets, ")]}"[i])
	} else if strings.ContainsRune(")]}", first) {
		last := len(s.brackets) - 1
		if last < 0 {
			fail(Pos(s.pos), "unexpected '%c'", first)
		} else if s.brackets[last] != rest[0] {
			fail(Pos(s.pos), "unexpected '%c', expected '%c'", first, s.brackets[last])
		}
		s.brackets = s.brackets[:last]
	} else if !strings.ContainsRune("+-/*%~><=.:|,;", first) {
		fail(Pos(s.pos), "unexpected char %s", value.Repr(value.String(first)))
	}
	return 1
}

// digitsEnd skips digits, each of which but the first of a number may follow one underscore.
func digitsEnd(text string, at int, digits string) int {
	for {
		next := at
		if next < len(text) && text[next] == '_' {
			next++
		}
		if next >= len(text) || strings.IndexByte(digits, text[next]) < 0 {
			return at
		}
		at = next + 1
	}
}

// partEnd skips a float's fraction or exponent: one of marks, perhaps one of signs, then digits.
func partEnd(text string, at int, marks, signs string) int {
	holds := func(i int, set string) bool { return i < len(text) && strings.IndexByte(set, text[i]) >= 0 }
	next := at + 1
	if holds(next, signs) {
		next++
	}
	if !holds(at, marks) || !holds(next, decimalDigits) {
		return at
	}
	return digitsEnd(text, next, decimalDigits)
}

func (s *scanner) scanNumber(word *token, rest string) int {
	whole := digitsEnd(rest, 0, decimalDigits)
	size := partEnd(rest, partEnd(rest, whole, ".", ""), "eE", "+-")
	if size > whole && !strings.HasSuffix(s.source[:s.pos], ".") { // x.0.1 is two subscripts
		f, _ := strconv.ParseFloat(strings.ReplaceAll(rest[:size], "_", ""), 64) // too large is infinity
		word.kind, word.text, word.value = float, rest[:size], value.Float(f)
		return size
	}
	if size = whole; rest[0] == '0' {
		size = zeroLedEnd(rest)
	}
	if size > maxDigits {
		fail(word.at, "an integer has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(rest[:size], 0)
	word.kind, word.text, word.value = integer, rest[:size], value.IntOf(n)
	return size
}

// zeroLedEnd finds the end of an integer that has a base prefix or is all zeros.
func zeroLedEnd(text string) int {
	var digits string
	switch strings.ToLower(text[:min(2, len(text))]) {
	case "0b":
		digits = "01"
	case "0o":
		digits = "01234567"
	case "0x":
		digits = decimalDigits + "abcdefABCDEF"
	}
	if end := digitsEnd(text, 2, digits); end > 2 {
		return end
	}
	return digitsEnd(text, 0, "0")
}

func stringSize(at Pos, rest string) int {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			return i + 1
		}
	}
	fail(at, "this string is never closed")
	return 0
}

// unescape replaces Python's backslash escapes, and keeps unknown ones as they are.
func unescape(at Pos, quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(quoted, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		meaning, size := escape(at, after)
		b.WriteString(meaning)
		quoted = after[size:]
	}
}

// escape reads what follows a backslash.
func escape(at Pos, rest string) (meaning string, size int) {
	first, size := utf8.DecodeRuneInString(rest)
	if i := strings.IndexRune(`\'"abfnrtv`, first); i >= 0 {
		return "\\'\"\a\b\f\n\r\t\v"[i : i+1], 1
	}
	if i := strings.IndexRune("xuU", first); i >= 0 {
		size = 1 + 2<<i
		code, err := strconv.ParseUint(rest[1:min(size, len(rest))], 16, 32)
		if err != nil || size > len(rest) || !utf8.ValidRune(rune(code)) {
			fail(at, `invalid \%c escape in a string; write \\ for a backslash`, first)
		}
		return string(rune(code)), size
	}
	switch {
	case first == '\n':
		return "", 1
	case first == 'N':
		fail(at, `\N{...} escapes are not supported; write \\ for a backslash`)
	case '0' <= first && first <= '7':
		digits := rest[:min(3, len(rest))]
		size = len(digits) - len(strings.TrimLeft(digits, "01234567"))
		code, _ := strconv.ParseUint(digits[:size], 8, 16)
		return string(rune(code)), size
	// Jinja spells other characters as escapes first, so the backslash guards that spelling.
	case first > 0xffff:
		return fmt.Sprintf(`\U%08x`, first), size
	case first > 0xff:
		return fmt.Sprintf(`\u%04x`, first), size
	case first >= utf8.RuneSelf:
		return fmt.Sprintf(`\x%02x`, first), size
	}
	return `\`, 0
}
