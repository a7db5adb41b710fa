// Package pyre is Python's re module. A pattern is translated for two engines:
// package regexp, which takes linear time and runs wherever its result is the
// same as Python's, and a backtracking one with a time limit for the rest.
package pyre

import (
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	translation
	pattern string
	timeout time.Duration

	anywhere, atStart, whole program
	advancing                program // anywhere, but not empty where the search starts
}

const (
	maxCached             = 512
	maxCachedPatternBytes = 4 << 10
)

type cacheKey struct {
	pattern string
	flags   Flags
}

type cache struct {
	sync.Mutex
	compiled map[cacheKey]*Regexp
}

var sharedCache = sync.OnceValue(func() *cache { return &cache{compiled: map[cacheKey]*Regexp{}} })

// Compile is re.compile. Recent patterns are cached.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	if len(pattern) > maxCachedPatternBytes {
		return compile(pattern, flags)
	}
	c, key := sharedCache(), cacheKey{pattern, flags}
	c.Lock()
	defer c.Unlock()
	if re := c.compiled[key]; re != nil {
		return re, nil
	}
	re, err := compile(pattern, flags)
	if err != nil {
		return nil, err
	}
	if len(c.compiled) >= maxCached {
		clear(c.compiled)
	}
	c.compiled[key] = re
	return re, nil
}

func compile(pattern string, flags Flags) (*Regexp, error) {
	translated, err := translate(pattern, flags)
	if err != nil {
		return nil, patternError(pattern, err)
	}
	re := &Regexp{translation: translated, pattern: pattern, timeout: defaultTimeout}
	re.anywhere, re.advancing = re.program("", ""), re.program("", `(?!\G)`)
	re.atStart, re.whole = re.program(`\A`, ""), re.program(`\A`, `\z`)
	return re, nil
}

// Covers reports whether pattern is a regular expression that matches all of text. It is for a pattern that may be a glob instead.
func Covers(pattern, text string) bool {
	re, err := Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := re.FullMatch(text) // one that takes too long is no match
	return match != nil
}

// String returns the pattern.
func (re *Regexp) String() string { return re.pattern }

// NumGroups returns the number of capturing groups.
func (re *Regexp) NumGroups() int { return len(re.names) }

// GroupNumber returns the number of the group with this name.
func (re *Regexp) GroupNumber(name string) (int, bool) {
	number := slices.Index(re.names, name) + 1
	return number, name != "" && number > 0
}

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(re.atStart, text) }

// FullMatch returns the match of all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(re.whole, text) }

// Search returns the first match in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.first(re.anywhere, text) }

// FindAll returns every match, like re.finditer. Match.Item gives what re.findall lists.
func (re *Regexp) FindAll(text string) ([]*Match, error) { return re.find(re.anywhere, text, -1) }

func (re *Regexp) first(p program, text string) (*Match, error) {
	matches, err := re.find(p, text, 1)
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], nil
}

// upTo finds matches under Python's count: 0 is all of them, and less is none.
func (re *Regexp) upTo(text string, count int) ([]*Match, error) {
	switch {
	case count < 0:
		return nil, nil
	case count == 0:
		return re.FindAll(text)
	}
	return re.find(re.anywhere, text, count)
}

// Split is re.split: the text between matches, and each match's groups, which
// may be None. A maxSplit of 0 is no limit.
func (re *Regexp) Split(text string, maxSplit int) ([]value.Value, error) {
	matches, err := re.upTo(text, maxSplit)
	if err != nil {
		return nil, err
	}
	var parts []value.Value
	done := 0
	for _, m := range matches {
		parts = append(append(parts, value.String(text[done:m.Start()])), m.Groups()...)
		done = m.End()
	}
	return append(parts, value.String(text[done:])), nil
}
