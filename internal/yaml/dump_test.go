package yaml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

func TestDump(t *testing.T) {
	for _, c := range []struct {
		data    string
		options DumpOptions
		want    string
	}{
		{"{z: [1, {b: ~}], a: {}}", DumpOptions{}, "z:\n- 1\n- b: null\na: {}\n"},
		{"{z: ['no', é], a: {b: 1.0e+17}}", DumpOptions{Flow: FlowLeaves, SortKeys: true}, "a: {b: 1.0e+17}\nz: ['no', \"\\xE9\"]\n"},
		{"[&a [1], *a]", DumpOptions{Flow: FlowAlways}, "[&id001 [1], *id001]\n"},
		{"[&a [1], *a]", DumpOptions{NoAliases: true}, "- - 1\n- - 1\n"},
		{"!!set {a}", DumpOptions{}, "!!set\na: null\n"},
		{"a: \"x\\n\\n\"", DumpOptions{Style: Literal}, "\"a\": |+\n  x\n\n...\n"},
	} {
		v, err := Load(c.data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Dump(v, c.options); got != c.want || err != nil {
			t.Errorf("Dump(%s, %+v) = %q, %v; want %q", c.data, c.options, got, err, c.want)
		}
	}
}

func TestDumpOfDataThatContainsItself(t *testing.T) {
	loop := value.ListOf()
	loop.Append(loop)
	if got, err := Dump(loop, DumpOptions{}); got != "&id001\n- *id001\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Dump(loop, DumpOptions{NoAliases: true}); err == nil || !strings.Contains(err.Error(), "levels deep") {
		t.Errorf("without aliases: got %v", err)
	}
}

func TestUnsupportedOptions(t *testing.T) {
	for name, v := range value.MapOf("tags", nil, "indent", "4", "default_style", "x").Fields() {
		if err := new(DumpOptions).Set(name, v); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("Set(%s) = %v", name, err)
		}
	}
}

func TestQuotes(t *testing.T) {
	if got, want := DoubleQuote("é \"a\"\n")+SingleQuote("\nit's\n\nb"), `"\xE9 \"a\"\n"`+"'\n\nit''s\n\n\nb'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzLoad checks that any text gives a diagnosis, or data that survives being written and read again.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"a: &a {b: [0644, 1:30, .5, 'x']}\nc:\n  <<: *a\n", "- |+\n  a\n\n- >-\n  b\n", "? !!binary aGk=\n: !!set {a}", "a:\n\tb", "%YAML 1.1\n--- \"\\x41\"",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ParseArgs([]string{text})
		doc, err := LoadDocument(text)
		if err != nil {
			if e, ok := errors.AsType[*diag.Error](err); !ok || e.Error() == "" {
				t.Fatalf("not a diagnosis: %#v", err)
			}
			return
		}
		first, err := Dump(doc.Value, DumpOptions{})
		if err != nil {
			t.Fatal(err)
		}
		again, err := Load(first)
		if err != nil {
			t.Fatalf("%q: %v", first, err)
		}
		if second, _ := Dump(again, DumpOptions{}); second != first {
			t.Fatalf("wrote %q, then %q", first, second)
		}
	})
}

func BenchmarkLoadDocument(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "/etc/app/%d:\n  file.managed:\n    - source: salt://app/conf\n    - mode: 0644\n    - require:\n      - pkg: app\n", i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := LoadDocument(text.String()); err != nil {
			b.Fatal(err)
		}
	}
}
