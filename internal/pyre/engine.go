package pyre

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

const (
	defaultTimeout = 10 * time.Second
	// A loop such as (.|\n)* takes several slots for each character of a file.
	maxBacktrackSlots = 16 << 20
)

// ErrTimeout means that a pattern backtracked for too long, or too far.
var ErrTimeout = errors.New("matching takes too long")

// A program is a pattern between some anchors. Each engine compiles it on first use.
type program struct {
	linear  func() (*regexp.Regexp, error)
	general func() (*regexp2.Regexp, error)
}

func (re *Regexp) program(before, after string) program {
	f := re.wrapped(before+"(?:", ")"+after)
	return program{
		linear: sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(f.linear) }),
		general: sync.OnceValues(func() (*regexp2.Regexp, error) {
			compiled, err := regexp2.Compile(f.general, regexp2.OptionMaxBacktrackingStackSize(maxBacktrackSlots))
			if err == nil {
				compiled.MatchTimeout = re.timeout
			}
			return compiled, err
		}),
	}
}

// find returns the first limit matches, or all of them if limit is negative.
func (re *Regexp) find(p program, text string, limit int) ([]*Match, error) {
	var found [][]int
	var err error
	if linear := re.linearEngine(p, text, limit); linear == nil {
		found, err = re.backtrack(p, text, limit)
	} else if limit != 1 {
		found = linear.FindAllStringSubmatchIndex(text, limit)
	} else if offsets := linear.FindStringSubmatchIndex(text); offsets != nil {
		found = [][]int{offsets}
	}
	if err != nil {
		return nil, patternError(re.pattern, err)
	}
	matches := make([]*Match, len(found))
	for i, offsets := range found {
		matches[i] = &Match{re, text, offsets}
	}
	return matches, nil
}

// linearEngine returns nil unless package regexp would give Python's result.
func (re *Regexp) linearEngine(p program, text string, limit int) *regexp.Regexp {
	if re.backtracks || re.nullable && limit != 1 || re.dollar && strings.HasSuffix(text, "\n") || !isASCII(text) {
		return nil
	}
	compiled, _ := p.linear() // it refuses large counts, which the other engine takes
	return compiled
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (re *Regexp) backtrack(p program, text string, limit int) (found [][]int, err error) {
	runes, deadline := decode(text), time.Now().Add(re.timeout)
	place := cursor{runes: runes}
	for start := 0; len(found) != limit; {
		engine, err := p.general()
		if err != nil {
			return nil, err
		}
		m, err := engine.FindRunesMatchStartingAt(runes, start)
		if err != nil || time.Now().After(deadline) {
			return nil, ErrTimeout // regexp2's own error quotes the text, which may be secret
		}
		if m == nil {
			break
		}
		found = append(found, place.offsets(m))
		// An empty match may follow any match but an empty one at the same place.
		if start, p = m.RuneIndex+m.RuneLength, re.anywhere; m.RuneLength == 0 {
			p = re.advancing
		}
	}
	return found, nil
}

// A cursor turns character positions into byte offsets, cheaply if they are near each other.
type cursor struct {
	runes         []rune
	index, offset int
}

func (c *cursor) seek(index int) int {
	for ; c.index < index; c.index++ {
		c.offset += width(c.runes[c.index])
	}
	for ; c.index > index; c.index-- {
		c.offset -= width(c.runes[c.index-1])
	}
	return c.offset
}

func (c *cursor) offsets(m *regexp2.Match) []int {
	offsets := make([]int, 0, 2*m.GroupCount())
	for _, group := range m.Groups() {
		if len(group.Captures) == 0 {
			offsets = append(offsets, -1, -1)
		} else {
			offsets = append(offsets, c.seek(group.RuneIndex), c.seek(group.RuneIndex+group.RuneLength))
		}
	}
	return offsets
}

func patternError(pattern string, cause error) error {
	return fmt.Errorf("regular expression '%.200s': %w", pattern, cause)
}
