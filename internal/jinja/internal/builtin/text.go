package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// stringMethod makes a filter that calls a method on the text of its subject.
func stringMethod(name string) func(*py.Call) value.Value {
	return func(c *py.Call) value.Value { return c.Method(c.SoftStr(c.Self), name, c.Args...) }
}

func title(c *py.Call) value.Value {
	text := c.Str(c.Self)
	c.Spend(len(text) / 2)
	return value.String(py.TitleWords(text))
}

func format(c *py.Call) value.Value {
	var args value.Value = value.TupleOf(c.Args...)
	if c.Named.Len() > 0 {
		if args = c.Named; len(c.Args) > 0 {
			py.Raise("format can't handle positional and keyword arguments at the same time")
		}
	}
	return c.Binary("%", c.SoftStr(c.Self), args)
}

func replace(c *py.Call) value.Value {
	text, old, replacement, count := c.SoftStr(c.Self), c.SoftStr(c.Args[0]), c.SoftStr(c.Args[1]), c.Args[2]
	if count == nil {
		count = value.Int(-1)
	}
	if !c.Eval.Autoescape() {
		text = value.Plain(text)
	} else if py.IsMarkup(old) || py.IsMarkup(replacement) {
		text = c.Escape(text)
	}
	return c.Method(text, "replace", old, replacement, count)
}

func indent(c *py.Call) value.Value {
	margin, isText := py.AsText(c.Args[0])
	if !isText {
		margin = c.Repeat(" ", c.Int(0))
	}
	var out py.Text
	for i, line := range c.Lines(subject(c)+"\n", false) {
		if i > 0 {
			out.Add("\n")
		}
		if i == 0 && c.Bool(1) || i > 0 && (line != "" || c.Bool(2)) {
			out.Add(margin)
		}
		out.Add(line)
	}
	return py.Like(c.Self, out.String())
}

func truncate(c *py.Call) value.Value {
	length, leeway := c.Int(0), 5
	if c.Args[3] != nil {
		leeway = c.Int(3)
	}
	room := length - utf8.RuneCountInString(c.Text(2))
	if room < 0 || leeway < 0 {
		py.Raise("truncate needs a length that holds its end, and a leeway that is not negative")
	}
	if c.Len(c.Self) <= length+leeway {
		return c.Self
	}
	kept := py.Head(subject(c), room)
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Bool(1) {
		kept = kept[:space]
	}
	return c.Binary("+", py.Like(c.Self, kept), c.Args[2])
}

func isWordPart(r rune) bool { return r == '_' || py.IsAlphanumeric(r) }

func wordCount(c *py.Call) value.Value {
	text, count := c.Str(c.Self), value.Int(0)
	c.Spend(len(text) / 4)
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordPart(r) }) {
		count++
	}
	return count
}
