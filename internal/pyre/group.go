package pyre

import (
	"fmt"
	"slices"
	"strconv"
	"unicode"
)

// group reads what follows "(".
func (t *translator) group() fragment {
	t.depth++
	defer func() { t.depth-- }()
	switch {
	case t.depth > maxNesting:
		return t.fail("groups are nested more than %d deep", maxNesting)
	case !t.accept("?"):
		return t.capture("")
	case t.accept(":"):
		return t.body().wrapped("(?:", ")")
	case t.accept("P<"):
		return t.capture(t.name('>'))
	case t.accept("P="):
		return t.backreference(t.groupNamed(t.name(')')))
	case t.accept("("):
		return t.conditional()
	}
	for _, kind := range []string{"=", "!", "<=", "<!", ">"} {
		if t.accept(kind) {
			t.backtracks = true
			f := t.body().wrapped("(?"+kind, ")")
			f.nullable = f.nullable || kind != ">"
			return f
		}
	}
	return t.flagGroup()
}

func (t *translator) body() fragment {
	f := t.alternatives()
	if !t.accept(")") {
		return t.fail("missing ), unterminated subpattern")
	}
	return f
}

func (t *translator) capture(name string) fragment {
	if name != "" && slices.Contains(t.names, name) {
		return t.fail("redefinition of group name '%s'", name)
	}
	t.names = append(t.names, name)
	t.open = append(t.open, len(t.names))
	f := t.body()
	t.open = t.open[:len(t.open)-1]
	return f.wrapped("(", ")")
}

func (t *translator) name(stop rune) string {
	name, closed := t.until(stop)
	if !closed || name == "" {
		t.fail("missing group name or %c", stop)
	}
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			t.fail("bad character in group name '%s'", name)
		}
	}
	return name
}

func (t *translator) groupNamed(name string) int {
	number := slices.Index(t.names, name) + 1
	if number == 0 || name == "" {
		t.fail("unknown group name '%s'", name)
	}
	return number
}

func (t *translator) backreference(number int) fragment {
	if number > len(t.names) {
		return t.fail("invalid group reference %d", number)
	}
	if slices.Contains(t.open, number) {
		return t.fail("cannot refer to an open group")
	}
	t.backtracks = true
	f := fragment{general: fmt.Sprintf(`\k<%d>`, number), nullable: true}
	if t.flags&IgnoreCase != 0 {
		return f.wrapped("(?i:", ")")
	}
	return f
}

// conditional reads what follows "(?(".
func (t *translator) conditional() fragment {
	name, _ := t.until(')')
	number, err := strconv.Atoi(name)
	if err != nil || number < 1 {
		number = t.groupNamed(name)
	}
	t.backtracks, t.highest = true, max(t.highest, number)
	yes, no := t.sequence(), fragment{nullable: true}
	if t.accept("|") {
		no = t.sequence()
	}
	if !t.accept(")") {
		return t.fail("a conditional group needs at most two branches and a )")
	}
	return fragment{
		general:  fmt.Sprintf("(?(%d)(?:%s)|(?:%s))", number, yes.general, no.general),
		nullable: yes.nullable || no.nullable,
	}
}

// flagGroup reads the rest of (?i) or (?i-s:...).
func (t *translator) flagGroup() fragment {
	on := t.flagLetters("aimsux")
	if on != 0 && t.accept(")") {
		t.global |= on
		return anchor("", "")
	}
	var off Flags
	if t.accept("-") {
		off = t.flagLetters("imsx")
	}
	if on|off == 0 || on&off != 0 || !t.accept(":") {
		return t.fail("unknown extension or flag")
	}
	if on&Unicode != 0 {
		off |= ASCII
	}
	outer := t.flags
	t.flags = (outer | on) &^ off
	f := t.body()
	t.flags = outer
	return f.wrapped("(?:", ")")
}

func (t *translator) flagLetters(allowed string) (flags Flags) {
	for _, letter := range t.run(allowed, len(t.pattern)) {
		flags |= flagNamed(string(unicode.ToUpper(letter)))
	}
	return flags
}
