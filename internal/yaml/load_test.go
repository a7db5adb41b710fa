package yaml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "None",
		"# only a comment":                      "None",
		"é: 'a'# c\nb: |# c\n  x'# y":           `{'é': 'a', 'b': "x'# y"}`,
		"- key: {\n\"a\": 1,\nb: }":             "[{'key': {'a': 1, 'b': None}}]",
		"[tar, -f, -]":                          "['tar', '-f', '-']",
		"---\n":                                 "None",
		"%YAML 1.1\n---\na\n...\n":              "'a'",
		"\ufeffa: |\r\n  x\r\n  y\r\n":          `{'a': 'x\ny\n'}`,
		"a:\tb\tc\t# note":                      `{'a': 'b\tc'}`,
		"[yes, Off, y, tRUE, ~, None, 'no']":    "[True, False, 'y', 'tRUE', None, 'None', 'no']",
		"[0644, -0644, 0_644, 00, 08, 0o17]":    "[644, -420, 644, 0, '08', '0o17']",
		"[0x1F, 0b11, 1_000, 22:22, 80:80]":     "[31, 3, 1000, 1342, '80:80']",
		"[1.10, 3., .5, -.5, 1e3, 1.5e+3]":      "[1.1, 3.0, 0.5, '-.5', '1e3', 1500.0]",
		"[-0.0, -.inf, .NaN, 1:30.5]":           "[-0.0, -inf, nan, 90.5]",
		"[9223372036854775808, 2024-01-02]":     "[9223372036854775808, '2024-01-02']",
		"[!!str 1, !!int '7', !!float 1, ! 2]":  "['1', 7, 1.0, 2]",
		"[!!binary aGk=, !!set {a}, =, <<]":     "[b'hi', {'a'}, '=', '<<']",
		"!!omap [b: 1, a: 2]":                   "[('b', 1), ('a', 2)]",
		"{80: a, '80': b, ~: c, '<<': d}":       "{80: 'a', '80': 'b', None: 'c', '<<': 'd'}",
		"{a: 1, b: 2, <<: {b: 3, c: 4}}":        "{'c': 4, 'a': 1, 'b': 2}",
		"{<<: [{a: 1, b: 1}, {a: 2, c: 2}]}":    "{'a': 1, 'c': 2, 'b': 1}",
		"[&a {x: 1}, &b {<<: *a}, {<<: *b}]":    "[{'x': 1}, {'x': 1}, {'x': 1}]",
		"[a?b, http://h:1/p?q=1, k: v, {bare}]": "['a?b', 'http://h:1/p?q=1', {'k': 'v'}, {'bare': None}]",
	} {
		if got, err := Load(text); err != nil || value.Repr(got) != want {
			t.Errorf("Load(%q) = %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestErrorsNameThePlaceAndCause(t *testing.T) {
	for _, c := range []struct {
		text         string
		line, column int
		cause        string
	}{
		{"a: 1\nb: 2\na: 3", 3, 1, "conflicting ID 'a' (first used at line 1)"},
		{"yes: 1\ntrue: 2", 2, 1, "conflicting ID True"},
		{"a:\n\tb: 1", 2, 1, "indented with a tab"},
		{"a:\n  b: 1\n \tc: 2", 3, 2, "indented with a tab"},
		{"a:\n  - match:\u00a0grain", 2, 11, "no-break space"},
		{"a:\n  port:\u00a080", 2, 8, "no-break space"},
		{"id:\u00a0web1\nb: 2", 1, 4, "no-break space"},
		{"a: 1\nb:\u00a02\nc: 3", 2, 3, "no-break space"},
		{"a: 1\n---\nb: 2", 2, 1, "second YAML document"},
		{"a: echo b: c", 1, 10, "quote text that contains ': '"},
		{"a:\n    b: 1\n  c: 2", 3, 3, "check the indentation"},
		{"a: 1\nb\nc: 2", 2, 1, "expected ':'"},
		{"a: 1\nb: 'open\nc: 2\n", 2, 4, "closing quote"},
		{"a: 1\né: \x01", 2, 4, "U+0001"},
		{"a: caf\xe9", 1, 7, "0xe9 is not valid UTF-8"},
		{"a: *b", 1, 4, "unknown anchor"},
		{"a: &a [*a]", 1, 8, "inside the value that it names"},
		{"- &a 1\n- &a 2", 2, 3, "duplicate anchor &a"},
		{"a: !b c", 1, 4, "tag !b is not supported"},
		{"a: !!python/tuple [1]", 1, 4, "tag !!python/tuple is not supported"},
		{"a: {{ b }}", 1, 5, "a dict cannot be a key"},
		{"a: 1\n: 2", 2, 1, "key before this ':' is missing"},
		{"a: [::1]", 1, 5, "starts or ends with ':'"},
		{"a: [fe80::]", 1, 5, "starts or ends with ':'"},
		{"<<: a", 1, 5, "needs a mapping"},
		{"a: !!int x", 1, 4, "not an integer"},
		{"a: " + strings.Repeat("1", maxDigits+1), 1, 4, "more than 4300 digits"},
	} {
		_, err := Load(c.text)
		e, ok := errors.AsType[*diag.Error](err)
		if !ok || e.At != (diag.Position{Line: c.line, Column: c.column}) || e.Excerpt == "" || !strings.Contains(e.Cause.Error(), c.cause) {
			t.Errorf("Load(%.40q): %#v: %v; want %d:%d and %q", c.text, e, err, c.line, c.column, c.cause)
		}
	}
}

func TestLimits(t *testing.T) {
	chain := func(first, each string, links int) string {
		text := "- &a0 " + first + "\n"
		for i := range links {
			text += fmt.Sprintf("- &a%d %s\n", i+1, strings.ReplaceAll(each, "*", fmt.Sprintf("*a%d", i)))
		}
		return text
	}
	for name, c := range map[string]struct{ text, want string }{
		"flow nesting":  {strings.Repeat("[", 100_000), "nested more than"},
		"block nesting": {strings.Repeat("- ", 100_000), "nested more than"},
		"alias nesting": {chain("x", "[*]", MaxDepth), "nested more than"},
		"alias values":  {chain("[]", "[*, *, *, *]", 40), "aliases repeat more than"},
		"alias text":    {chain(strings.Repeat("x", 1<<20), "[*, *]", 10), "aliases repeat more than"},
		"size":          {strings.Repeat("x", MaxSize+1), "longer than"},
	} {
		if _, err := Load(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if _, err := Load(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)); err != nil {
		t.Errorf("nesting at the limit: %v", err)
	}
}

func TestDocumentLines(t *testing.T) {
	doc, err := LoadDocument("base: &base\n  size: 1\n\n80:\n  <<: *base\n  list:\n    - a\n\n    - b\n")
	if err != nil {
		t.Fatal(err)
	}
	root := doc.Value.(*value.Map)
	found, _ := root.LookupKey(value.Int(80))
	inner := found.(*value.Map)
	list := inner.Get("list").(*value.List)
	got := fmt.Sprint(doc.KeyLine(root, "80"), doc.KeyLine(inner, "size"), doc.KeyLine(inner, "list"),
		doc.ItemLine(list, 1), doc.ItemLine(list, 2), doc.KeyLine(value.NewMap(), "base"), inner.Ordered)
	if want := "4 2 6 9 0 0 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseArgs(t *testing.T) {
	for word, want := range map[string]string{
		"0644": "644", "1_000": "'1_000'", "1_0.5": "10.5", "yes ": "True", "None": "None", "~": "None", "": "''",
		" padded ": "'padded'", `"12"`: "'12'", "[1, no]": "[1, False]", " [1]": "' [1]'", "{a}": "{'a': None}",
		"a: b": "'a: b'", "- a": "'- a'", "echo a # b": "'echo a # b'", "#a": "'#a'", "1 #2": "1", "|": "'|'",
		"*": "'*'", "---": "'---'", "two\nlines": `'two\nlines'`, "!!binary aGk=": "'!!binary aGk='",
	} {
		if got := value.Repr(ParseArg(word)); got != want {
			t.Errorf("ParseArg(%q) = %s, want %s", word, got, want)
		}
	}
	args := ParseArgs([]string{"a=1", "x==y", "c=", "é.b-c=x=y", "1a=1", "=v", "A=1\necho", "a b=1"})
	got := value.Repr(value.ListOf(args.Positional...)) + value.Repr(args.Named)
	if want := `['x==y', '1a=1', '=v', 'A=1\necho', 'a b=1']{'a': 1, 'c': '', 'é.b-c': 'x=y'}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoBreakSpacesInTextAreKept(t *testing.T) {
	for _, text := range []string{"a: b:\u00a0c", "a:\n  'b:\u00a0c'", "a: |-\n  b:\u00a0c"} {
		if got, err := Load(text); err != nil || !value.Equal(got, value.MapOf("a", "b:\u00a0c")) {
			t.Errorf("%q: got %s, %v", text, value.Repr(got), err)
		}
	}
}
