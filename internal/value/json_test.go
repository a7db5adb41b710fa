package value

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/diag"
)

func TestJSON(t *testing.T) {
	data := MapOf("b", []any{1.0, nil, TupleOf()}, "a", "é😀\x7f\x01\n\"\xff<")
	for want, o := range map[string]JSONOptions{
		`{"b": [1.0, null, []], "a": "é😀` + "\x7f" + `\u0001\n\"\udcff<"}`:                 {},
		`{"a":"\u00e9\ud83d\ude00\u007f\u0001\n\"\udcff<","b":[1.0,null,[]]}`:              {ItemSeparator: ",", KeySeparator: ":", SortKeys: true, EnsureASCII: true},
		"{\n\"b\": [\n1.0,\nnull,\n[]\n],\n\"a\": \"é😀\x7f" + `\u0001\n\"\udcff<"` + "\n}": {Indent: new(0)},
	} {
		got, err := JSON(data, o)
		if got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
		if back := parseMap(t, got).Get("a"); back != data.Get("a") {
			t.Errorf("read back %s", Repr(back))
		}
	}
}

func TestJSONOfWhatJSONLacks(t *testing.T) {
	data := NewMap()
	data.SetKey(nil, setOf(Bytes("x")))
	data.SetKey(TupleOf(), twoTo(64))
	if got, err := JSON(data, JSONOptions{Fallback: StrFallback}); got != `{"null": ["x"], "()": 18446744073709551616}` {
		t.Errorf("got %s, %v", got, err)
	}
	for _, v := range []Value{data, cyclic()} {
		if _, err := JSON(v, JSONOptions{}); err == nil {
			t.Errorf("%s was accepted", Repr(v))
		}
	}
}

func TestParseJSON(t *testing.T) {
	got := Repr(parse(t, "\ufeff"+` {"z": 0, "a": [-0, 1e2, 1e999, NaN, 99999999999999999999, "\/\ud800x"], "z": 1}`+"\r\n"))
	if want := "{'z': 1, 'a': [0, 100.0, inf, nan, 99999999999999999999, '/\ufffdx']}"; got != want {
		t.Errorf("got %s", got)
	}
	for text, want := range map[string][2]int{
		"": {1, 1}, "[1,]": {1, 4}, "{\n \"é\": tru}": {2, 7}, `{"a":1,}`: {1, 8}, "01": {1, 2}, `["a`: {1, 2},
		`"\x"`: {1, 3}, "1.": {1, 3}, "\"\n\"": {1, 2}, strings.Repeat("[", 5000): {1, MaxDepth + 2}, strings.Repeat("9", 5000): {1, 1},
	} {
		_, err := ParseJSON(text)
		if located, ok := errors.AsType[*diag.Error](err); !ok || [2]int{located.At.Line, located.At.Column} != want {
			t.Errorf("%.20q: got %v, want an error at %v", text, err, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, "\u00e9\ud83d\ude00\n"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseJSON(text)
		if err != nil {
			if len(text) < MaxDepth && json.Valid([]byte(text)) {
				t.Fatal(err)
			}
			return
		}
		written, err := JSON(v, JSONOptions{EnsureASCII: true})
		if err != nil || Repr(parse(t, written)) != Repr(v) {
			t.Fatalf("%s was written as %s: %v", Repr(v), written, err)
		}
	})
}
