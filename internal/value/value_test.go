package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"
)

func parse(t testing.TB, text string) Value {
	t.Helper()
	v, err := ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func parseMap(t testing.TB, text string) *Map { return parse(t, text).(*Map) }

func setOf(members ...Value) *Set {
	set := &Set{}
	for _, member := range members {
		set.Members.SetKey(member, nil)
	}
	return set
}

// cyclic returns a map that holds itself twice, so that a naive walk takes exponential time.
func cyclic() *Map {
	m := NewMap()
	m.Set("a", m)
	m.Set("b", m)
	return m
}

func twoTo(power uint) Value { return IntOf(new(big.Int).Lsh(big.NewInt(1), power)) }

func TestRepr(t *testing.T) {
	moment := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	for want, v := range map[string]Value{
		"[None, True, 1, 18446744073709551616]":          ListOf(nil, Bool(true), Int(1), twoTo(64)),
		"[1.0, 0.1, 1e+16, 1e-05, -inf]":                 Of([]float64{1, 0.1, 1e16, 1e-5, math.Inf(-1)}),
		`["it's", 'a\'"', 'é\n\x00\udcff', b'\xc3\xa9']`: Of([]any{"it's", `a'"`, "é\n\x00\xff", []byte("é")}),
		"((), (1,), set(), {1})":                         TupleOf(TupleOf(), TupleOf(Int(1)), setOf(), setOf(Int(1))),
		"{'a': {...}, 'b': {...}}":                       cyclic(),
		"datetime.date(2024, 2, 29)":                     Time{Time: moment, DateOnly: true},
		"datetime.datetime(2024, 2, 29, 1, 2, 3, 4)":     Time{Time: moment},
		"{'name': 'x', 'ports': [80], 'owner': None}":    Of(service{Name: "x", Ports: []uint16{80}}),
	} {
		if got := Repr(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := Str(Time{Time: moment, Zoned: true}); got != "2024-02-29 01:02:03.000004+00:00" {
		t.Errorf("got %s", got)
	}
}

type service struct {
	Name  string   `value:"name"`
	Ports []uint16 `value:"ports"`
	Note  string   `value:"note,omitempty"`
	Owner *string  `value:"owner"`
}

func TestPretty(t *testing.T) {
	long := strings.Repeat("x", 50)
	for want, v := range map[string]Value{
		"{'a': 2, 'b': 1}":                     MapOf("b", 1, "a", 2),
		"{'a': [1,\n       '#',\n       '#']}": MapOf("a", []any{1, long, long}),
		"('# '\n '#\\n'\n 'end')":              String(long + " " + long + "\nend"),
	} {
		if got := strings.ReplaceAll(Pretty(v, 1), long, "#"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestEqualAndCompare(t *testing.T) {
	if !Equal(parse(t, `{"a": [1, true], "b": 2}`), parse(t, `{"b": 2.0, "a": [1.0, 1]}`)) {
		t.Error("maps differ by order or by the type of a number")
	}
	for _, pair := range [][2]Value{
		{Int(1<<53 + 1), Float(1 << 53)}, {String("a"), Bytes("a")}, {ListOf(), TupleOf()},
		{Float(math.NaN()), Float(math.NaN())}, {nil, Bool(false)},
	} {
		if Equal(pair[0], pair[1]) {
			t.Errorf("%s equals %s", Repr(pair[0]), Repr(pair[1]))
		}
	}
	for _, pair := range [][2]Value{{Float(1e18), twoTo(64)}, {String("Z"), String("a")}, {parse(t, "[1]"), parse(t, "[1, 0]")}} {
		if order, err := Compare(pair[0], pair[1]); order >= 0 || err != nil {
			t.Errorf("%s is not less than %s: %v", Repr(pair[0]), Repr(pair[1]), err)
		}
	}
	if _, err := Compare(Int(1), String("1")); err == nil {
		t.Error("an int and a str have an order")
	}
}

func TestTruthy(t *testing.T) {
	for want, text := range map[bool]string{false: `[null, false, 0, 0.0, "", [], {}]`, true: `[true, -1, NaN, "0", [0], {"": 0}]`} {
		for _, v := range parse(t, text).(*List).Items {
			if Truthy(v) != want {
				t.Errorf("Truthy(%s) is not %v", Repr(v), want)
			}
		}
	}
}

func TestMapKeepsOrderAcrossItsIndexThreshold(t *testing.T) {
	m := NewMap()
	for i := range 16 + indexThreshold {
		m.SetKey(Int(i), Int(i))
	}
	for i := 2; i < 16+indexThreshold; i++ {
		if i != 15 {
			m.DeleteKey(Int(i))
		}
	}
	m.SetKey(Bool(true), String("true is 1"))
	m.SetKey(Float(15), String("15.0 is 15"))
	m.Set("\x001", String("text is not"))
	if got, want := Repr(m), `{0: 0, 1: 'true is 1', 15: '15.0 is 15', '\x001': 'text is not'}`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestNestedTupleKeys(t *testing.T) {
	deep := TupleOf(String(`"`))
	for range 500 {
		deep = TupleOf(deep)
	}
	if n := setOf(deep, deep, TupleOf(TupleOf(Int(1)), Int(2)), TupleOf(TupleOf(Int(1), Int(2)))).Members.Len(); n != 3 {
		t.Errorf("%d distinct keys", n)
	}
}

func TestCopyKeepsSharingButNotIdentity(t *testing.T) {
	original := cyclic()
	if made := CopyMap(original); made == original || made.Map("a") != made || made.Map("b") != made {
		t.Error("the copy has another shape")
	}
}

func TestTraverse(t *testing.T) {
	data := parseMap(t, `{"a": {"b": [10, {"c": 1}, {"d": null}], "": 5}, "text": "abc"}`)
	data.SetKey(Int(80), String("http"))
	data.SetKey(Bool(true), String("yes"))
	data.Set("ports", ListOf(String("first"), data.Clone()))
	for path, want := range map[string]string{
		"a:b:0": "10", "a:b:-3": "10", "a:b:c": "1", "a:b:1:c": "1", "a:b:d": "None", "a:": "5",
		"80": "http", "on": "yes", "ports:80": "http", "ports:0": "first",
		"a:b:3": "", "a:b:-4": "", "a:x": "", "text:0": "", "a:b:d:e": "", "": "",
	} {
		if got, found := Traverse(data, path, ":"); found != (want != "") || found && Str(got) != want {
			t.Errorf("%q: got %s, %v", path, Repr(got), found)
		}
	}
}

func TestTraverseReadsOnlyItsPath(t *testing.T) {
	data := parseMap(t, `{"a": {"b": 1}, "other": 2}`)
	var reads []string
	data.Watch(func(path []string, whole bool) { reads = append(reads, fmt.Sprint(path, whole)) })
	Traverse(data, "a|missing", "|")
	if want := []string{"[a] false", "[a missing] true"}; !slices.Equal(reads, want) {
		t.Errorf("read %v", reads)
	}
}

func TestMerge(t *testing.T) {
	const base, over = `{"m": {"a": 1, "l": [1, {}]}, "x": 1}`, `{"m": {"l": [2, 1.0, {}], "b": 2}, "y": 2}`
	for _, c := range []struct {
		strategy string
		lists    bool
		want     string
	}{
		{"smart", false, "{'m': {'a': 1, 'l': [2, 1.0, {}], 'b': 2}, 'x': 1, 'y': 2}"},
		{"recurse", true, "{'m': {'a': 1, 'l': [1, {}, 2], 'b': 2}, 'x': 1, 'y': 2}"},
		{"overwrite", true, "{'m': {'l': [2, 1.0, {}], 'b': 2}, 'x': 1, 'y': 2}"},
		{"list", false, "{'m': [{'a': 1, 'l': [1, {}]}, {'l': [2, 1.0, {}], 'b': 2}], 'x': 1}"},
	} {
		strategy, err := ParseStrategy(c.strategy)
		a, b := parseMap(t, base), parseMap(t, over)
		if got := Repr(Merge(a, b, MergeOptions{strategy, c.lists})); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v", c.strategy, got, err)
		}
		if !Equal(a, parse(t, base)) || !Equal(b, parse(t, over)) {
			t.Errorf("%s changed its arguments", c.strategy)
		}
	}
	if _, err := ParseStrategy("recursee"); err == nil || !strings.Contains(err.Error(), "'recurse'?") {
		t.Errorf("got %v", err)
	}
	if got := Merge(cyclic(), cyclic(), MergeOptions{}); got.Len() != 2 {
		t.Errorf("got %s", Repr(got))
	}
}
