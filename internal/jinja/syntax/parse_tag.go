package syntax

import (
	"slices"
	"strings"
)

const tagNames = `if for set do print macro call filter with autoescape block extends include import from
	break continue raw import_yaml import_json import_text load_yaml load_json load_text profile`

// tag reads the rest of a tag, and all that it encloses.
func (p *parser) tag(t token) (stmts []Stmt, known bool) {
	switch t.text {
	case "print":
		return p.printTag(), true
	case "import_yaml", "import_json", "import_text":
		return p.importDataTag(t), true
	case "profile":
		p.expect("as")
		label := &Do{t.at, p.expression()}
		return append([]Stmt{label}, p.enclosed(t, "endprofile").Stmts...), true
	}
	stmt := p.simpleTag(t)
	return []Stmt{stmt}, stmt != nil
}

func (p *parser) simpleTag(t token) Stmt {
	switch t.text {
	case "if":
		return p.ifTag(t)
	case "for":
		return p.forTag(t)
	case "set":
		return p.setTag(t)
	case "do":
		return &Do{t.at, p.tuple(p.expression)}
	case "break", "continue":
		return &Jump{t.at, t.text == "break"}
	case "macro":
		target := p.targetName()
		return &Set{t.at, target, p.macro(t, target.Name, p.params())}
	case "call":
		return p.callTag(t)
	case "filter":
		captured := &Captured{Pos: t.at}
		filtered := p.filters(p.filter(captured))
		captured.Body = p.enclosed(t, "endfilter")
		return &Emit{t.at, filtered}
	case "with":
		return p.withTag(t)
	case "autoescape":
		return &Autoescape{t.at, p.expression(), p.enclosed(t, "endautoescape")}
	case "block":
		return p.blockTag(t)
	case "extends":
		return &Extends{t.at, p.expression()}
	case "include":
		return p.includeTag(t)
	case "import":
		return p.importTag(t)
	case "from":
		return p.fromTag(t)
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		target := p.target(false)
		return &Set{t.at, target, &Apply{Pos: t.at, X: &Captured{t.at, p.enclosed(t, "endload")}, Name: t.text, LoadsData: true}}
	}
	return nil
}

func (p *parser) printTag() []Stmt {
	var prints []Stmt
	for p.token.kind != tagEnd {
		if len(prints) > 0 {
			p.expect(",")
		}
		x := p.expression()
		prints = append(prints, &Print{x.At(), x})
	}
	return prints
}

func (p *parser) ifTag(t token) Stmt {
	node := &If{Pos: t.at}
	end := "elif"
	for end == "elif" {
		branch := Branch{Test: p.tuple(p.or)}
		branch.Body, end = p.body(t, "elif", "else", "endif")
		node.Branches = append(node.Branches, branch)
	}
	if end == "else" {
		node.Else, _ = p.body(t, "endif")
	}
	return node
}

func (p *parser) forTag(t token) Stmt {
	start := len(p.special)
	node := &For{Pos: t.at, Target: p.target(false)}
	p.expect("in")
	node.Iter = p.tuple(p.or)
	if p.skip("if") {
		node.Filter = &LoopFilter{Target: copyTarget(node.Target), Test: p.expression()}
	}
	node.Recursive = p.skip("recursive")
	mark := len(p.special)
	var end string
	node.Body.Stmts, end = p.body(t, "else", "endfor")
	if node.Loop = p.implicit(mark, "loop"); node.Recursive {
		node.Loop = &Name{Pos: t.at, Name: "loop"}
	}
	if end == "else" {
		node.Else = p.enclosed(t, "endfor")
	}
	for _, n := range p.special[start:] {
		if n.Name == "loop" && p.assigned[n] {
			fail(n.Pos, "can't assign to the special variable 'loop' in a for loop")
		}
	}
	return node
}

func copyTarget(target Expr) Expr {
	switch target := target.(type) {
	case *Name:
		return new(*target)
	case *Tuple:
		made := &Tuple{Pos: target.Pos}
		for _, item := range target.Items {
			made.Items = append(made.Items, copyTarget(item))
		}
		return made
	}
	fail(target.At(), "can't assign to this: expected a name")
	return nil
}

func (p *parser) setTag(t token) Stmt {
	target := p.target(true)
	if p.skip("=") {
		return &Set{t.at, target, p.tuple(p.expression)}
	}
	if p.token.kind != tagEnd && !p.token.is("|", ":") {
		p.unexpected("'='")
	}
	captured := &Captured{Pos: t.at}
	filtered := p.filters(captured)
	captured.Body = p.enclosed(t, "endset")
	return &Set{t.at, target, filtered}
}

func (p *parser) withTag(t token) Stmt {
	node := &With{Pos: t.at}
	for p.token.kind != tagEnd {
		if len(node.Targets) > 0 {
			p.expect(",")
		}
		node.Targets = append(node.Targets, p.target(false))
		p.expect("=")
		node.Values = append(node.Values, p.expression())
	}
	node.Body = p.enclosed(t, "endwith")
	return node
}

func (p *parser) params() []Param {
	var params []Param
	seen := map[string]bool{}
	p.expect("(")
	for !p.skip(")") {
		if len(params) > 0 {
			p.expect(",")
		}
		param := Param{Name: p.targetName()}
		if p.skip("=") {
			param.Default = p.expression()
		} else if len(params) > 0 && params[len(params)-1].Default != nil {
			fail(param.Name.Pos, "non-default argument follows default argument")
		}
		if seen[param.Name.Name] {
			fail(param.Name.Pos, "duplicate argument '%s'", param.Name.Name)
		}
		seen[param.Name.Name] = true
		params = append(params, param)
	}
	return params
}

func (p *parser) macro(t token, macroName string, params []Param) *Macro {
	mark := len(p.special)
	node := &Macro{Pos: t.at, Name: macroName, Params: params, Body: p.enclosed(t, "end"+t.text)}
	special := func(word string) *Name {
		if slices.ContainsFunc(params, func(param Param) bool { return param.Name.Name == word }) {
			return nil
		}
		return p.implicit(mark, word)
	}
	node.Caller, node.Varargs, node.Kwargs = special("caller"), special("varargs"), special("kwargs")
	return node
}

func (p *parser) callTag(t token) Stmt {
	var params []Param
	if p.token.is("(") {
		params = p.params()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(t.at, "expected a call")
	}
	call.Args.Named = append(call.Args.Named, NamedArg{"caller", p.macro(t, "", params)})
	return &Emit{t.at, call}
}

func (p *parser) blockTag(t token) Stmt {
	node := &Block{Pos: t.at, Name: p.expectKind(name).text, Scoped: p.skip("scoped"), Required: p.skip("required")}
	if p.token.is("-") {
		fail(p.token.at, "a block's name may not contain hyphens: use an underscore")
	}
	if p.blocks[node.Name] {
		fail(t.at, "block '%s' defined twice", node.Name)
	}
	p.blocks[node.Name] = true
	p.file.Blocks = append(p.file.Blocks, node)

	// A block sees nothing around it, except that a scoped one sees the loop.
	mark := len(p.special)
	node.Body = p.enclosed(t, "endblock")
	if p.special = p.special[:mark]; node.Scoped {
		p.special = append(p.special, &Name{Pos: t.at, Name: "loop"})
	}
	p.skip(node.Name)
	if node.Required && slices.ContainsFunc(node.Body.Stmts, isContent) {
		fail(t.at, "a required block can only contain comments or white space")
	}
	return node
}

func isContent(stmt Stmt) bool {
	t, ok := stmt.(*Text)
	return !ok || strings.TrimFunc(t.Text, isSpace) != ""
}

// context reads `with context` or `without context`, if it is there.
func (p *parser) context(with *bool) bool {
	if !p.token.is("with", "without") || !p.peek().is("context") {
		return false
	}
	*with = p.advance().text == "with"
	p.advance()
	return true
}

func (p *parser) includeTag(t token) Stmt {
	node := &Include{Pos: t.at, Template: p.expression(), WithContext: true}
	if node.IgnoreMissing = p.skip("ignore"); node.IgnoreMissing {
		p.expect("missing")
	}
	p.context(&node.WithContext)
	return node
}

func (p *parser) importTag(t token) *Import {
	node := &Import{Pos: t.at, Template: p.expression()}
	p.expect("as")
	node.Target = p.targetName()
	p.context(&node.WithContext)
	return node
}

// importDataTag reads Salt's import_yaml and its like: an import whose text goes through load_yaml.
func (p *parser) importDataTag(t token) []Stmt {
	node := p.importTag(t)
	load := &Apply{Pos: t.at, X: new(*node.Target), Name: "load" + strings.TrimPrefix(t.text, "import"), LoadsData: true}
	return []Stmt{node, &Set{t.at, new(*node.Target), load}}
}

func (p *parser) fromTag(t token) Stmt {
	node := &Import{Pos: t.at, Template: p.expression()}
	p.expect("import")
	for !p.context(&node.WithContext) {
		target := p.targetName()
		imported := ImportedName{target.Name, target}
		if strings.HasPrefix(target.Name, "_") {
			fail(target.Pos, "names starting with an underline can not be imported")
		}
		if p.skip("as") {
			imported.Target = p.targetName()
		}
		node.Names = append(node.Names, imported)
		if p.context(&node.WithContext) || !p.skip(",") {
			break
		}
	}
	return node
}
