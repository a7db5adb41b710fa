package pyre

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type span struct{ low, high rune }

// A charset matches one character.
type charset struct {
	spans   []span
	word    bool // also Unicode's \w, which is long when written as spans
	negated bool
}

const unicodeWord = `\p{L}\p{N}_`

var nonWordSpans = sync.OnceValue(func() []span {
	return complement(slices.Concat(tableSpans(unicode.L), tableSpans(unicode.N), []span{{'_', '_'}}))
})

// category returns the set for \d, \s, \w or their capitals.
func category(letter rune, flags Flags) charset {
	set := charset{negated: unicode.IsUpper(letter)}
	switch ascii, letter := flags&ASCII != 0, unicode.ToLower(letter); {
	case letter == 'd' && ascii:
		set.spans = []span{{'0', '9'}}
	case letter == 'd':
		set.spans = tableSpans(unicode.Nd)
	case letter == 's' && ascii:
		set.spans = []span{{'\t', '\r'}, {' ', ' '}}
	case letter == 's':
		set.spans = append(tableSpans(unicode.White_Space), span{0x1c, 0x1f})
	case ascii:
		set.spans = []span{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	default:
		set.word = true
	}
	return set
}

func tableSpans(table *unicode.RangeTable) (spans []span) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			spans = append(spans, span{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			spans = append(spans, span{r, r})
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return spans
}

// normal sorts spans and joins those that touch.
func normal(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.low <= joined[last].high+1 {
			joined[last].high = max(joined[last].high, s.high)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func complement(spans []span) (gaps []span) {
	next := rune(0)
	for _, s := range normal(spans) {
		if s.low > next {
			gaps = append(gaps, span{next, s.low - 1})
		}
		next = s.high + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, span{next, unicode.MaxRune})
	}
	return gaps
}

func (c *charset) addCategory(other charset) {
	switch {
	case other.negated && other.word:
		c.spans = append(c.spans, nonWordSpans()...)
	case other.negated:
		c.spans = append(c.spans, complement(other.spans)...)
	default:
		c.spans, c.word = append(c.spans, other.spans...), c.word || other.word
	}
}

// addRange adds the characters from low to high and, under IgnoreCase, their other cases.
func (c *charset) addRange(low, high rune, flags Flags) {
	c.spans = append(c.spans, span{low, high})
	if flags&IgnoreCase == 0 {
		return
	}
	last := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	if flags&ASCII != 0 {
		last = unicode.MaxASCII
	}
	for r := low; r <= min(high, last); r++ {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if other <= last && (other < low || other > high) {
				c.spans = append(c.spans, span{other, other})
			}
		}
	}
}

func (c charset) fragment() fragment {
	c.spans = normal(c.spans)
	return fragment{linear: c.linear(), general: c.general()}
}

// linear writes the set's ASCII members for package regexp.
func (c charset) linear() string {
	spans := slices.Clone(c.spans)
	if c.word {
		spans = append(spans, category('w', ASCII).spans...)
	}
	if c.negated {
		spans = complement(spans)
	}
	var b strings.Builder
	for _, s := range spans {
		if s.low < utf8.RuneSelf {
			fmt.Fprintf(&b, `\x%02x-\x%02x`, s.low, min(s.high, unicode.MaxASCII))
		}
	}
	return "[" + cmp.Or(b.String(), `\x80`) + "]" // \x80 is in no ASCII text
}

func (c charset) general() string {
	var b strings.Builder
	write := func(r rune) {
		if r > 0xffff {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	b.WriteByte('[')
	if c.negated {
		b.WriteByte('^')
	}
	for _, s := range c.spans {
		if write(s.low); s.high > s.low {
			b.WriteByte('-')
			write(s.high)
		}
	}
	if c.word {
		b.WriteString(unicodeWord)
	}
	return b.String() + "]"
}

// decode returns the characters of text. A byte that is not UTF-8 becomes a lone surrogate, as in Python.
func decode(text string) []rune {
	runes := make([]rune, 0, len(text))
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			r = 0xdc00 + rune(text[i])
		}
		runes = append(runes, r)
	}
	return runes
}

// width is the number of bytes that decode read for r.
func width(r rune) int { return max(utf8.RuneLen(r), 1) }
