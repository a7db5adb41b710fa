package yaml

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/brine-cm/brine/internal/diag"
)

func tooDeep() error { return fmt.Errorf("the YAML is nested more than %d levels deep", MaxDepth) }

func errorAt(text string, line, column int, cause error) *diag.Error {
	return &diag.Error{At: diag.Position{Line: line, Column: column}, Cause: cause, Excerpt: diag.SourceLine(text, line)}
}

func related(problem, relation string, line int) error {
	return &diag.Related{Problem: problem, Relation: relation, At: diag.Position{Line: line}}
}

// checkCharacters refuses what YAML does not allow in a file. The parser would too, but without a line.
func checkCharacters(text string) error {
	for i, r := range text {
		var cause error
		switch {
		case r >= ' ' && r <= '~', r == '\n', r == '\t', r == '\r', r == 0x85:
			continue
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			cause = fmt.Errorf("the byte 0x%02x is not valid UTF-8", text[i])
		case r < 0xa0 || r == 0xfffe || r == 0xffff:
			cause = fmt.Errorf("the control character %U is not allowed in YAML", r)
		default:
			continue
		}
		at := diag.PositionAt(text, i)
		return errorAt(text, at.Line, at.Column, cause)
	}
	return nil
}

// syntaxError turns the parser's error into one that says how to mend the commonest mistakes.
func syntaxError(text string, fault *goyaml.LoadError) *diag.Error {
	at, began := fault.Mark, fault.ContextMark
	// The parser notices a missing colon or quote only further on, often at the end of the text.
	lines := strings.Count(strings.TrimRight(text, "\r\n"), "\n") + 1
	if began.Line > 0 && (at.Line > lines || strings.Contains(fault.Message, "expected ':'")) {
		at = began
	}
	e := errorAt(text, at.Line, at.Column, nil)
	indent := e.Excerpt[:len(e.Excerpt)-len(strings.TrimLeft(e.Excerpt, " \t"))]
	if tab := strings.IndexByte(indent, '\t'); tab >= 0 && at.Column <= len(indent)+1 {
		e.At.Column = tab + 1
		e.Cause = errors.New("this line is indented with a tab, but YAML allows only spaces")
		return e
	}
	// The parser stumbles over such a line, or over the one after it.
	for line := max(at.Line-1, 1); line <= at.Line; line++ {
		if err := checkKeySpace(diag.SourceLine(text, line), line); err != nil {
			return err
		}
	}
	problem := fault.Message + advice(fault.Message)
	if began.Line > 0 && began.Line != at.Line {
		e.Cause = related(problem, fault.ContextMsg+" that starts at", began.Line)
	} else {
		e.Cause = errors.New(problem)
	}
	return e
}

const noBreakSpace = "\u00a0"

// checkKeySpace refuses a line that only looks like "key: value", as text from a web page may.
func checkKeySpace(source string, line int) *diag.Error {
	before, _, found := strings.Cut(source, ":"+noBreakSpace)
	if !found || strings.ContainsAny(strings.TrimLeft(before, " -"), ` #'"`) {
		return nil
	}
	return &diag.Error{
		At: diag.Position{Line: line, Column: utf8.RuneCountInString(before) + 2}, Excerpt: strings.TrimRight(source, "\r\n"),
		Cause: errors.New("a no-break space (U+00A0) follows this ':'; type a plain space, or quote the text"),
	}
}

// checkLookalikeKey finds such a line where it parses, as plain text.
func (b *builder) checkLookalikeKey(n *goyaml.Node) error {
	if n.Style != 0 || !strings.Contains(n.Value, ":"+noBreakSpace) {
		return nil
	}
	if err := checkKeySpace(string(b.line(n.Line)), n.Line); err != nil {
		return err
	}
	return nil
}

func advice(message string) string {
	switch has := func(part string) bool { return strings.Contains(message, part) }; {
	case has("mapping values are not allowed"):
		return "; check the indentation, and quote text that contains ': '"
	case has("expected key"), has("expected '-' indicator"):
		return "; check the indentation and the quotes"
	case has("cannot start any token"), has("expected alphabetic or numeric character"):
		return "; quote text that starts with one of % @ ` * &"
	case has("unknown escape"):
		return "; double the backslash, or use single quotes"
	case has("unexpected end of stream"):
		return "; a closing quote is missing"
	}
	return ""
}

// checkColons refuses stray colons that YAML 1.2 allows and Salt does not. They
// come from a template that printed nothing, or from an IPv6 address in brackets.
func (b *builder) checkColons(collection *goyaml.Node) error {
	inFlow := collection.Style&goyaml.FlowStyle != 0
	for i, n := range collection.Content {
		if n.Kind != goyaml.ScalarNode || n.Style != 0 {
			continue
		}
		isKey := collection.Kind == goyaml.MappingNode && i%2 == 0
		switch {
		case isKey && n.Value == "" && n.Anchor == "":
			return b.fail(n, errors.New("the key before this ':' is missing"))
		case inFlow && (strings.HasPrefix(n.Value, ":") || isKey && b.endsWithBareColon(n, collection.Content[i+1])):
			return b.fail(n, errors.New("inside brackets, quote text that starts or ends with ':'"))
		}
	}
	return nil
}

// endsWithBareColon tells [a:] from [a: ].
func (b *builder) endsWithBareColon(key, v *goyaml.Node) bool {
	if v.Kind != goyaml.ScalarNode || v.Value != "" || v.Style != 0 {
		return false
	}
	line := b.line(key.Line)
	end := key.Column - 1 + utf8.RuneCountInString(key.Value)
	return end+1 < len(line) && line[end] == ':' && strings.ContainsRune(",]}", line[end+1])
}

func (b *builder) line(number int) []rune {
	if b.lines == nil {
		for line := range strings.Lines(b.text) {
			b.lines = append(b.lines, []rune(line))
		}
	}
	return b.lines[min(number, len(b.lines))-1]
}
