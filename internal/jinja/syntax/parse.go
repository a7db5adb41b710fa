package syntax

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
)

type parser struct {
	file    *File
	scanner *scanner
	token   token
	ahead   *token
	depth   int
	// special holds the names seen so far that a loop or macro defines only if its body reads them.
	special  []*Name
	assigned map[*Name]bool
	blocks   map[string]bool
}

func parse(file *File, s *scanner) {
	p := &parser{file: file, scanner: s, assigned: map[*Name]bool{}, blocks: map[string]bool{}}
	p.advance()
	file.Body.Stmts = p.statements(token{})
}

// advance moves on, and returns the token that it leaves.
func (p *parser) advance() token {
	left := p.token
	if p.ahead != nil {
		p.token, p.ahead = *p.ahead, nil
	} else {
		p.token = p.scanner.next()
	}
	return left
}

func (p *parser) peek() token {
	if p.ahead == nil {
		p.ahead = new(p.scanner.next())
	}
	return *p.ahead
}

// is reports whether the token is one of the given operators or keywords.
func (t token) is(words ...string) bool {
	return (t.kind == operator || t.kind == name) && slices.Contains(words, t.text)
}

func (p *parser) skip(word string) bool {
	found := p.token.is(word)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		p.unexpected("'" + word + "'")
	}
}

func (p *parser) expectKind(k kind) token {
	if p.token.kind != k {
		p.unexpected(k.String())
	}
	return p.advance()
}

func (p *parser) unexpected(wanted string) {
	got := "'" + p.token.text + "'"
	if p.token.kind < name || p.token.kind == str {
		got = p.token.kind.String()
	}
	fail(p.token.at, "expected %s, got %s", wanted, got)
}

func (k kind) String() string {
	return [...]string{
		eof: "the end of the template", text: "text", name: "a name", operator: "an operator",
		printStart: "a print statement", printEnd: "the end of the print statement",
		tagStart: "a tag", tagEnd: "the end of the tag",
		str: "a string", integer: "an integer", float: "a float",
	}[k]
}

func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		failTooDeep(p.token.at)
	}
}

func (p *parser) leave() { p.depth-- }

func failTooDeep(at Pos) {
	fail(at, "tags and expressions are nested more than %d deep", MaxNesting)
}

// statements reads up to a tag named in ends, and stops at its name.
func (p *parser) statements(opener token, ends ...string) []Stmt {
	p.enter()
	defer p.leave()
	var body []Stmt
	for {
		switch t := p.advance(); t.kind {
		case eof:
			if len(ends) > 0 {
				fail(opener.at, "unexpected end of template: this '%s' needs '%s'", opener.text, ends[len(ends)-1])
			}
			return body
		case text:
			body = append(body, &Text{t.at, t.text})
		case printStart:
			x := p.tuple(p.expression)
			body = append(body, &Print{x.At(), x})
			p.expectKind(printEnd)
		default:
			if p.token.is(ends...) {
				return body
			}
			tag := p.expectKind(name)
			stmts, known := p.tag(tag)
			if !known {
				p.unknownTag(tag, opener, ends)
			}
			body = append(body, stmts...)
			p.expectKind(tagEnd)
		}
	}
}

func (p *parser) unknownTag(tag, opener token, ends []string) {
	hint := diag.DidYouMean(tag.text, append(strings.Fields(tagNames), ends...))
	if len(ends) > 0 {
		fail(tag.at, "unknown tag '%s' where the '%s' of line %d needs '%s'%s",
			tag.text, opener.text, p.file.Position(opener.at).Line, ends[len(ends)-1], hint)
	}
	if strings.HasPrefix(tag.text, "end") || tag.is("else", "elif") {
		fail(tag.at, "unknown tag '%s': no block is open here", tag.text)
	}
	fail(tag.at, "unknown tag '%s'%s", tag.text, hint)
}

// body ends the current tag and reads what it encloses, and the name of the tag that ends that.
func (p *parser) body(opener token, ends ...string) (stmts []Stmt, end string) {
	p.skip(":")
	p.expectKind(tagEnd)
	stmts = p.statements(opener, ends...)
	return stmts, p.advance().text
}

func (p *parser) enclosed(opener token, end string) Body {
	stmts, _ := p.body(opener, end)
	return Body{Stmts: stmts}
}

func (p *parser) name(t token) *Name {
	n := &Name{Pos: t.at, Name: t.text}
	if t.is("loop", "caller", "varargs", "kwargs") {
		p.special = append(p.special, n)
	}
	return n
}

// implicit returns a variable for a special name if, since the mark, it was read before it was assigned.
func (p *parser) implicit(mark int, special string) *Name {
	for _, n := range p.special[mark:] {
		if n.Name == special {
			if p.assigned[n] {
				break
			}
			return &Name{Pos: n.Pos, Name: special}
		}
	}
	return nil
}

// target reads what an assignment assigns to.
func (p *parser) target(namespaces bool) Expr {
	target := p.tuple(func() Expr {
		x := p.primary()
		if _, isName := x.(*Name); isName && namespaces && p.skip(".") {
			return &Attr{x.At(), x, p.expectKind(name).text}
		}
		return x
	})
	p.checkTarget(target)
	return target
}

func (p *parser) checkTarget(target Expr) {
	switch target := target.(type) {
	case *Name:
		p.assigned[target] = true
	case *Tuple:
		for _, item := range target.Items {
			p.checkTarget(item)
		}
	case *Attr:
	default:
		fail(target.At(), "can't assign to this: expected a name")
	}
}

func (p *parser) targetName() *Name {
	if p.token.kind != name {
		p.unexpected(name.String())
	}
	target := p.primary()
	p.checkTarget(target)
	return target.(*Name)
}
