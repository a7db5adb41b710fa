package output

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/brine-cm/brine/internal/value"
)

func printed(t testing.TB, format string, data value.Value, o Options) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, format, data, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func parse(t testing.TB, text string) *value.Map {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Map)
}

func TestPrintsWhatSaltPrints(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/salt.txtar")
	if err != nil {
		t.Fatal(err)
	}
	inputs := parse(t, string(archive.Files[0].Data))
	for _, file := range archive.Files[1:] {
		t.Run(file.Name, func(t *testing.T) {
			header, want, _ := strings.Cut(string(file.Data), "\n")
			c := parse(t, header)
			got := printed(t, c.Text("format"), inputs.Get(c.Text("input")), Options{Color: value.Truthy(c.Get("color")), Opts: c.Map("opts")})
			if diff := cmp.Diff(want, strings.ReplaceAll(got, "\x1b", "␛")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestControlSequencesNeverReachTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\r\b\u009b\x9bz"
	result := value.MapOf("result", false, "comment", hostile, "start_time", hostile, "duration", hostile,
		"warnings", []string{hostile}, "changes", value.MapOf(hostile, []byte(hostile)))
	run := value.MapOf(strings.Repeat(hostile+"_|-", 3)+hostile, result)
	for format := range outputters() {
		for _, opts := range []*value.Map{nil, value.MapOf("state_output", "terse"), value.MapOf("strip_colors", false)} {
			for _, returned := range []any{run, hostile, []string{hostile}} {
				got := printed(t, format, value.MapOf(hostile, returned), Options{Opts: opts})
				if format != "json" && strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) || strings.Contains(got, "\x1b") {
					t.Errorf("%s printed %q", format, got)
				}
			}
		}
	}
}

func TestColoursPassIfAskedFor(t *testing.T) {
	got := printed(t, "raw", value.String("\x1b[31ma\x1b[2J"), Options{Opts: value.MapOf("strip_colors", false)})
	if got != "\x1b[31ma?[2J\n" {
		t.Errorf("got %q", got)
	}
}

func TestHighstateShowsOtherDataNested(t *testing.T) {
	data := parse(t, `{"m": {"b": [1], "a": {"result": true}}}`)
	if got, want := printed(t, "highstate", data, Options{}), printed(t, "nested", data, Options{}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeepOrder(t *testing.T) {
	if got := printed(t, "nested", value.MapOf("b", "", "a", ""), Options{KeepOrder: KeepsOrder("pillar.get")}); got != "b:\na:\n" {
		t.Errorf("got %q", got)
	}
}

func TestRefusals(t *testing.T) {
	if err := Write(io.Discard, "jsno", nil, Options{}); Known("jsno") || err == nil || !strings.Contains(err.Error(), "'json'?") {
		t.Errorf("unknown outputter: %v", err)
	}
	loop := value.NewMap()
	loop.Set("a", loop)
	loop.Set("b", loop)
	for _, format := range []string{"nested", "highstate", "json"} {
		if Write(io.Discard, format, loop, Options{}) == nil {
			t.Errorf("%s printed data that contains itself", format)
		}
	}
}

func BenchmarkHighstate1000(b *testing.B) {
	run := value.NewMap()
	for i := range 1000 {
		run.Set(fmt.Sprintf("file_|-%d_|-/etc/%[1]d_|-managed", i), value.MapOf("__run_num__", i, "result", true,
			"comment", "File is in the correct state", "changes", value.NewMap(), "start_time", "10:00:00.000000", "duration", 0.25))
	}
	for b.Loop() {
		printed(b, "highstate", value.MapOf("local", run), Options{})
	}
}
