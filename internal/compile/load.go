package compile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

const (
	firstOrder = 10000
	// maxChain bounds the includes that an error lists.
	maxChain = 20
)

type loader struct {
	env    *decl.Env
	tree   *top.Tree
	high   *High
	seen   map[[2]string]bool
	order  int
	errors Errors
}

// An inclusion is one link of the chain of includes that led to a file.
type inclusion struct {
	at    diag.Position
	outer *inclusion
}

func newLoader(env *decl.Env, tree *top.Tree) *loader {
	high := &High{Data: &value.Map{Ordered: true}, byID: map[string]*block{}}
	return &loader{env: env, tree: tree, high: high, seen: map[[2]string]bool{}, order: firstOrder}
}

// Load renders SLS files and all that they include. The error is an Errors,
// and the High then holds what was sound.
func Load(ctx context.Context, env *decl.Env, refs []top.Ref) (*High, error) {
	l := newLoader(env, top.NewTree(env))
	for _, ref := range refs {
		l.include(ctx, ref, nil)
	}
	return l.high, l.errors.orNil()
}

// LoadSource is Load for a template that is not in the tree.
func LoadSource(ctx context.Context, env *decl.Env, src render.Source) (*High, error) {
	l := newLoader(env, top.NewTree(env))
	l.render(ctx, src, nil)
	return l.high, l.errors.orNil()
}

// LoadData is Load for high data that is given whole. As in Salt, its states get no automatic order.
func LoadData(env *decl.Env, data *value.Map) (*High, error) {
	l := newLoader(env, nil)
	f := file{src: render.Source{SaltEnv: env.SaltEnv}, errors: &l.errors}
	f.parse(data)
	if len(f.includes) > 0 {
		l.errors.addf(diag.Position{}, "high data cannot include SLS files")
	}
	l.add(&f)
	return l.high, l.errors.orNil()
}

func (l *loader) include(ctx context.Context, pattern top.Ref, chain *inclusion) {
	refs, err := l.tree.Expand(ctx, pattern)
	if err != nil {
		l.errors = append(l.errors, err)
	}
	for _, ref := range refs {
		key := [2]string{ref.SaltEnv, ref.SLS}
		if l.seen[key] {
			continue
		}
		l.seen[key] = true
		switch src, err := l.tree.Source(ctx, ref); {
		case errors.Is(err, fs.ErrNotExist):
			l.errors.addf(ref.At, "No matching sls found for '%s' in env '%s'%s", ref.SLS, ref.SaltEnv, l.tree.Hint(ctx, ref))
		case err != nil:
			l.errors.addf(ref.At, "cannot read the SLS '%s': %w", ref.SLS, err)
		default:
			l.render(ctx, src, chain)
		}
	}
}

func (l *loader) render(ctx context.Context, src render.Source, chain *inclusion) {
	f := file{src: src}
	var faults Errors
	if doc, err := render.Data(ctx, l.env.In(src.SaltEnv), src, nil); err != nil {
		faults = Errors{err}
	} else {
		f.doc, f.errors = doc, &faults
		f.parse(doc.Value)
	}
	for _, fault := range faults {
		l.errors = append(l.errors, explain(fault, src, chain))
	}
	for _, warning := range f.warnings {
		l.env.Log.Warn(warning.Error())
	}
	l.add(&f)
	for _, ref := range f.includes {
		l.include(ctx, ref, &inclusion{ref.At, chain})
	}
	if l.env.Config.StateAutoOrder {
		l.number(f.blocks)
	}
}

// explain adds the source line and the chain of includes to a fault.
func explain(err error, src render.Source, chain *inclusion) error {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok {
		fault = &diag.Error{At: diag.Position{File: src.Path}, Cause: err}
	}
	explained := *fault
	if fault.At.File == src.Path {
		explained.Excerpt = cmp.Or(fault.Excerpt, diag.SourceLine(src.Text, fault.At.Line))
	}
	explained.Chain = slices.Clone(fault.Chain)
	for ; chain != nil && len(explained.Chain) < maxChain; chain = chain.outer {
		explained.Chain = append(explained.Chain, diag.Frame{How: "included from", At: chain.at})
	}
	return &explained
}

func (l *loader) add(f *file) {
	h := l.high
	for _, b := range f.extends {
		h.Data.AppendTo("__extend__", value.MapOf(b.id, b.body))
	}
	if f.exclude != nil {
		h.Data.AppendTo("__exclude__", f.exclude.Items...)
	}
	h.extends, h.excludes = append(h.extends, f.extends...), append(h.excludes, f.exclusions...)
	for _, b := range f.blocks {
		other := h.byID[b.id]
		switch {
		case isPrivate(b.id):
			h.Data.Set(b.id, b.body)
		case other == nil:
			h.Data.Set(b.id, b.body)
			h.blocks, h.byID[b.id] = append(h.blocks, b), b
		case other.path != b.path || other.saltenv != b.saltenv: // one file may be reached as "a" and as "a.init"
			l.errors.addf(b.at, "Detected conflicting IDs, SLS IDs need to be globally unique. "+
				"The conflicting ID is '%s' and is found in SLS '%s:%s' (%s) and SLS '%s:%s'",
				b.id, other.saltenv, other.sls, other.at, b.saltenv, b.sls)
		}
	}
}

// number gives each declaration without an order the next automatic one.
func (l *loader) number(blocks []*block) {
	for _, b := range blocks {
		for _, d := range b.declarations {
			if !d.has("order") {
				d.args = append(d.args, argument{"order", value.Int(l.order), d.at})
				b.body.AppendTo(d.module, value.MapOf("order", l.order))
				l.order++
			}
		}
	}
}

// LoadState is Load for one state, given as a function such as "pkg.installed" and its arguments.
func LoadState(env *decl.Env, id, function string, args *value.Map) *High {
	d := &declaration{}
	d.module, d.function, _ = strings.Cut(function, ".")
	for name, v := range args.Fields() {
		d.args = append(d.args, argument{name: name, value: v})
	}
	return &High{blocks: []*block{{id: id, saltenv: env.SaltEnv, declarations: []*declaration{d}}}}
}
