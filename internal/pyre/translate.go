package pyre

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxPatternBytes = 1 << 20
	maxNesting      = 200
)

// A fragment is part of a pattern, written for both engines with every flag resolved.
type fragment struct {
	linear   string // for package regexp, and right only for ASCII text
	general  string // for regexp2
	nullable bool   // it may match without taking a character
	anchor   bool   // it may not be repeated
}

func (f fragment) wrapped(open, shut string) fragment {
	return fragment{linear: open + f.linear + shut, general: open + f.general + shut, nullable: f.nullable}
}

func join(parts []fragment, separator string, nullable bool) fragment {
	linear, general := make([]string, len(parts)), make([]string, len(parts))
	for i, part := range parts {
		linear[i], general[i] = part.linear, part.general
	}
	return fragment{linear: strings.Join(linear, separator), general: strings.Join(general, separator), nullable: nullable}
}

// A translation is a whole pattern and what is known about it.
type translation struct {
	fragment
	names      []string // of each group from 1; "" for none
	backtracks bool     // package regexp lacks something in it, or would differ
	dollar     bool     // it has a $ that also matches before a final newline
}

// A translator reads a Python pattern. After its first error it reads nothing more.
type translator struct {
	translation
	pattern []rune
	at      int
	err     error
	flags   Flags // in force here
	global  Flags // set by (?i) and its like
	open    []int // groups that are not yet closed
	highest int   // the highest group that a condition names
	depth   int
}

const end = -1

func translate(pattern string, flags Flags) (translation, error) {
	if len(pattern) > maxPatternBytes {
		return translation{}, fmt.Errorf("the pattern is longer than %d bytes", maxPatternBytes)
	}
	t := translator{pattern: decode(pattern), flags: flags}
	if flags&Locale != 0 {
		t.fail("cannot use LOCALE flag with a str pattern")
	}
	t.fragment = t.alternatives()
	if t.global&^flags != 0 {
		// In Salt's Python a global flag may stand anywhere, and applies from the start.
		return translate(pattern, flags|t.global)
	}
	if t.peek() != end {
		t.fail("unbalanced parenthesis")
	}
	if t.highest > len(t.names) {
		t.fail("invalid group reference %d", t.highest)
	}
	return t.translation, t.err
}

func (t *translator) fail(format string, args ...any) fragment {
	if t.err == nil {
		t.err = fmt.Errorf("%s at position %d", fmt.Sprintf(format, args...), t.at)
	}
	return fragment{}
}

func (t *translator) peek() rune {
	if t.at >= len(t.pattern) || t.err != nil {
		return end
	}
	return t.pattern[t.at]
}

func (t *translator) next() rune {
	r := t.peek()
	if r != end {
		t.at++
	}
	return r
}

func (t *translator) accept(token string) bool {
	start := t.at
	for _, r := range token {
		if t.next() != r {
			t.at = start
			return false
		}
	}
	return true
}

// run reads up to limit characters that are all in set.
func (t *translator) run(set string, limit int) string {
	start := t.at
	for t.at-start < limit && strings.ContainsRune(set, t.peek()) {
		t.at++
	}
	return string(t.pattern[start:t.at])
}

// until reads past the next stop, and returns what came before it.
func (t *translator) until(stop rune) (string, bool) {
	start := t.at
	for t.peek() != stop && t.peek() != end {
		t.at++
	}
	return string(t.pattern[start:t.at]), t.next() == stop
}

func (t *translator) alternatives() fragment {
	branches := []fragment{t.sequence()}
	for t.accept("|") {
		branches = append(branches, t.sequence())
	}
	return join(branches, "|", slices.ContainsFunc(branches, func(f fragment) bool { return f.nullable }))
}

func (t *translator) sequence() fragment {
	var items []fragment
	repeated := false
	for t.skipIgnored(); t.peek() != end && t.peek() != '|' && t.peek() != ')'; t.skipIgnored() {
		low, high, isRepeat := t.bounds()
		switch last := len(items) - 1; {
		case !isRepeat:
			items = append(items, t.atom())
		case last < 0 || items[last].anchor:
			t.fail("nothing to repeat")
		case repeated:
			t.fail("multiple repeat")
		default:
			items[last] = t.repeat(items[last], low, high)
		}
		repeated = isRepeat
	}
	return join(items, "", !slices.ContainsFunc(items, func(f fragment) bool { return !f.nullable }))
}

func (t *translator) skipIgnored() {
	for {
		switch verbose := t.flags&Verbose != 0; {
		case verbose && t.run(" \t\n\r\v\f", len(t.pattern)) != "":
		case verbose && t.accept("#"):
			t.until('\n')
		case t.accept("(?#"):
			if _, closed := t.until(')'); !closed {
				t.fail("missing ), unterminated comment")
			}
		default:
			return
		}
	}
}

const unbounded = -1

// bounds reads a quantifier, if one is next.
func (t *translator) bounds() (low, high int, ok bool) {
	start := t.at
	switch t.next() {
	case '*':
		return 0, unbounded, true
	case '+':
		return 1, unbounded, true
	case '?':
		return 0, 1, true
	case '{':
		from := t.run(decimalDigits, len(t.pattern))
		to := from
		if t.accept(",") {
			to = t.run(decimalDigits, len(t.pattern))
		}
		if t.at > start+1 && t.accept("}") {
			return t.count(from, 0), t.count(to, unbounded), true
		}
	}
	t.at = start
	return 0, 0, false
}

func (t *translator) count(digits string, absent int) int {
	if digits == "" {
		return absent
	}
	n, err := strconv.ParseInt(digits, 10, 31)
	if err != nil {
		t.fail("the repetition number is too large")
	}
	return int(n)
}

func (t *translator) repeat(item fragment, low, high int) fragment {
	quantifier := fmt.Sprintf("{%d,%d}", low, high)
	if high == unbounded {
		quantifier = fmt.Sprintf("{%d,}", low)
	} else if high < low {
		return t.fail("min repeat greater than max repeat")
	}
	// The engines differ on when an empty round ends a loop, and regexp drops the groups in x{0}.
	t.backtracks = t.backtracks || item.nullable || high == 0
	item.nullable = item.nullable || low == 0
	switch {
	case t.accept("?"):
		return item.wrapped("(?:", ")"+quantifier+"?")
	case t.accept("+"):
		t.backtracks = true
		return item.wrapped("(?>(?:", ")"+quantifier+")")
	}
	return item.wrapped("(?:", ")"+quantifier)
}

func anchor(linear, general string) fragment {
	return fragment{linear: linear, general: general, nullable: true, anchor: true}
}

func (t *translator) atom() fragment {
	switch r := t.next(); {
	case r == '(':
		return t.group()
	case r == '[':
		return t.set()
	case r == '\\':
		return t.escape()
	case r == '.' && t.flags&DotAll != 0:
		return fragment{linear: `(?s:.)`, general: `(?s:.)`}
	case r == '.':
		return fragment{linear: `.`, general: `.`}
	case (r == '^' || r == '$') && t.flags&Multiline != 0:
		return anchor("(?m:"+string(r)+")", "(?m:"+string(r)+")")
	case r == '^':
		return anchor(`\A`, `\A`)
	case r == '$':
		t.dollar = true
		return anchor(`\z`, `\Z`)
	default:
		return t.literal(r)
	}
}

func (t *translator) literal(r rune) fragment {
	if t.flags&IgnoreCase == 0 && isASCIIAlphanumeric(r) {
		return fragment{linear: string(r), general: string(r)}
	}
	var set charset
	set.addRange(r, r, t.flags)
	return set.fragment()
}

func isASCIIAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
