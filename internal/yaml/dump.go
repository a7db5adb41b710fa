package yaml

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// Flow says which lists and mappings are written in brackets. It is PyYAML's default_flow_style.
type Flow int

const (
	FlowNever  Flow = iota // False
	FlowAlways             // True
	FlowLeaves             // None: those that hold only scalars
)

// FlowOf reads a user's default_flow_style.
func FlowOf(v value.Value) Flow {
	switch {
	case v == nil:
		return FlowLeaves
	case value.Truthy(v):
		return FlowAlways
	}
	return FlowNever
}

// Style is how a scalar is written. It is PyYAML's default_style.
type Style string

const (
	Plain        Style = ""
	SingleQuoted Style = "'"
	DoubleQuoted Style = `"`
	Literal      Style = "|"
	Folded       Style = ">"
)

// DumpOptions are the arguments of PyYAML's dump. The zero options give block
// style, keys in their own order, and ASCII.
type DumpOptions struct {
	Flow          Flow
	Style         Style
	Indent        int  // from 2 to 9; anything else is 2
	Width         int  // where lines are folded; 0 is 80, and a negative width is none
	SortKeys      bool // as in Salt, an Ordered map keeps its order all the same
	AllowUnicode  bool
	ExplicitStart bool // begin with ---
	ExplicitEnd   bool // end with ...
	Canonical     bool
	NoAliases     bool   // repeat a shared list or mapping instead of naming it with an anchor
	LineBreak     string // "\r\n" or "\r"; anything else is "\n"
	// Fallback replaces a value of a type that YAML lacks. Without it that is an error.
	Fallback func(value.Value) (value.Value, error)
}

// Unknown is written as NULL, which is how Salt writes a value that it has no form for.
type Unknown struct{}

func (Unknown) Type() string { return "unknown" }

// Set applies one of the keyword arguments that users give to Salt's YAML serializer.
func (o *DumpOptions) Set(name string, v value.Value) error {
	switches := map[string]*bool{
		"sort_keys": &o.SortKeys, "allow_unicode": &o.AllowUnicode, "canonical": &o.Canonical,
		"explicit_start": &o.ExplicitStart, "explicit_end": &o.ExplicitEnd,
	}
	number, isNumber := v.(value.Int)
	text, isText := v.(value.String)
	switch {
	case switches[name] != nil:
		*switches[name] = value.Truthy(v)
	case name == "default_flow_style":
		o.Flow = FlowOf(v)
	case name == "indent" && (isNumber || v == nil):
		o.Indent = int(number)
	case name == "width" && (isNumber || v == nil):
		o.Width = int(number)
	case name == "default_style" && (v == nil || isText && len(text) <= 1 && strings.Contains(`'"|>`, string(text))):
		o.Style = Style(text)
	case name == "line_break" && (isText || v == nil):
		o.LineBreak = string(text)
	default:
		return fmt.Errorf("the YAML option %s=%s is not supported", name, value.Repr(v))
	}
	return nil
}

// Dump writes v byte for byte as Salt does, which is PyYAML's safe dumper on libyaml.
func Dump(v value.Value, o DumpOptions) (string, error) {
	r := representer{options: o, seen: map[value.Value]*node{}}
	root, err := r.represent(v, 0)
	if err != nil {
		return "", err
	}
	return emit(root, o)
}

type kind int

const (
	scalarKind kind = iota
	listKind
	mappingKind
)

// node is a value on its way to text. A value that is reached twice has one node.
type node struct {
	kind     kind
	tag      string
	text     string
	style    Style
	children []*node // a mapping's keys and values alternate
	flow     bool
	anchor   string
	written  bool
}

type representer struct {
	options DumpOptions
	seen    map[value.Value]*node
	anchors int
}

func (r *representer) represent(v value.Value, depth int) (*node, error) {
	switch v := v.(type) {
	case *value.Tuple:
		if len(v.Items) == 0 { // Python has one empty tuple, and never names it
			return r.collection(&value.List{}, depth)
		}
		return r.collection(v, depth)
	case *value.List, *value.Set, *value.Map:
		return r.collection(v, depth)
	}
	if n := r.scalar(v); n != nil {
		return n, nil
	}
	if r.options.Fallback == nil || depth > value.MaxDepth {
		return nil, fmt.Errorf("a value of type %s cannot be written as YAML", v.Type())
	}
	replacement, err := r.options.Fallback(v)
	if err != nil {
		return nil, err
	}
	return r.represent(replacement, depth+1)
}

// scalar returns nil if v is not one.
func (r *representer) scalar(v value.Value) *node {
	n := &node{style: r.options.Style}
	switch v := v.(type) {
	case Unknown:
		n.tag, n.text = tagNull, "NULL"
	case nil:
		n.tag, n.text = tagNull, "null"
	case value.Bool:
		n.tag, n.text = tagBool, strings.ToLower(value.Str(v))
	case value.Int, value.BigInt:
		n.tag, n.text = tagInt, value.Str(v)
	case value.Float:
		n.tag, n.text = tagFloat, floatText(value.Str(v))
	case value.Time:
		n.tag, n.text = tagTimestamp, value.Str(v)
	case value.Bytes:
		n.tag, n.text, n.style = tagBinary, base64Lines(string(v)), Literal
	case value.String:
		if !utf8.ValidString(string(v)) {
			return r.scalar(value.Bytes(v))
		}
		n.tag, n.text = tagStr, string(v)
	default:
		return nil
	}
	return n
}

// floatText turns Python's spelling of a float into one that YAML 1.1 reads as a float.
func floatText(text string) string {
	switch {
	case text == "inf", text == "nan":
		return "." + text
	case text == "-inf":
		return "-.inf"
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

func base64Lines(data string) string {
	const bytesPerLine = 57
	var b strings.Builder
	for chunk := range slices.Chunk([]byte(data), bytesPerLine) {
		b.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
	}
	return b.String()
}

func (r *representer) collection(v value.Value, depth int) (*node, error) {
	if n := r.seen[v]; n != nil {
		if n.anchor == "" && !r.options.NoAliases {
			r.anchors++
			n.anchor = fmt.Sprintf("id%03d", r.anchors)
		}
		return n, nil
	}
	if depth > value.MaxDepth {
		return nil, tooDeepToDump()
	}
	n := &node{flow: r.options.Flow != FlowNever}
	r.seen[v] = n
	var children []value.Value
	switch v := v.(type) {
	case *value.Map:
		n.kind, n.tag, children = mappingKind, "!!map", r.entries(v)
	case *value.Set:
		n.kind, n.tag, children = mappingKind, tagSet, r.entries(&v.Members)
	default:
		n.kind, n.tag = listKind, "!!seq"
		children, _ = value.Items(v)
	}
	n.children = make([]*node, len(children))
	for i, item := range children {
		child, err := r.represent(item, depth+1)
		if err != nil {
			return nil, err
		}
		if r.options.Flow == FlowLeaves && (child.kind != scalarKind || child.style != Plain) {
			n.flow = false
		}
		n.children[i] = child
	}
	return n, nil
}

func (r *representer) entries(m *value.Map) []value.Value {
	keys := m.Keys()
	if r.options.SortKeys && !m.Ordered {
		sortable := true
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			order, err := value.Compare(a, b)
			sortable = sortable && err == nil
			return order
		})
		if !sortable {
			keys = m.Keys()
		}
	}
	entries := make([]value.Value, 0, 2*len(keys))
	for _, key := range keys {
		v, _ := m.LookupKey(key)
		entries = append(entries, key, v)
	}
	return entries
}

var timestampForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
})

// readsBackBare reports whether any YAML 1.1 reader gives n its type without quotes or a tag.
func (n *node) readsBackBare() bool {
	switch {
	case n.tag != tagStr:
		return n.tag != tagBinary
	case n.text == "=", n.text == "<<", len(n.text) > 4 && n.text[4] == '-' && timestampForm().MatchString(n.text):
		return false
	}
	return plainTag(n.text) == tagStr
}
