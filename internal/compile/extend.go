package compile

import (
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// extended returns copies of the blocks, with every extend applied.
func (h *High) extended(faults *Errors) []*block {
	if len(h.extends) == 0 {
		return h.blocks
	}
	blocks, byID, byName := make([]*block, len(h.blocks)), map[string]*block{}, map[Reference][]*block{}
	for i, original := range h.blocks {
		b := original.clone()
		blocks[i], byID[b.id] = b, b
		for _, d := range b.declarations {
			for _, arg := range d.args {
				if name, ok := arg.value.(value.String); ok && arg.name == "name" {
					ref := Reference{d.module, string(name)}
					byName[ref] = append(byName[ref], b)
				}
			}
		}
	}
	for _, extension := range h.extends {
		for _, d := range extension.declarations {
			b := byID[extension.id]
			if named := byName[Reference{d.module, extension.id}]; len(named) == 1 && (b == nil || b.declaration(d.module) == nil) {
				b = named[0]
			}
			if b != nil {
				b.extend(d)
				continue
			}
			faults.addf(extension.at, "Cannot extend ID '%s' in '%s:%s'. It is not part of the high state, so an include may be missing%s",
				extension.id, extension.saltenv, extension.sls, hint(len(*faults), extension.id, func() []string { return slices.Sorted(maps.Keys(byID)) }))
		}
	}
	return blocks
}

// maxHints keeps a tree with thousands of faults from comparing every name with every other.
const maxHints = 20

func hint(given int, name string, candidates func() []string) string {
	if given >= maxHints {
		return ""
	}
	return diag.DidYouMean(name, candidates())
}

func (b *block) clone() *block {
	clone := *b
	clone.declarations = nil
	for _, d := range b.declarations {
		clone.declarations = append(clone.declarations, d.clone())
	}
	return &clone
}

func (d *declaration) clone() *declaration {
	return &declaration{d.module, d.function, d.at, slices.Clone(d.args)}
}

func (b *block) extend(extension *declaration) {
	d := b.declaration(extension.module)
	if d == nil {
		b.declarations = append(b.declarations, extension.clone())
		return
	}
	if extension.function != "" {
		d.function = extension.function
	}
	for _, arg := range extension.args {
		d.override(arg)
	}
}

// override replaces an argument, or adds to it if it is a requisite.
func (d *declaration) override(arg argument) {
	found := false
	for i, old := range d.args {
		switch {
		case old.name == arg.name && isForward(arg.name):
			d.args[i].value = value.ListOf(slices.Concat(value.Listed(old.value), value.Listed(arg.value))...)
		case old.name == arg.name || old.name == "names" && arg.name == "name":
			d.args[i] = arg
		default:
			continue
		}
		found = true
	}
	if !found {
		d.args = append(d.args, arg)
	}
}
