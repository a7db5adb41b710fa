package top

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// A section is what a top file says about one environment.
type section struct {
	saltenv string
	rules   []rule
}

// A rule gives SLS files to the minions that match its target.
type rule struct {
	target  value.Value
	kind    target.Kind
	at      diag.Position
	order   int
	refs    []Ref
	nested  []rule // a subfilter
	written value.Value
}

// load returns the sections of an environment's top file, then those of the
// files that it includes. An environment without a top file has none.
func (t *Tree) load(ctx context.Context, saltenv, file string) ([]section, error) {
	first, err := t.read(ctx, saltenv, strings.TrimPrefix(file, "salt://"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var sections []section
	queue, seen := []render.Source{first}, map[string]bool{first.Path: true}
	for i := 0; i < len(queue); i++ {
		doc, err := render.Data(ctx, t.env.In(saltenv), queue[i], nil)
		if err != nil {
			return nil, err
		}
		p := parser{doc: doc, src: queue[i]}
		if err := p.file(); err != nil {
			return nil, err
		}
		sections = append(sections, p.sections...)
		included, err := t.sources(ctx, p.includes)
		if err != nil {
			return nil, err
		}
		for _, src := range included {
			if !seen[src.Path] {
				seen[src.Path] = true
				queue = append(queue, src)
			}
		}
	}
	return sections, nil
}

// sources reads the files that a top file includes. As in Salt, they may be missing.
func (t *Tree) sources(ctx context.Context, includes []Ref) (sources []render.Source, _ error) {
	for _, include := range includes {
		refs, err := t.Expand(ctx, include)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			switch src, err := t.Source(ctx, ref); {
			case errors.Is(err, fs.ErrNotExist):
				t.env.Log.Warn(diag.Errorf(ref.At, "the included top file '%s' does not exist", ref.SLS).Error())
			case err != nil:
				return nil, err
			default:
				sources = append(sources, src)
			}
		}
	}
	return sources, nil
}

type parser struct {
	doc      *render.Document
	src      render.Source
	sections []section
	includes []Ref
}

func (p *parser) file() error {
	top, ok := p.doc.Value.(*value.Map)
	if !ok && value.Truthy(p.doc.Value) {
		return diag.Errorf(diag.Position{File: p.src.Path, Line: 1}, "a top file must map environments to targets, but this is a %s", value.TypeOf(p.doc.Value))
	}
	for saltenv, body := range top.Fields() {
		at := p.doc.KeyAt(top, saltenv)
		if saltenv == "include" {
			names, ok := value.Items(body)
			if !ok && body != nil {
				return diag.Errorf(at, "include must be a list of SLS names")
			}
			for _, name := range names {
				p.includes = append(p.includes, Ref{SaltEnv: p.src.SaltEnv, SLS: value.Str(name), At: at})
			}
			continue
		}
		rules, err := p.rules(saltenv, body, at)
		if err != nil {
			return err
		}
		p.sections = append(p.sections, section{saltenv, rules})
	}
	return nil
}

func (p *parser) rules(saltenv string, body value.Value, at diag.Position) (rules []rule, _ error) {
	targets, ok := body.(*value.Map)
	if !ok && body != nil {
		return nil, diag.Errorf(at, "the environment '%s' must map targets to lists of SLS names, but it is a %s", saltenv, value.TypeOf(body))
	}
	for expression, entries := range targets.Fields() {
		r := rule{target: value.String(expression), kind: "compound", at: p.doc.KeyAt(targets, expression), written: entries}
		if err := p.entries(&r, saltenv, entries); err != nil {
			return nil, err
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (p *parser) entries(r *rule, saltenv string, entries value.Value) error {
	switch entries := entries.(type) {
	case nil:
		return nil
	case value.String:
		r.refs = []Ref{{SaltEnv: saltenv, SLS: string(entries), At: r.at}}
		return nil
	case *value.List:
		return p.list(r, saltenv, entries)
	}
	return diag.Errorf(r.at, "the target '%s' must hold a list of SLS names, but it holds a %s", value.Str(r.target), value.TypeOf(entries))
}

func (p *parser) list(r *rule, saltenv string, entries *value.List) (err error) {
	optional := false
	for i, entry := range entries.Items {
		at := p.doc.ItemAt(entries, i)
		options, isMap := entry.(*value.Map)
		if !value.Truthy(entry) {
			return diag.Errorf(at, "the target '%s' has an empty entry", value.Str(r.target))
		} else if !isMap {
			r.refs = append(r.refs, Ref{SaltEnv: saltenv, SLS: value.Str(entry), At: at})
		}
		for key, setting := range options.Fields() {
			switch key {
			case "match":
				r.kind = target.Kind(value.Str(setting))
			case "order":
				order, _ := setting.(value.Int)
				r.order = int(order)
			case "ignore_missing":
				optional = value.Truthy(setting)
			case "subfilter":
				if r.nested, err = p.rules(saltenv, setting, at); err != nil {
					return err
				}
			default:
				r.refs = append(r.refs, Ref{SaltEnv: key, SLS: value.Str(setting), At: at})
			}
		}
	}
	for i := range r.refs {
		r.refs[i].Optional = optional
	}
	return nil
}
