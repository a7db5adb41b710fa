package py

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

var methodsByType = sync.OnceValue(func() map[string]Table {
	text, ints, times := stringMethods(), intMethods(), timeMethods()
	return map[string]Table{
		"str": text, "Markup": markupMethods(text), "bytes": bytesMethods(text),
		"list": listMethods(), "tuple": sequenceMethods(), "range": sequenceMethods(),
		"dict": dictMethods(), "set": setMethods(),
		"int": ints, "bool": ints, "float": floatMethods(),
		"date": times, "datetime": times,
	}
})

// Attr is v.name: an attribute, or else an item, or else undefined.
func (t *Thread) Attr(v value.Value, name string) value.Value {
	if found, ok := t.OwnAttr(v, name); ok {
		return found
	}
	key := value.String(name)
	if found, ok := t.OwnItem(v, key); ok {
		return found
	}
	return t.missingMember(v, key)
}

// Item is v[key]: an item, or else an attribute, or else undefined.
func (t *Thread) Item(v, key value.Value) value.Value {
	if found, ok := t.OwnItem(v, key); ok {
		return found
	}
	if name, isText := AsText(key); isText {
		if found, ok := t.OwnAttr(v, name); ok {
			return found
		}
	}
	return t.missingMember(v, key)
}

// OwnAttr is Python's getattr. There are no private attributes to find.
func (t *Thread) OwnAttr(v value.Value, name string) (value.Value, bool) {
	switch owner := Defined(v).(type) {
	case HasAttrs:
		if found, ok := owner.Attr(name); ok {
			return found, true
		}
	case value.Time:
		if found, ok := timeField(owner, name); ok {
			return found, true
		}
	case value.Bool, value.Int, value.BigInt, value.Float:
		if found, ok := numberField(owner, name); ok {
			return found, true
		}
	}
	if method := t.methodsOf(v)[name]; method != nil {
		return &Function{name, v, method}, true
	}
	return nil, false
}

func (t *Thread) methodsOf(v value.Value) Table {
	switch value.Plain(v).(type) {
	case value.Bool, value.Int, value.BigInt, value.Float, value.String, value.Bytes, value.Time,
		*value.List, *value.Tuple, *value.Set, *value.Map, Range:
		return t.methods[v.Type()]
	}
	return nil // whatever another package's type calls itself
}

// Method calls a method that v is known to have.
func (t *Thread) Method(v value.Value, name string, args ...value.Value) value.Value {
	return t.methodsOf(v)[name].Invoke(t, name, v, value.Positional(args...))
}

func (t *Thread) memberNames(v value.Value) []string {
	names := slices.Sorted(maps.Keys(t.methodsOf(v)))
	switch v := v.(type) {
	case HasNames:
		names = append(v.AttrNames(), names...)
	case *value.Map:
		names = append(FieldNames(v), names...)
	}
	return names
}

// FieldNames returns a map's keys as text.
func FieldNames(m *value.Map) []string {
	var names []string
	for name := range m.Fields() {
		names = append(names, name)
	}
	return names
}

// OwnItem is Python's v[key], which reports false where Python raises.
func (t *Thread) OwnItem(v, key value.Value) (value.Value, bool) {
	switch v := Defined(v).(type) {
	case *value.Map:
		if !t.hashable(key) {
			return nil, false
		}
		return v.LookupKey(key)
	case HasItems:
		return v.Item(value.Plain(Usable(key)))
	}
	i, ok := asIndex(key)
	if !ok {
		return nil, false
	}
	size, at := t.indexed(v)
	if i < 0 {
		i += size
	}
	if i < 0 || i >= size {
		return nil, false
	}
	return at(i), true
}

// indexed returns the length of a sequence, and a way to read it. For anything else at is nil.
func (t *Thread) indexed(v value.Value) (size int, at func(int) value.Value) {
	switch plain := value.Plain(v).(type) {
	case *value.List:
		return len(plain.Items), func(i int) value.Value { return plain.Items[i] }
	case *value.Tuple:
		return len(plain.Items), func(i int) value.Value { return plain.Items[i] }
	case Range:
		return plain.Len(), func(i int) value.Value { return value.Int(plain.at(i)) }
	case value.Bytes:
		return len(plain), func(i int) value.Value { return value.Int(plain[i]) }
	case value.String:
		t.SpendOn(plain)
		chars := charsOf(string(plain))
		return chars.count, func(i int) value.Value { return Like(v, chars.slice(i, i+1)) }
	}
	return 0, nil
}

// chars indexes a string by character.
type chars struct {
	text  string
	count int
}

func charsOf(text string) chars { return chars{text, utf8.RuneCountInString(text)} }

func (c chars) slice(from, to int) string {
	if c.count == len(c.text) {
		return c.text[from:to]
	}
	rest := c.text[offset(c.text, from):]
	return rest[:offset(rest, to-from)]
}

// offset returns where character n of text starts, or the end.
func offset(text string, n int) int {
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

// Head returns the first n characters of text.
func Head(text string, n int) string { return text[:offset(text, n)] }

// Slice is v[start:stop:step], where None leaves a bound out.
func (t *Thread) Slice(v, start, stop, step value.Value) value.Value {
	size, at := t.indexed(Defined(v))
	if at == nil {
		Raise("'%s' object cannot be sliced", value.TypeOf(v))
	}
	picks := sliceRange(size, start, stop, step)
	switch plain := value.Plain(v).(type) {
	case Range:
		return Range{plain.at(picks.Start), plain.at(picks.Stop), boundedProduct(plain.Step, picks.Step)}
	case value.Bytes:
		return value.Bytes(pick([]byte(plain), picks))
	case value.String:
		if picks.Step == 1 {
			return Like(v, chars{string(plain), size}.slice(picks.Start, max(picks.Start, picks.Stop)))
		}
		t.Spend(size / 4)
		return Like(v, string(pick([]rune(plain), picks)))
	case *value.Tuple:
		return value.TupleOf(pick(plain.Items, picks)...)
	}
	return value.ListOf(pick(v.(*value.List).Items, picks)...)
}

func pick[T any](items []T, picks Range) []T {
	picked := make([]T, picks.Len())
	for i := range picked {
		picked[i] = items[picks.at(i)]
	}
	return picked
}

func sliceRange(size int, start, stop, step value.Value) Range {
	r, low, high := Range{0, size, 1}, 0, size
	if step != nil {
		r.Step = Index(step)
	}
	if r.Step == 0 {
		Raise("slice step cannot be zero")
	} else if r.Step < 0 {
		low, high = -1, size-1
		r.Start, r.Stop = high, low
	}
	bound := func(given value.Value, fallback int) int {
		if given == nil {
			return fallback
		}
		i := Index(given)
		if i < 0 {
			i += size
		}
		return min(max(i, low), high)
	}
	return Range{bound(start, r.Start), bound(stop, r.Stop), r.Step}
}

// Reverse returns text with its characters in the opposite order.
func Reverse(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for text != "" {
		_, size := utf8.DecodeLastRuneInString(text)
		b.WriteString(text[len(text)-size:])
		text = text[:len(text)-size]
	}
	return b.String()
}
