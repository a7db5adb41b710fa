package jinja

import (
	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/jinja/syntax"
	"github.com/brine-cm/brine/internal/value"
)

// A blockOwner is one template's version of a block.
type blockOwner struct {
	template *Template
	block    *syntax.Block
}

func (r *run) addBlocks(template *Template) {
	for _, block := range template.file.Blocks {
		if r.blocks == nil {
			r.blocks = map[string][]blockOwner{}
		}
		r.blocks[block.Name] = append(r.blocks[block.Name], blockOwner{template, block})
	}
}

func (t *Thread) execExtends(s *syntax.Extends) {
	r := t.frame.run
	if r.parent != nil {
		py.Raise("extended multiple times")
	}
	r.parent, r.extendsAt = t.mustFind(s.Template).Template, s.Pos
	r.addBlocks(r.parent)
}

func (t *Thread) execBlock(s *syntax.Block) {
	r := t.frame.run
	if t.frame.isTopLevel() && t.frame.muted() {
		return
	}
	if s.Required && len(r.blocks[s.Name]) == 1 {
		py.Raise("required block '%s' not found", s.Name)
	}
	if s.Scoped {
		r = &run{layer: *t.context(), blocks: r.blocks}
	}
	blockRef{r, s.Name, 0}.print(t)
}

// A blockRef is a block as a value. Its depth counts the templates that replace this version.
type blockRef struct {
	run   *run
	name  string
	depth int
}

func (blockRef) Type() string { return "BlockReference" }

func (b blockRef) Attr(name string) (value.Value, bool) {
	if name == "name" {
		return value.String(b.name), true
	}
	b.depth++
	return b, name == "super" && b.depth < len(b.run.blocks[b.name])
}

func (b blockRef) print(t *Thread) {
	owner := b.run.blocks[b.name][b.depth]
	super, ok := b.Attr("super")
	if !ok {
		super = t.py.Missing("there is no parent block called '" + b.name + "'")
	}
	body := &owner.block.Body
	f := &frame{scope: &body.Scope, template: owner.template, run: b.run, super: super}
	t.descend("in a block used at", func() { t.execIn(f, body.Stmts, nil) })
}

func (b blockRef) invoke(t *Thread, args value.Args) value.Value {
	py.Bind(b.name, args, nil)
	return t.capture(func() { b.print(t) })
}

// self is the variable whose attributes are the blocks.
type self struct{ run *run }

func (self) Type() string { return "TemplateReference" }

func (s self) Attr(name string) (value.Value, bool) {
	return blockRef{s.run, name, 0}, len(s.run.blocks[name]) > 0
}
