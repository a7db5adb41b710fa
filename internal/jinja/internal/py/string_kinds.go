package py

import (
	"encoding/hex"
	"html"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// Markup and bytes have the methods of str, with their values converted on the way in and out.

// mapTexts converts v, or each item if it is a list or tuple.
func mapTexts(v value.Value, convert func(value.Value) value.Value) value.Value {
	items, wrap := sequence(v)
	if wrap == nil {
		return convert(v)
	}
	converted := make([]value.Value, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return wrap(converted)
}

func markupMethods(text Table) Table {
	methods := maps.Clone(text)
	for name, method := range text {
		methods[name] = &Builtin{params: method.params, variadic: method.variadic, run: func(c *Call) value.Value {
			if name == "replace" {
				c.Args = []value.Value{c.Args[0], c.Escape(c.Args[1]), c.Args[2]}
			}
			return mapTexts(method.run(c), func(v value.Value) value.Value {
				if text, ok := v.(value.String); ok {
					return Markup(text)
				}
				return v
			})
		}}
	}
	methods["unescape"] = onText(func(_ *Call, text string) value.Value { return value.String(html.UnescapeString(text)) })
	methods["striptags"] = onText(func(c *Call, text string) value.Value { return value.String(c.StripTags(text)) })
	return methods
}

// StripTags removes comments and tags, joins white space and replaces entities.
func (t *Thread) StripTags(text string) string {
	text = dropBetween(dropBetween(text, "<!--", "-->"), "<", ">")
	return html.UnescapeString(strings.Join(t.split(text, "", MaxItems), " "))
}

func dropBetween(text, open, shut string) string {
	var kept strings.Builder
	for {
		start := strings.Index(text, open)
		_, after, closed := strings.Cut(text[max(start, 0):], shut)
		if start < 0 || !closed {
			return kept.String() + text
		}
		kept.WriteString(text[:start])
		text = after
	}
}

const sharedWithBytes = `capitalize center count endswith expandtabs find index isalnum isalpha isascii isdigit islower
	isspace istitle isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust
	rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill`

func bytesMethods(text Table) Table {
	methods := Table{
		"decode": Def(bytesDecode, Optional("encoding", "utf-8"), Optional("errors", "strict")),
		"hex": Def(func(c *Call) value.Value {
			c.SpendText(2 * c.Len(c.Self))
			return value.String(hex.EncodeToString([]byte(c.Self.(value.Bytes))))
		}),
	}
	for name := range strings.FieldsSeq(sharedWithBytes) {
		methods[name] = Def(func(c *Call) value.Value {
			c.Self, c.Args = c.widen(c.Self), slices.Clone(c.Args)
			for i, arg := range c.Args {
				c.Args[i] = mapTexts(arg, c.widen)
			}
			return mapTexts(text[name].run(c), narrow)
		}, text[name].params...)
	}
	return methods
}

// While a method of str works on bytes, those past ASCII are private characters, which have no case or class.
const privateUse = 0xe000

func (t *Thread) widen(v value.Value) value.Value {
	raw, ok := v.(value.Bytes)
	if !ok {
		return v
	}
	t.Spend(len(raw) / 4)
	var text Text
	for _, b := range []byte(raw) {
		text.Add(string(rune(b) + privateUse*rune(b>>7)))
	}
	return value.String(text.String())
}

func narrow(v value.Value) value.Value {
	text, ok := v.(value.String)
	if !ok {
		return v
	}
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		raw = append(raw, byte(r))
	}
	return value.Bytes(raw)
}

// highestCode returns the last character that the call's encoding can hold.
func highestCode(c *Call) rune {
	switch strings.ToLower(strings.ReplaceAll(c.Text(0), "_", "-")) {
	case "utf-8", "utf8":
		return unicode.MaxRune
	case "ascii", "us-ascii":
		return unicode.MaxASCII
	case "latin-1", "latin1", "iso-8859-1":
		return unicode.MaxLatin1
	}
	Raise("the encoding '%s' is not supported: use utf-8, ascii or latin-1", c.Text(0))
	return 0
}

// substitute returns what the call's error handler puts for something that cannot be converted.
func substitute(c *Call, replacement string, position int) string {
	switch c.Text(1) {
	case "ignore":
		return ""
	case "strict":
		Raise("'%s' codec can't %s what is in position %d", c.Text(0), c.Name, position)
	case "replace":
	default:
		Raise("the error handler '%s' is not supported: use strict, ignore or replace", c.Text(1))
	}
	return replacement
}

func stringEncode(c *Call, text string) value.Value {
	highest := highestCode(c)
	if highest == unicode.MaxRune {
		return value.Bytes(text)
	}
	c.Spend(len(text) / 4)
	var raw []byte
	for i, r := range text {
		if r <= highest {
			raw = append(raw, byte(r))
		} else {
			raw = append(raw, substitute(c, "?", i)...)
		}
	}
	return value.Bytes(raw)
}

func bytesDecode(c *Call) value.Value {
	raw, highest := string(c.Self.(value.Bytes)), highestCode(c)
	c.Spend(len(raw) / 4)
	var text Text
	for i := 0; i < len(raw); {
		r, size := rune(raw[i]), 1
		if highest == unicode.MaxRune {
			r, size = utf8.DecodeRuneInString(raw[i:])
		}
		if r > highest || r == utf8.RuneError && size == 1 {
			text.Add(substitute(c, string(utf8.RuneError), i))
		} else {
			text.Add(string(r))
		}
		i += size
	}
	return value.String(text.String())
}
