package yaml

import (
	"errors"
	"fmt"
	"slices"

	goyaml "go.yaml.in/yaml/v4"

	"github.com/brine-cm/brine/internal/value"
)

// builder turns the parser's nodes into values.
type builder struct {
	text    string
	lines   [][]rune  // of text, split only when needed
	doc     *Document // nil unless lines are wanted
	anchors map[string]*anchored
	depth   int
	built   extent // of everything so far, with aliases expanded
	aliased extent // the part of it that aliases repeat
}

type extent struct{ values, bytes, depth int }

type anchored struct {
	line   int
	done   bool
	value  value.Value
	extent extent
}

func (b *builder) fail(n *goyaml.Node, cause error) error {
	return errorAt(b.text, n.Line, n.Column, cause)
}

func (b *builder) build(n *goyaml.Node) (value.Value, error) {
	switch {
	case n.Kind == goyaml.AliasNode:
		return b.alias(n)
	case n.Anchor != "":
		return b.anchor(n)
	}
	return b.content(n)
}

func (b *builder) anchor(n *goyaml.Node) (value.Value, error) {
	if first := b.anchors[n.Anchor]; first != nil {
		return nil, b.fail(n, related("duplicate anchor &"+n.Anchor, "first used at", first.line))
	}
	if b.anchors == nil {
		b.anchors = map[string]*anchored{}
	}
	a := &anchored{line: n.Line}
	b.anchors[n.Anchor] = a
	before := b.built
	b.built.depth = b.depth
	v, err := b.content(n)
	a.done, a.value = true, v
	a.extent = extent{b.built.values - before.values, b.built.bytes - before.bytes, b.built.depth - b.depth}
	b.built.depth = max(b.built.depth, before.depth)
	return v, err
}

// alias shares the anchor's value, but counts it in full: later steps walk it once for each use.
func (b *builder) alias(n *goyaml.Node) (value.Value, error) {
	a := b.anchors[n.Value]
	if a == nil || !a.done {
		return nil, b.fail(n, fmt.Errorf("the alias *%s is inside the value that it names", n.Value))
	}
	for _, total := range []*extent{&b.built, &b.aliased} {
		total.values += a.extent.values
		total.bytes += a.extent.bytes
	}
	b.built.depth = max(b.built.depth, b.depth+a.extent.depth)
	switch {
	case b.built.depth > MaxDepth:
		return nil, b.fail(n, tooDeep())
	case b.aliased.values > MaxAliased || b.aliased.bytes > MaxAliasedText:
		return nil, b.fail(n, fmt.Errorf("the aliases repeat more than %d values or %d MiB of text", MaxAliased, MaxAliasedText>>20))
	}
	return a.value, nil
}

func (b *builder) content(n *goyaml.Node) (value.Value, error) {
	b.built.values++
	if n.Kind == goyaml.ScalarNode {
		b.built.bytes += len(n.Value)
		if err := b.checkLookalikeKey(n); err != nil {
			return nil, err
		}
		v, err := scalar(n)
		if err != nil {
			return nil, b.fail(n, err)
		}
		return v, nil
	}
	b.depth++
	defer func() { b.depth-- }()
	if b.built.depth = max(b.built.depth, b.depth); b.depth > MaxDepth {
		return nil, b.fail(n, tooDeep())
	}
	if err := b.checkColons(n); err != nil {
		return nil, err
	}
	isList := n.Kind == goyaml.SequenceNode
	switch tag := n.Tag; {
	case isList && (tag == "!!seq" || tag == "!"):
		return b.list(n)
	case isList && (tag == "!!omap" || tag == "!!pairs"):
		return b.pairs(n)
	case !isList && (tag == "!!map" || tag == "!"):
		return b.mapping(n)
	case !isList && tag == tagSet:
		return b.set(n)
	}
	return nil, b.fail(n, fmt.Errorf("the tag %s is not supported on a list or mapping", n.Tag))
}

func (b *builder) list(n *goyaml.Node) (*value.List, error) {
	list, lines := &value.List{Items: make([]value.Value, len(n.Content))}, make([]int, len(n.Content))
	for i, item := range n.Content {
		var err error
		lines[i] = item.Line
		if list.Items[i], err = b.build(item); err != nil {
			return nil, err
		}
	}
	b.doc.noteItems(list, lines)
	return list, nil
}

func (b *builder) pairs(n *goyaml.Node) (*value.List, error) {
	list, err := b.list(n)
	if err != nil {
		return nil, err
	}
	for i, item := range list.Items {
		pair, _ := item.(*value.Map)
		if pair.Len() != 1 {
			return nil, b.fail(n.Content[i], fmt.Errorf("each item of %s must be a mapping with one key", n.Tag))
		}
		for key, v := range pair.All() {
			list.Items[i] = value.TupleOf(key, v)
		}
	}
	return list, nil
}

func (b *builder) set(n *goyaml.Node) (*value.Set, error) {
	m, err := b.mapping(n)
	if err != nil {
		return nil, err
	}
	set := &value.Set{}
	for key := range m.All() {
		set.Members.SetKey(key, nil)
	}
	return set, nil
}

func (b *builder) mapping(n *goyaml.Node) (*value.Map, error) {
	m := &value.Map{Ordered: b.doc != nil}
	var merged []*value.Map // weakest first
	for i := 0; i < len(n.Content); i += 2 {
		keyNode, valueNode := n.Content[i], n.Content[i+1]
		if keyNode.Tag == "!!merge" {
			sources, err := b.mergeSources(valueNode)
			if err != nil {
				return nil, err
			}
			merged = append(merged, sources...)
			continue
		}
		key, err := b.key(m, n, keyNode)
		if err != nil {
			return nil, err
		}
		v, err := b.build(valueNode)
		if err != nil {
			return nil, err
		}
		m.SetKey(key, v)
		b.doc.noteKey(m, key, keyNode.Line)
	}
	if merged != nil {
		b.merge(m, merged)
	}
	return m, nil
}

// key builds the next key of m, which is being made from the node parent.
func (b *builder) key(m *value.Map, parent, n *goyaml.Node) (value.Value, error) {
	key, err := b.build(n)
	if err != nil {
		return nil, err
	}
	if !value.Hashable(key) {
		return nil, b.fail(n, fmt.Errorf("a %s cannot be a key; quote text that starts with '{' or '['", key.Type()))
	}
	if _, duplicate := m.LookupKey(key); duplicate {
		return nil, b.fail(n, related("found conflicting ID "+value.Repr(key), "first used at", firstUse(parent, key)))
	}
	return key, nil
}

func firstUse(mapping *goyaml.Node, key value.Value) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		n := mapping.Content[i]
		line := n.Line
		if n.Alias != nil {
			n = n.Alias
		}
		if other, err := scalar(n); err == nil && value.Equal(key, other) {
			return line
		}
	}
	return mapping.Line
}

// mergeSources returns the mappings that a << key names, weakest first.
func (b *builder) mergeSources(n *goyaml.Node) ([]*value.Map, error) {
	v, err := b.build(n)
	if err != nil {
		return nil, err
	}
	items, isList := value.Items(v)
	if !isList {
		items = []value.Value{v}
	}
	var sources []*value.Map
	for _, item := range slices.Backward(items) {
		source, ok := item.(*value.Map)
		if !ok {
			return nil, b.fail(n, errors.New("the merge key << needs a mapping or a list of mappings"))
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// merge puts the sources' entries ahead of m's own, which win.
func (b *builder) merge(m *value.Map, sources []*value.Map) {
	own := m.Clone()
	m.Clear()
	for _, source := range sources {
		for key, v := range source.All() {
			if _, overridden := own.LookupKey(key); !overridden {
				m.SetKey(key, v)
				b.doc.noteKey(m, key, b.doc.KeyLine(source, value.Str(key)))
			}
		}
	}
	m.Update(own)
}
