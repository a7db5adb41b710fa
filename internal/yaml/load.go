// Package yaml reads and writes YAML as Salt does: YAML 1.1, except that a
// leading zero does not make a number octal, dates stay text, and a duplicate
// key is an error. Loading builds only plain data.
package yaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// The limits on one document.
const (
	// MaxSize is the longest text, in bytes.
	MaxSize = 32 << 20
	// MaxDepth is the deepest nesting of lists and mappings, with aliases followed.
	MaxDepth = 500
	// MaxAliased is the most values that aliases may repeat, in all.
	MaxAliased = 5_000_000
	// MaxAliasedText is the most bytes of text that aliases may repeat, in all.
	MaxAliasedText = 256 << 20
)

// Document is loaded data that remembers where each part was written.
type Document struct {
	Value value.Value
	keys  map[keyOf]int
	items map[*value.List][]int
}

type keyOf struct {
	m   *value.Map
	key string
}

// KeyLine returns the line of a key of m, or 0 if m is not from this document.
// A key that is not a string is named by its text, as in Map.Fields.
func (d *Document) KeyLine(m *value.Map, key string) int {
	if d == nil {
		return 0
	}
	return d.keys[keyOf{m, key}]
}

// ItemLine returns the line of item i of l, or 0 if l is not from this document.
func (d *Document) ItemLine(l *value.List, i int) int {
	if d == nil || i < 0 || i >= len(d.items[l]) {
		return 0
	}
	return d.items[l][i]
}

// Load returns the data in text, or None if there is none. Its mappings are
// plain dicts. An error is a *diag.Error that lacks only the file's name.
func Load(text string) (value.Value, error) {
	return (&builder{text: text}).load()
}

// LoadDocument is Load for a state or pillar file: it keeps each key's and
// item's line, and its mappings are Ordered, as those of Salt's renderer are.
func LoadDocument(text string) (*Document, error) {
	doc := &Document{keys: map[keyOf]int{}, items: map[*value.List][]int{}}
	var err error
	if doc.Value, err = (&builder{text: text, doc: doc}).load(); err != nil {
		return nil, err
	}
	return doc, nil
}

func (b *builder) load() (value.Value, error) {
	b.text = strings.TrimPrefix(b.text, "\ufeff")
	root, err := parse(b.text)
	if root == nil {
		return nil, err
	}
	return b.build(root)
}

var errTooDeep = fmt.Errorf("the YAML is nested more than %d levels deep", MaxDepth)

// parse returns the root node of the only document in text, or nil if there is none.
func parse(text string) (*goyaml.Node, error) {
	if len(text) > MaxSize {
		return nil, diag.Errorf(diag.Position{}, "the YAML is longer than %d MiB", MaxSize>>20)
	}
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *loaderlimits.DepthContext) error {
		if depth > MaxDepth {
			return errTooDeep
		}
		return nil
	}))
	loader, err := goyaml.NewLoader(strings.NewReader(text), goyaml.WithPlugin(limits))
	if err != nil {
		return nil, err
	}
	var first, second goyaml.Node
	if err := loader.Load(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, syntaxError(text, err)
	}
	if err := loader.Load(&second); err == nil {
		return nil, errorAt(text, second.Line, second.Column, errors.New("a second YAML document starts here, but only one is allowed"))
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(text, err)
	}
	if first.Kind == goyaml.DocumentNode {
		return first.Content[0], nil
	}
	return &first, nil
}
