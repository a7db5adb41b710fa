package py

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// The behaviours that a type from another package may have.
type (
	// HasAttrs answers v.name.
	HasAttrs interface {
		Attr(name string) (value.Value, bool)
	}
	// HasNames lists the attributes that a mistaken one may have meant.
	HasNames interface{ AttrNames() []string }
	// HasItems answers v[key].
	HasItems interface {
		Item(key value.Value) (value.Value, bool)
	}
	// Container answers `x in v`.
	Container interface{ Contains(x value.Value) bool }
	// Iterable can be looped over and measured.
	Iterable interface{ Elements() []value.Value }
)

// Markup is a string that needs no escaping in HTML.
type Markup string

func (Markup) Type() string         { return "Markup" }
func (m Markup) Str() string        { return string(m) }
func (m Markup) Repr() string       { return "Markup(" + value.Repr(m.Plain()) + ")" }
func (m Markup) Plain() value.Value { return value.String(m) }
func (m Markup) Truthy() bool       { return m != "" }

// IsMarkup reports whether v is Markup.
func IsMarkup(v value.Value) bool {
	_, is := v.(Markup)
	return is
}

// Escape returns v as Markup, escaping it unless it is Markup already.
func (t *Thread) Escape(v value.Value) Markup {
	if safe, ok := v.(interface{ Markup() Markup }); ok {
		return safe.Markup()
	}
	return Markup(t.EscapeText(t.Str(v)))
}

// Markup returns m. Other types that are safe in HTML have this method too.
func (m Markup) Markup() Markup { return m }

// EscapeText replaces the characters that HTML reserves.
func (t *Thread) EscapeText(text string) string {
	for _, pair := range [...][2]string{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {`"`, "&#34;"}} {
		text = t.Replace(text, pair[0], pair[1], -1)
	}
	return text
}

// Like returns text as the same kind of string as model: Markup, Bytes or String.
func Like(model value.Value, text string) value.Value {
	switch model.(type) {
	case Markup:
		return Markup(text)
	case value.Bytes:
		return value.Bytes(text)
	}
	return value.String(text)
}

// AsText returns the text of a String or Markup.
func AsText(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.String:
		return string(v), true
	case Markup:
		return string(v), true
	}
	return "", false
}

// rawText is AsText that also accepts Bytes.
func rawText(v value.Value) (string, bool) {
	if b, ok := v.(value.Bytes); ok {
		return string(b), true
	}
	return AsText(v)
}

// Range is Python's range. Its bounds are small enough never to overflow.
type Range struct{ Start, Stop, Step int }

func (Range) Type() string   { return "range" }
func (r Range) Truthy() bool { return r.Len() > 0 }

func (r Range) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// Len returns the number of items.
func (r Range) Len() int {
	switch {
	case r.Step > 0 && r.Start < r.Stop:
		return (r.Stop-r.Start-1)/r.Step + 1
	case r.Step < 0 && r.Start > r.Stop:
		return (r.Start-r.Stop-1)/-r.Step + 1
	}
	return 0
}

func (r Range) at(i int) int { return r.Start + i*r.Step }

func (r Range) Elements() []value.Value {
	items := make([]value.Value, r.Len())
	for i := range items {
		items[i] = value.Int(r.at(i))
	}
	return items
}

func (r Range) Attr(name string) (value.Value, bool) {
	n, ok := map[string]int{"start": r.Start, "stop": r.Stop, "step": r.Step}[name]
	return value.Int(n), ok
}

// View is the keys, values or items of a dict. It follows the dict's changes.
type View struct {
	of   *value.Map
	part string
}

// ItemsOf is dict.items().
func ItemsOf(m *value.Map) *View { return &View{m, "items"} }

func (v *View) Type() string { return "dict_" + v.part }
func (v *View) Truthy() bool { return v.of.Len() > 0 }

func (v *View) Wrapped() (string, value.Value, string) {
	return v.Type() + "(", value.ListOf(v.Elements()...), ")"
}

func (v *View) Elements() []value.Value {
	items := make([]value.Value, 0, v.of.Len())
	for key, content := range v.of.All() {
		items = append(items, v.element(key, content))
	}
	return items
}

func (v *View) element(key, content value.Value) value.Value {
	switch v.part {
	case "keys":
		return key
	case "values":
		return content
	}
	return value.TupleOf(key, content)
}

// Generator is a lazy sequence, which can be read once.
type Generator struct{ next Iterator }

// Lazy returns a generator. It calls start when its first item is wanted.
func (t *Thread) Lazy(start func() Iterator) *Generator {
	var next Iterator
	return &Generator{func() (value.Value, bool) {
		t.Enter()
		t.Spend(2)
		if next == nil {
			next = start()
		}
		item, ok := next()
		t.Leave()
		return item, ok
	}}
}

func (*Generator) Type() string { return "generator" }
func (*Generator) Repr() string { return "<generator object>" }

// Text builds a string, and raises when that passes the limit.
type Text struct{ b strings.Builder }

// Add appends text.
func (t *Text) Add(text string) {
	CheckText(t.b.Len() + len(text))
	t.b.Grow(len(text)) // doubles, which leaves less garbage than append
	t.b.WriteString(text)
}

// Len returns the number of bytes so far.
func (t *Text) Len() int { return t.b.Len() }

func (t *Text) String() string { return t.b.String() }
