package compile

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// A file is one rendered SLS, checked and taken apart.
type file struct {
	src      render.Source
	doc      *render.Document // nil for data that has no source
	errors   *Errors
	warnings Errors

	includes        []top.Ref
	blocks, extends []*block
	exclude         *value.List
	exclusions      []Exclusion
}

// keyAt returns where a key of m was written, or else fallback.
func (f *file) keyAt(m *value.Map, key string, fallback diag.Position) diag.Position {
	if f.doc != nil {
		if at := f.doc.KeyAt(m, key); at.Line > 0 {
			return at
		}
	}
	return fallback
}

func (f *file) itemAt(l *value.List, i int, fallback diag.Position) diag.Position {
	if f.doc != nil {
		if at := f.doc.ItemAt(l, i); at.Line > 0 {
			return at
		}
	}
	return fallback
}

func (f *file) parse(data value.Value) {
	start := diag.Position{File: f.src.Path}
	ids, ok := data.(*value.Map)
	if !ok && value.Truthy(data) {
		start.Line = 1
		f.errors.addf(start, "SLS %s does not render to a dictionary, but to a %s", f.src.SLS, value.TypeOf(data))
	}
	for key, body := range ids.All() {
		id := value.Str(key)
		at := f.keyAt(ids, id, start)
		_, isText := key.(value.String)
		_, isMap := body.(*value.Map)
		switch {
		case !isText:
			f.errors.addf(at, "ID '%s' in SLS '%s' is not formed as a string, but is a %s; put it in quotes", id, f.src.SLS, value.TypeOf(key))
		case id == "include":
			f.parseIncludes(body, at)
		case id == "extend":
			f.parseExtends(body, at)
		case id == "__extend__":
			items, _ := value.Items(body)
			for _, item := range items {
				f.parseExtends(item, at)
			}
		case id == "exclude" || id == "__exclude__":
			f.parseExclude(body, at)
		case isPrivate(id) && !isMap:
		default:
			f.blocks = append(f.blocks, f.parseBlock(id, body, at, false))
		}
	}
}

func (f *file) parseIncludes(body value.Value, at diag.Position) {
	list, ok := body.(*value.List)
	if !ok {
		f.errors.addf(at, "Include Declaration in SLS %s is not formed as a list", f.src.SLS)
		return
	}
	for i, item := range list.Items {
		ref := top.Ref{SaltEnv: f.src.SaltEnv, At: f.itemAt(list, i, at)}
		if m, ok := item.(*value.Map); ok && m.Len() == 1 {
			ref.SaltEnv = value.Str(m.Keys()[0])
			item = m.Get(ref.SaltEnv)
		}
		name, ok := item.(value.String)
		if !ok {
			f.errors.addf(ref.At, "an include must be 'NAME' or 'ENVIRONMENT: NAME', but this is a %s", value.TypeOf(item))
			continue
		}
		var err error
		if ref.SLS, err = top.Absolute(string(name), f.src); err != nil {
			f.errors.addf(ref.At, "%w", err)
			continue
		}
		f.includes = append(f.includes, ref)
	}
}

func (f *file) parseExtends(body value.Value, at diag.Position) {
	ids, ok := body.(*value.Map)
	if !ok {
		f.errors.addf(at, "Extension value in SLS '%s' is not a dictionary", f.src.SLS)
	}
	for id, body := range ids.Fields() {
		f.extends = append(f.extends, f.parseBlock(id, body, f.keyAt(ids, id, at), true))
	}
}

func (f *file) parseExclude(body value.Value, at diag.Position) {
	exclusions, err := ParseExclusions(body)
	if err != nil {
		f.errors.addf(at, "%w", err)
	}
	f.exclude, _ = body.(*value.List)
	f.exclusions = append(f.exclusions, exclusions...)
}

// parseBlock also builds the block's high data, with its keys in Salt's order.
func (f *file) parseBlock(id string, body value.Value, at diag.Position, extending bool) *block {
	b := &block{id: id, sls: f.src.SLS, saltenv: f.src.SaltEnv, path: f.src.Path, at: at, body: value.MapWithRoom(3)}
	b.body.Ordered = true
	modules, ok := body.(*value.Map)
	if short, _ := body.(value.String); strings.Contains(string(short), ".") {
		modules = value.MapOf(string(short), value.ListOf())
		b.stamp()
	} else if !ok {
		f.errors.addf(at, "ID %s in SLS %s is not a dictionary", id, f.src.SLS)
	}
	b.sls, b.saltenv = cmp.Or(modules.Text("__sls__"), b.sls), cmp.Or(modules.Text("__env__"), b.saltenv)
	for _, dotted := range []bool{false, true} {
		if dotted && extending {
			b.stamp()
		}
		for key, items := range modules.Fields() {
			switch {
			case strings.Contains(key, ".") != dotted:
			case strings.HasPrefix(key, "_") || isPrivate(id) && !dotted:
				b.body.Set(key, items)
			default:
				f.parseDeclaration(b, key, items, f.keyAt(modules, key, at), extending)
			}
		}
	}
	b.stamp()
	return b
}

func (b *block) stamp() {
	if b.sls != "" {
		b.body.Set("__sls__", value.String(b.sls))
		b.body.Set("__env__", value.String(b.saltenv))
	}
}

func (f *file) parseDeclaration(b *block, key string, body value.Value, at diag.Position, extending bool) {
	list, ok := body.(*value.List)
	module, function, dotted := strings.Cut(key, ".")
	switch {
	case body == nil:
		f.errors.addf(at, "'%s' in state '%s' has a trailing colon but no arguments; remove the colon, or write '%[1]s: []'", key, b.id)
		return
	case !ok:
		f.errors.addf(at, "State '%s' in SLS '%s' is not formed as a list; start each argument of '%s' with '- '", b.id, b.sls, key)
		return
	case b.declaration(module) != nil:
		f.errors.addf(at, "ID '%s' in SLS '%s' contains multiple state declarations of the same type, '%s'; give each its own ID", b.id, b.sls, module)
		return
	}
	// Both have room for the function and the automatic order.
	d := &declaration{module: module, at: at, args: make([]argument, 0, len(list.Items)+1)}
	items := append(make([]value.Value, 0, len(list.Items)+2), list.Items...)
	if dotted {
		items = append(items, value.String(function))
	}
	var functions []string
	for i, item := range items {
		if name, ok := item.(value.String); ok {
			functions = append(functions, string(name))
		} else if m, ok := item.(*value.Map); ok {
			d.args = f.parseArguments(d.args, m, f.itemAt(list, i, at))
		}
	}
	switch {
	case len(functions) > 1:
		f.errors.addf(at, "Too many functions declared in state '%s' in SLS '%s': %s; an argument is written '- name: value', with a space after the colon",
			b.id, b.sls, strings.Join(functions, ", "))
	case len(functions) == 1:
		d.function = functions[0]
	case module == "require" || module == "watch": // Salt lets these two pass
		f.warnings.addf(at, "this %s has no effect; write it as '- %[1]s:' among the arguments of '%s'", module, b.id)
	case !extending:
		f.errors.addf(at, "No function declared in state '%s' of ID '%s' in SLS '%s'", module, b.id, b.sls)
	}
	b.declarations = append(b.declarations, d)
	b.body.Set(module, value.ListOf(items...))
}

func (f *file) parseArguments(args []argument, m *value.Map, at diag.Position) []argument {
	for name, v := range m.Fields() {
		arg := argument{name, v, f.keyAt(m, name, at)}
		if err := arg.verify(); err != nil {
			f.errors.addf(arg.at, "%w", err)
		} else {
			args = append(args, arg)
		}
	}
	return args
}
