package syntax

import (
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.token.is(",") {
		return first
	}
	node := &Tuple{first.At(), []Expr{first}}
	for p.skip(",") && p.token.kind != tagEnd && p.token.kind != printEnd && !p.token.is(")") {
		node.Items = append(node.Items, item())
	}
	return node
}

func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	x := p.or()
	for p.token.is("if") {
		node := &Cond{Pos: p.advance().at, Then: x, Test: p.or()}
		if p.skip("else") {
			node.Else = p.expression()
		}
		x = node
	}
	return x
}

// binary reads operands joined by operators that group to the left, as all of Jinja's do.
func (p *parser) binary(operand func() Expr, operators ...string) Expr {
	x := operand()
	for p.token.is(operators...) {
		op := p.advance()
		x = &Binary{op.at, op.text, x, operand()}
	}
	return x
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.token.is("not") {
		return p.compare()
	}
	p.enter()
	defer p.leave()
	return &Unary{p.advance().at, "not", p.not()}
}

func (p *parser) compare() Expr {
	x := p.sum()
	var rest []Comparison
	for p.token.is("==", "!=", "<", "<=", ">", ">=", "in") || p.token.is("not") && p.peek().is("in") {
		op := p.advance()
		if op.text == "not" {
			op.text += " " + p.advance().text
		}
		rest = append(rest, Comparison{op.at, op.text, p.sum()})
	}
	if rest == nil {
		return x
	}
	return &Compare{x.At(), x, rest}
}

func (p *parser) concat() Expr {
	x := p.product()
	if !p.token.is("~") {
		return x
	}
	node := &Concat{x.At(), []Expr{x}}
	for p.skip("~") {
		node.Parts = append(node.Parts, p.product())
	}
	return node
}

// filtered reads an operand with its filters and tests.
func (p *parser) filtered() Expr {
	for x := p.unary(); ; {
		switch {
		case p.skip("|"):
			x = p.filter(x)
		case p.skip("is"):
			x = p.test(x)
		case p.token.is("("):
			x = &Call{x.At(), x, p.args()}
		default:
			return x
		}
	}
}

func (p *parser) unary() Expr {
	if !p.token.is("-", "+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	op := p.advance()
	return &Unary{op.at, op.text, p.unary()}
}

func (p *parser) primary() Expr {
	switch t := p.token; {
	case t.is("true", "True", "false", "False"):
		return &Const{p.advance().at, value.Bool(t.is("true", "True"))}
	case t.is("none", "None"):
		return &Const{p.advance().at, nil}
	case t.kind == name:
		return p.name(p.advance())
	case t.kind == integer || t.kind == float:
		return &Const{p.advance().at, t.value}
	case t.kind == str:
		var joined strings.Builder
		for p.token.kind == str {
			joined.WriteString(p.advance().text)
		}
		return &Const{t.at, value.String(joined.String())}
	case p.skip("("):
		if p.skip(")") {
			return &Tuple{Pos: t.at}
		}
		x := p.tuple(p.expression)
		p.expect(")")
		return x
	case p.skip("["):
		node := &List{Pos: t.at}
		p.commaList("]", func() { node.Items = append(node.Items, p.expression()) })
		return node
	case p.skip("{"):
		node := &Dict{Pos: t.at}
		p.commaList("}", func() {
			node.Keys = append(node.Keys, p.expression())
			p.expect(":")
			node.Values = append(node.Values, p.expression())
		})
		return node
	}
	p.unexpected("an expression")
	return nil
}

// commaList reads items up to and including the closing bracket. The last may have a comma too.
func (p *parser) commaList(closing string, item func()) {
	for !p.skip(closing) {
		item()
		if !p.token.is(closing) && !p.skip(",") {
			p.unexpected("',' or '" + closing + "'")
		}
	}
}

func (p *parser) postfix(x Expr) Expr {
	for {
		switch {
		case p.skip("."):
			if t := p.token; t.kind == integer {
				x = &Item{t.at, x, p.primary()}
			} else {
				x = &Attr{t.at, x, p.expectKind(name).text}
			}
		case p.skip("["):
			x = p.subscript(x)
		case p.token.is("("):
			x = &Call{x.At(), x, p.args()}
		default:
			return x
		}
	}
}

func (p *parser) subscript(x Expr) Expr {
	at := p.token.at
	bound := func() Expr {
		if p.token.is(":", "]") {
			return nil
		}
		return p.expression()
	}
	key := bound()
	if p.skip(":") {
		node := &Slice{Pos: at, X: x, Start: key, Stop: bound()}
		if p.skip(":") {
			node.Step = bound()
		}
		p.expect("]")
		return node
	}
	if key == nil {
		key = &Tuple{Pos: at}
	} else if p.token.is(",") {
		keys := &Tuple{at, []Expr{key}}
		for p.skip(",") {
			keys.Items = append(keys.Items, p.expression())
		}
		key = keys
	}
	p.expect("]")
	return &Item{at, x, key}
}

func (p *parser) args() Args {
	var args Args
	p.expect("(")
	p.commaList(")", func() {
		at, inOrder := p.token.at, args.StarStar == nil
		switch {
		case p.skip("*"):
			inOrder = inOrder && args.Star == nil
			args.Star = p.expression()
		case p.skip("**"):
			args.StarStar = p.expression()
		case p.token.kind == name && p.peek().is("="):
			key := p.advance().text
			p.advance()
			args.Named = append(args.Named, NamedArg{key, p.expression()})
		default:
			inOrder = inOrder && args.Star == nil && args.Named == nil
			args.Positional = append(args.Positional, p.expression())
		}
		if !inOrder {
			fail(at, "invalid syntax for function call expression: this argument is out of order")
		}
	})
	return args
}

// apply reads the name of a filter or test, which may have dots.
func (p *parser) apply(x Expr) *Apply {
	node := &Apply{Pos: p.token.at, X: x}
	parts := []string{p.expectKind(name).text}
	for p.skip(".") {
		parts = append(parts, p.expectKind(name).text)
	}
	node.Name = strings.Join(parts, ".")
	return node
}

func (p *parser) filter(x Expr) Expr {
	node := p.apply(x)
	if p.token.is("(") {
		node.Args = p.args()
	}
	return node
}

func (p *parser) filters(x Expr) Expr {
	for p.skip("|") {
		x = p.filter(x)
	}
	return x
}

func (p *parser) test(x Expr) Expr {
	negated := p.skip("not")
	node := p.apply(x)
	node.IsTest = true
	switch t := p.token; {
	case t.is("("):
		node.Args = p.args()
	case t.is("is"):
		fail(t.at, "you cannot chain multiple tests with is")
	case t.is("else", "or", "and"):
	case t.kind == name || t.kind >= str || t.is("[", "{"):
		node.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{node.Pos, "not", node}
	}
	return node
}
