package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	octalDigits   = "01234567"
	decimalDigits = octalDigits + "89"
	hexDigits     = decimalDigits + "abcdefABCDEF"

	categoryLetters = "dDsSwW"
	controlLetters  = `abfnrtv\`
	controls        = "\a\b\f\n\r\t\v\\"
)

// Escape is re.escape: it returns a pattern that matches text itself.
func Escape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// escape reads what follows a backslash outside a set.
func (t *translator) escape() fragment {
	switch r := t.peek(); {
	case t.accept("A"):
		return anchor(`\A`, `\A`)
	case t.accept("Z"):
		return anchor(`\z`, `\z`)
	case t.accept("b"):
		return anchor(`\b`, t.boundary())
	case t.accept("B"):
		t.backtracks = true // unlike regexp's, Python's \B is not found in empty text
		return anchor("", `(?!\A\z|`+t.boundary()+")")
	case strings.ContainsRune(categoryLetters, r):
		return category(t.next(), t.flags).fragment()
	}
	if digits := groupDigits(string(t.pattern[t.at:min(t.at+3, len(t.pattern))])); digits != "" {
		t.at += len(digits)
		number, _ := strconv.Atoi(digits)
		return t.backreference(number)
	}
	return t.literal(t.escapedCharacter())
}

func (t *translator) boundary() string {
	return fmt.Sprintf(`(?:(?<=%s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, category('w', t.flags).general())
}

// groupDigits returns the group number at the start of what follows a
// backslash. There is none if that starts with 0 or with three octal digits.
func groupDigits(text string) string {
	if strings.HasPrefix(text, "0") || len(prefixIn(text, octalDigits, 3)) == 3 {
		return ""
	}
	return prefixIn(text, decimalDigits, 2)
}

func prefixIn(text, set string, limit int) string {
	text = text[:min(limit, len(text))]
	return text[:len(text)-len(strings.TrimLeft(text, set))]
}

// escapedCharacter reads an escape that stands for one character.
func (t *translator) escapedCharacter() rune {
	if digits := t.run(octalDigits, 3); digits != "" {
		n, err := strconv.ParseUint(digits, 8, 8)
		if err != nil {
			t.fail(`octal escape value \%s outside of range 0-0o377`, digits)
		}
		return rune(n)
	}
	r := t.next()
	if i := strings.IndexRune(controlLetters, r); i >= 0 {
		return rune(controls[i])
	}
	if i := strings.IndexRune("xuU", r); i >= 0 {
		size := 2 << i
		digits := t.run(hexDigits, size)
		if n, _ := strconv.ParseUint(digits, 16, 32); len(digits) == size && n <= unicode.MaxRune {
			return rune(n)
		}
		t.fail(`bad escape \%c%s`, r, digits)
	}
	switch {
	case r == end:
		t.fail("bad escape (end of pattern)")
	case r == 'N':
		t.fail(`\N{name} is not supported; write \uXXXX`)
	case isASCIIAlphanumeric(r):
		t.fail(`bad escape \%c`, r)
	}
	return max(r, 0)
}

// set reads what follows "[".
func (t *translator) set() fragment {
	set := charset{negated: t.accept("^")}
	for first := true; first || !t.accept("]"); first = false {
		if t.peek() == end {
			return t.fail("unterminated character set")
		}
		low, single := t.member(&set)
		high := low
		if t.at+1 < len(t.pattern) && t.pattern[t.at+1] != ']' && t.accept("-") {
			var alsoSingle bool
			if high, alsoSingle = t.member(&set); !single || !alsoSingle || high < low {
				return t.fail("bad character range")
			}
		}
		if single {
			set.addRange(low, high, t.flags)
		}
	}
	return set.fragment()
}

// member reads one character of a set, or reads a category and adds that to the set.
func (t *translator) member(set *charset) (r rune, single bool) {
	if r := t.next(); r != '\\' {
		return r, true
	}
	if strings.ContainsRune(categoryLetters, t.peek()) {
		set.addCategory(category(t.next(), t.flags))
		return 0, false
	}
	return t.escapedCharacter(), true
}
