package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

type kind uint8

const (
	eof kind = iota
	text
	printStart
	printEnd
	tagStart
	tagEnd
	name
	operator
	str
	integer
	float
)

type token struct {
	kind  kind
	at    Pos
	text  string
	value value.Value // of a number
}

// A mode is the kind of markup that the scanner is in.
type mode uint8

const (
	inText mode = iota
	inComment
	inLineComment
	inLineStatement
	inTag
	inPrint
)

// An opener is a string that ends plain text.
type opener struct {
	mode       mode
	mark       string
	start, end int // its next occurrence, kept so that the source is searched once
}

type scanner struct {
	Options
	source   string
	pos      int
	mode     mode
	opened   int    // where the current tag began
	brackets []byte // the closing brackets that are owed
	openers  []opener
	queue    []token
	count    int
}

func newScanner(source string, options Options) *scanner {
	s := &scanner{Options: options, source: source}
	s.openers = slices.DeleteFunc([]opener{
		{mode: inPrint, mark: s.VariableStart, start: -1},
		{mode: inLineStatement, mark: s.LineStatementPrefix, start: -1},
		{mode: inLineComment, mark: s.LineCommentPrefix, start: -1},
		{mode: inComment, mark: s.CommentStart, start: -1},
		{mode: inTag, mark: s.BlockStart, start: -1},
	}, func(o opener) bool { return o.mark == "" })
	slices.SortStableFunc(s.openers, func(a, b opener) int { return cmp.Compare(len(b.mark), len(a.mark)) })
	return s
}

func (s *scanner) next() token {
	if s.count++; s.count > MaxTokens {
		fail(Pos(s.pos), "the template has more than %d tokens", MaxTokens)
	}
	for len(s.queue) == 0 {
		switch {
		case s.mode != inText:
			return s.scanInTag()
		case s.pos == len(s.source):
			return token{kind: eof, at: Pos(s.pos)}
		}
		s.scanText()
	}
	first := s.queue[0]
	s.queue = slices.Delete(s.queue, 0, 1)
	return first
}

// scanText reads up to and including the next opener.
func (s *scanner) scanText() {
	first := &s.openers[0]
	for i := range s.openers {
		o := &s.openers[i]
		if o.start < s.pos {
			s.find(o)
		}
		if o.start < first.start {
			first = o
		}
	}
	if first.start == len(s.source) {
		s.emitText(len(s.source), '+', false)
		s.pos = len(s.source)
		return
	}
	sign, after := s.sign(first.end)
	s.emitText(first.start, sign, first.mode != inPrint)
	s.opened, s.pos = first.start, after
	switch first.mode {
	case inComment:
		s.skipComment()
	case inLineComment:
		line, _, _ := strings.Cut(s.source[s.pos:], "\n")
		s.pos += len(line)
	case inPrint:
		s.open(inPrint, printStart)
	default:
		if first.mode != inTag || !s.scanRaw() {
			s.open(first.mode, tagStart)
		}
	}
}

func (s *scanner) open(m mode, k kind) {
	s.mode = m
	s.queue = append(s.queue, token{kind: k, at: Pos(s.opened)})
}

// find notes the next occurrence of o. A line's prefix takes the blanks before it.
func (s *scanner) find(o *opener) {
	for from := s.pos; ; {
		i := strings.Index(s.source[from:], o.mark)
		if i < 0 {
			o.start = len(s.source)
			return
		}
		o.start, o.end = from+i, from+i+len(o.mark)
		from += i + 1
		switch before := s.source[s.pos:o.start]; o.mode {
		case inLineComment:
			o.start = s.pos + len(strings.TrimRightFunc(before, func(r rune) bool { return r != '\n' && isSpace(r) }))
			// As in Jinja, it is no comment if a tag's minus took those blanks.
			if last, _ := utf8.DecodeLastRuneInString(s.source[:o.start]); last != '\n' && isSpace(last) {
				continue
			}
		case inLineStatement:
			if o.start = s.pos + len(strings.TrimRight(before, " \t\v")); !s.startsLine(o.start) {
				continue
			}
		}
		return
	}
}

func (s *scanner) startsLine(at int) bool { return at == 0 || s.source[at-1] == '\n' }

// sign reads the + or - that may follow an opener.
func (s *scanner) sign(at int) (sign byte, after int) {
	if at < len(s.source) && (s.source[at] == '-' || s.source[at] == '+') {
		return s.source[at], at + 1
	}
	return 0, at
}

// emitText queues the text up to end, less the white space that the tag there removes.
func (s *scanner) emitText(end int, sign byte, isBlock bool) {
	content := s.source[s.pos:end]
	if sign == '-' {
		content = strings.TrimRightFunc(content, isSpace)
	} else if sign != '+' && isBlock && s.LstripBlocks {
		line := strings.LastIndexByte(content, '\n') + 1
		if s.startsLine(s.pos+line) && strings.TrimLeftFunc(content[line:], isSpace) == "" {
			content = content[:line]
		}
	}
	if content != "" {
		s.queue = append(s.queue, token{kind: text, at: Pos(s.pos), text: s.newlines(content)})
	}
}

func (s *scanner) newlines(content string) string {
	return strings.ReplaceAll(content, "\n", s.NewlineSequence)
}

func (s *scanner) skipSpace(at int) int {
	return len(s.source) - len(strings.TrimLeftFunc(s.source[at:], isSpace))
}

// closes reports whether mark stands at the given place, and where the text after it starts.
func (s *scanner) closes(at int, mark string, isBlock bool) (int, bool) {
	sign, after := s.sign(at)
	if sign != 0 && strings.HasPrefix(s.source[after:], mark) {
		if sign == '-' {
			return s.skipSpace(after + len(mark)), true
		}
		return after + len(mark), isBlock
	}
	if !strings.HasPrefix(s.source[at:], mark) {
		return at, false
	}
	if at += len(mark); isBlock && s.TrimBlocks && strings.HasPrefix(s.source[at:], "\n") {
		at++
	}
	return at, true
}

func (s *scanner) skipComment() {
	i := strings.Index(s.source[s.pos:], s.CommentEnd)
	if i < 0 {
		fail(Pos(s.opened), "missing end of comment tag: expected '%s'", s.CommentEnd)
	}
	end, signed := s.closes(s.pos+max(i-1, 0), s.CommentEnd, true)
	if !signed {
		end, _ = s.closes(s.pos+i, s.CommentEnd, true)
	}
	s.pos = end
}

// loneWord reports whether the tag whose content starts at the given place holds only word.
func (s *scanner) loneWord(at int, word string, trims bool) (int, bool) {
	if at = s.skipSpace(at); !strings.HasPrefix(s.source[at:], word) {
		return 0, false
	}
	return s.closes(s.skipSpace(at+len(word)), s.BlockEnd, trims)
}

// scanRaw reads a raw block, if the tag just opened begins one.
func (s *scanner) scanRaw() bool {
	start, ok := s.loneWord(s.pos, "raw", false)
	if !ok {
		return false
	}
	s.pos = start
	for from := start; ; from++ {
		i := strings.Index(s.source[from:], s.BlockStart)
		if i < 0 {
			fail(Pos(s.opened), "missing end of raw directive: expected 'endraw'")
		}
		from += i
		sign, after := s.sign(from + len(s.BlockStart))
		if end, ok := s.loneWord(after, "endraw", true); ok {
			s.emitText(from, sign, true)
			s.pos = end
			return true
		}
	}
}

func (s *scanner) scanInTag() token {
	if end, ok := s.scanTagEnd(); ok {
		return end
	}
	if after := s.skipSpace(s.pos); after > s.pos {
		s.pos = after
		if end, ok := s.scanTagEnd(); ok {
			return end
		}
	}
	if s.pos == len(s.source) {
		fail(Pos(s.opened), "unexpected end of template: this tag is never closed")
	}
	return s.scanWord()
}

func (s *scanner) scanTagEnd() (token, bool) {
	if len(s.brackets) > 0 {
		return token{}, false
	}
	end := token{kind: tagEnd, at: Pos(s.pos)}
	var after int
	var ok bool
	switch s.mode {
	case inPrint:
		end.kind = printEnd
		after, ok = s.closes(s.pos, s.VariableEnd, false)
	case inTag:
		after, ok = s.closes(s.pos, s.BlockEnd, true)
	default: // a line statement also takes the blank lines that follow it
		if after = s.skipSpace(s.pos); after < len(s.source) {
			after = s.pos + strings.LastIndexByte(s.source[s.pos:after], '\n') + 1
		}
		ok = after > s.pos || after == len(s.source)
	}
	if ok {
		s.pos, s.mode = after, inText
	}
	return end, ok
}

// isSpace is Python's idea of white space, which includes the ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }
