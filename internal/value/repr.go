package value

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxText bounds the text made from one value. Containers that share their
// items can describe far more text than memory holds.
const MaxText = 256 << 20

// Str is Python's str(v). A type from another package may have a Str method.
func Str(v Value) string {
	switch v := v.(type) {
	case String:
		return string(v)
	case Int:
		return strconv.FormatInt(int64(v), 10)
	case Time:
		return v.ISO(" ")
	case interface{ Str() string }:
		return v.Str()
	}
	return Repr(v)
}

// Repr is Python's repr(v). It stops once it has passed MaxText. A type from
// another package may have a Repr method.
func Repr(v Value) string {
	var p printer
	p.value(v)
	return p.String()
}

type printer struct {
	strings.Builder
	open []Value // the containers being printed
}

func (p *printer) value(v Value) {
	switch v := v.(type) {
	case nil:
		p.WriteString("None")
	case Bool:
		if v {
			p.WriteString("True")
		} else {
			p.WriteString("False")
		}
	case Int:
		p.WriteString(strconv.FormatInt(int64(v), 10))
	case BigInt:
		p.WriteString(v.String())
	case Float:
		p.WriteString(formatFloat(float64(v)))
	case String:
		p.quote(string(v), true)
	case Bytes:
		p.WriteByte('b')
		p.quote(string(v), false)
	case Time:
		p.time(v)
	case *List:
		p.sequence(v, "[", "]", v.Items)
	case *Tuple:
		if len(v.Items) == 1 {
			p.sequence(v, "(", ",)", v.Items)
		} else {
			p.sequence(v, "(", ")", v.Items)
		}
	case *Set:
		if v.Members.Len() == 0 {
			p.WriteString("set()")
		} else {
			p.sequence(v, "{", "}", v.Members.Keys())
		}
	case *Map:
		entries := v.readAll()
		p.container(v, "{", "}", len(entries), func(i int) {
			p.value(entries[i].key)
			p.WriteString(": ")
			p.value(entries[i].value)
		})
	case interface{ Repr() string }:
		p.WriteString(v.Repr())
	case Subtype:
		p.value(v.Plain())
	case Wrapper:
		open, inner, shut := v.Wrapped()
		p.container(v, open, shut, 1, func(int) { p.value(inner) })
	default:
		p.WriteString("<" + v.Type() + ">")
	}
}

func (p *printer) sequence(self Value, open, shut string, items []Value) {
	p.container(self, open, shut, len(items), func(i int) { p.value(items[i]) })
}

func (p *printer) container(self Value, open, shut string, size int, item func(int)) {
	p.WriteString(open)
	defer p.WriteString(shut)
	if len(p.open) >= MaxDepth || slices.Contains(p.open, self) {
		p.WriteString("...")
		return
	}
	p.open = append(p.open, self)
	for i := 0; i < size && p.Len() <= MaxText; i++ {
		if i > 0 {
			p.WriteString(", ")
		}
		item(i)
	}
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) quote(text string, unicodeText bool) {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	p.WriteRune(mark)
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if unicodeText {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		switch {
		case r == mark || r == '\\':
			p.WriteByte('\\')
			p.WriteRune(r)
		case r == '\n':
			p.WriteString(`\n`)
		case r == '\r':
			p.WriteString(`\r`)
		case r == '\t':
			p.WriteString(`\t`)
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(p, `\udc%02x`, text[i]) // how Python shows a byte that is not UTF-8
		case unicode.IsPrint(r) && (unicodeText || r < utf8.RuneSelf):
			p.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(p, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(p, `\u%04x`, r)
		default:
			fmt.Fprintf(p, `\U%08x`, r)
		}
		i += size
	}
	p.WriteRune(mark)
}

func (p *printer) time(t Time) {
	fmt.Fprintf(p, "datetime.%s(%d, %d, %d", t.Type(), t.Year(), t.Month(), t.Day())
	if !t.DateOnly {
		fmt.Fprintf(p, ", %d, %d", t.Hour(), t.Minute())
		if micro := t.Nanosecond() / 1000; micro != 0 {
			fmt.Fprintf(p, ", %d, %d", t.Second(), micro)
		} else if t.Second() != 0 {
			fmt.Fprintf(p, ", %d", t.Second())
		}
	}
	if _, offset := t.Zone(); t.Zoned && offset == 0 {
		p.WriteString(", tzinfo=datetime.timezone.utc")
	} else if t.Zoned {
		fmt.Fprintf(p, ", tzinfo=datetime.timezone(datetime.timedelta(seconds=%d))", offset)
	}
	p.WriteByte(')')
}

// ISO is Python's isoformat, with the given separator between date and time.
func (t Time) ISO(separator string) string {
	text := t.Format("2006-01-02")
	if t.DateOnly {
		return text
	}
	text += separator + t.Format("15:04:05")
	if t.Nanosecond() >= 1000 {
		text += t.Format(".000000")
	}
	if t.Zoned {
		text += t.Format("-07:00")
	}
	return text
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
