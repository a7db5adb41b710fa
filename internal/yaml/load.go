// Package yaml reads and writes YAML as Salt does: YAML 1.1, except that a
// leading zero does not make a number octal, dates stay text, and a duplicate
// key is an error. Loading builds only plain data.
package yaml

import (
	"cmp"
	"slices"
	"strings"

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
	keys  map[keyOf]int // but not the text keys on their map's first line, which are most
	items map[*value.List][]int
}

type keyOf struct {
	m   *value.Map
	key string
}

// KeyLine returns the line of a key of m, or 0 if m was not loaded with its lines.
// A key that is not a string is named by its text, as in Map.Fields.
func (d *Document) KeyLine(m *value.Map, key string) int {
	if d == nil {
		return 0
	}
	line, noted := d.keys[keyOf{m, key}]
	if !noted && m.Has(key) {
		return int(m.Line)
	}
	return line
}

// ItemLine returns the line of item i of l, or 0 if l is not from this document.
func (d *Document) ItemLine(l *value.List, i int) int {
	if d == nil || i < 0 || i >= len(d.items[l]) {
		return 0
	}
	return d.items[l][i]
}

func (d *Document) noteKey(m *value.Map, key value.Value, line int) {
	if d == nil {
		return
	}
	m.Line = cmp.Or(m.Line, int32(line))
	if _, isText := key.(value.String); !isText || line != int(m.Line) {
		d.keys[keyOf{m, value.Str(key)}] = line
	}
}

func (d *Document) noteItems(l *value.List, lines []int) {
	if d != nil {
		d.items[l] = slices.Clone(lines)
	}
}

// Load returns the data in text, or None if there is none. Its mappings are
// plain dicts. An error is a *diag.Error that lacks only the file's name.
func Load(text string) (value.Value, error) { return load(text, nil) }

// LoadDocument is Load for a state or pillar file: it keeps each key's and
// item's line, and its mappings are Ordered, as those of Salt's renderer are.
func LoadDocument(text string) (*Document, error) {
	doc := newDocument()
	var err error
	if doc.Value, err = load(text, doc); err != nil {
		return nil, err
	}
	return doc, nil
}

func newDocument() *Document {
	return &Document{keys: map[keyOf]int{}, items: map[*value.List][]int{}}
}

func load(text string, doc *Document) (value.Value, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if v, ok := loadEveryday(text, doc); ok {
		return v, nil
	}
	return loadInFull(text, doc)
}

func loadInFull(text string, doc *Document) (value.Value, error) {
	root, parsed, err := parse(text)
	if root == nil {
		return nil, err
	}
	return (&builder{text: parsed, doc: doc}).build(root)
}
