package value

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONOptions are the arguments of Python's json.dumps.
type JSONOptions struct {
	Indent        *int   // nil writes one line; 0 breaks lines without indenting
	ItemSeparator string // by default ", ", or "," with Indent
	KeySeparator  string // by default ": "
	SortKeys      bool
	EnsureASCII   bool
	// Fallback replaces a value or key that JSON lacks, such as a date. Without it that is an error.
	Fallback func(Value) (Value, error)
}

// StrFallback is a JSONOptions.Fallback that writes bytes as their text, a set
// as a list, and anything else as its Str.
func StrFallback(v Value) (Value, error) {
	if set, ok := v.(*Set); ok {
		return ListOf(set.Members.Keys()...), nil
	}
	return String(rawText(v)), nil
}

var (
	errTooDeep  = errors.New("the data contains itself or is nested too deeply")
	errTooLarge = errors.New("the data is too large")
)

// JSON is Python's json.dumps. A byte that is not UTF-8 is written as \udcXX,
// which ParseJSON reads back.
func JSON(v Value, o JSONOptions) (string, error) {
	var text strings.Builder
	if err := WriteJSON(&text, v, o); err != nil {
		return "", err
	}
	return text.String(), nil
}

// WriteJSON adds JSON to text. After an error a part of it may be there.
func WriteJSON(text *strings.Builder, v Value, o JSONOptions) error {
	if o.Indent != nil {
		o.ItemSeparator = cmp.Or(o.ItemSeparator, ",")
	}
	o.ItemSeparator, o.KeySeparator = cmp.Or(o.ItemSeparator, ", "), cmp.Or(o.KeySeparator, ": ")
	return (&jsonWriter{text, o}).value(v, 0)
}

type jsonWriter struct {
	*strings.Builder
	JSONOptions
}

func (w *jsonWriter) value(v Value, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	if w.Len() > MaxText {
		return errTooLarge
	}
	w.Grow(min(w.Len(), 1024)) // Grow doubles, and so leaves less garbage than appending does
	switch v := v.(type) {
	case String:
		w.quote(string(v))
		return nil
	case *List:
		return w.array(v.Items, depth)
	case *Tuple:
		return w.array(v.Items, depth)
	case *Map:
		return w.object(v.readAll(), depth)
	}
	if text, ok := jsonScalar(v); ok {
		w.WriteString(text)
		return nil
	}
	if w.Fallback == nil {
		return fmt.Errorf("Object of type %s is not JSON serializable", v.Type())
	}
	replacement, err := w.Fallback(v)
	if err != nil {
		return err
	}
	if TypeOf(replacement) == v.Type() {
		depth++ // ends a fallback that makes no progress
	}
	return w.value(replacement, depth)
}

func jsonScalar(v Value) (string, bool) {
	switch v := v.(type) {
	case nil:
		return "null", true
	case Bool:
		return strconv.FormatBool(bool(v)), true
	case Int, BigInt:
		return Str(v), true
	case Float:
		switch f := float64(v); {
		case math.IsNaN(f):
			return "NaN", true
		case math.IsInf(f, 1):
			return "Infinity", true
		case math.IsInf(f, -1):
			return "-Infinity", true
		}
		return formatFloat(float64(v)), true
	}
	return "", false
}

func (w *jsonWriter) array(items []Value, depth int) error {
	return w.container('[', ']', len(items), depth, func(i int) error { return w.value(items[i], depth+1) })
}

func (w *jsonWriter) object(entries []entry, depth int) (err error) {
	if w.SortKeys {
		entries = slices.Clone(entries)
		slices.SortStableFunc(entries, func(a, b entry) int {
			order, failure := Compare(a.key, b.key)
			err = cmp.Or(err, failure)
			return order
		})
		if err != nil {
			return err
		}
	}
	return w.container('{', '}', len(entries), depth, func(i int) error {
		if err := w.key(entries[i].key); err != nil {
			return err
		}
		w.WriteString(w.KeySeparator)
		return w.value(entries[i].value, depth+1)
	})
}

func (w *jsonWriter) key(key Value) error {
	if text, ok := key.(String); ok {
		w.quote(string(text))
	} else if text, ok := jsonScalar(key); ok {
		w.quote(text)
	} else if w.Fallback == nil {
		return fmt.Errorf("keys must be str, int, float, bool or None, not %s", key.Type())
	} else if replacement, err := w.Fallback(key); err != nil {
		return err
	} else {
		w.quote(Str(replacement))
	}
	return nil
}

func (w *jsonWriter) container(open, shut byte, size, depth int, item func(int) error) error {
	if w.Indent != nil && *w.Indent > MaxText/(depth+1) {
		return errTooLarge
	}
	w.WriteByte(open)
	for i := range size {
		if i > 0 {
			w.WriteString(w.ItemSeparator)
		}
		w.newline(depth + 1)
		if err := item(i); err != nil {
			return err
		}
	}
	if size > 0 {
		w.newline(depth)
	}
	return w.WriteByte(shut)
}

func (w *jsonWriter) newline(depth int) {
	if w.Indent != nil {
		w.WriteByte('\n')
		w.WriteString(strings.Repeat(" ", max(*w.Indent, 0)*depth))
	}
}

// The characters that JSON escapes with one letter, and those letters.
const (
	jsonEscaped = "\"\\\b\f\n\r\t"
	jsonLetters = `"\bfnrt`
)

// Python holds a byte that is not UTF-8 as this code point plus the byte.
const escapedByte = 0xdc00

func (w *jsonWriter) quote(text string) {
	w.WriteByte('"')
	written := 0
	for i := 0; i < len(text); {
		c := text[i]
		if ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			r = escapedByte + rune(c)
		} else if c > '~' && !w.EnsureASCII {
			i += size
			continue
		}
		w.WriteString(text[written:i])
		if at := strings.IndexByte(jsonEscaped, c); at >= 0 {
			w.WriteByte('\\')
			w.WriteByte(jsonLetters[at])
		} else if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			fmt.Fprintf(w, `\u%04x\u%04x`, high, low)
		} else {
			fmt.Fprintf(w, `\u%04x`, r)
		}
		i += size
		written = i
	}
	w.WriteString(text[written:])
	w.WriteByte('"')
}
