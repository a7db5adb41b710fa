// Package glob matches names against shell patterns as Python's fnmatch does.
package glob

import (
	"strings"
	"unicode/utf8"
)

// HasMagic reports whether pattern may match anything but itself.
func HasMagic(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Match reports whether all of name matches pattern. "*" is any text, slashes
// and leading dots too; "?" is one character; "[a-z]" and "[!a-z]" are sets.
// Case matters, nothing escapes, and a "[" that is never closed is itself.
func Match(pattern, name string) bool {
	// Only the last star ever needs to take more, so there is one place to go back to.
	var afterStar, untaken string
	starred := false
	for {
		if strings.HasPrefix(pattern, "*") {
			if pattern = strings.TrimLeft(pattern, "*"); pattern == "" {
				return true
			}
			afterStar, untaken, starred = pattern, name, true
		}
		if name == "" {
			return pattern == ""
		}
		r, size := decode(name)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = decode(untaken)
		untaken = untaken[size:]
		pattern, name = afterStar, untaken
	}
}

// matchOne matches r against the first element of pattern, and returns what follows that.
func matchOne(pattern string, r rune) (rest string, ok bool) {
	if pattern == "" {
		return "", false
	}
	want, size := decode(pattern)
	rest = pattern[size:]
	if want == '[' {
		set, negated := strings.CutPrefix(rest, "!")
		// The first member may be "]".
		if end := strings.IndexByte(set[min(1, len(set)):], ']') + 1; end > 0 {
			return set[end+1:], inSet(set[:end], r) != negated
		}
	}
	return rest, want == '?' || want == r
}

func inSet(set string, r rune) bool {
	for set != "" {
		low, size := decode(set)
		high := low
		if set = set[size:]; len(set) > 1 && set[0] == '-' {
			high, size = decode(set[1:])
			set = set[1+size:]
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}

// decode keeps bytes that are not UTF-8 apart from each other, as lone surrogates.
func decode(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		r = 0xdc00 + rune(text[0])
	}
	return r, size
}
