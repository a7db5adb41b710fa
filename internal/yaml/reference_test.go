package yaml

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

var (
	sampleCount = flag.Int("samples", 1000, "how many scalars and dumps to compare with PyYAML")
	sampleSeed  = flag.Uint64("seed", 1, "the seed of the samples")
)

type request map[string]string

func compareWithPyYAML(t *testing.T, sample func(*generator) (request, string)) {
	python := exec.CommandContext(t.Context(), testenv.NeedPython(t, "yaml.cyaml"), "testdata/reference.py")
	g := &generator{Rand: rand.New(rand.NewPCG(*sampleSeed, 0))}
	requests, ours := make([]request, *sampleCount), make([]string, *sampleCount)
	var input bytes.Buffer
	for i := range requests {
		requests[i], ours[i] = sample(g)
		if err := json.NewEncoder(&input).Encode(requests[i]); err != nil {
			t.Fatal(err)
		}
	}
	python.Stdin, python.Stderr = &input, os.Stderr
	output, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers, differences := json.NewDecoder(bytes.NewReader(output)), 0
	for i, got := range ours {
		var want string
		if err := answers.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got == want || want == "error" && requests[i]["may accept"] != "" {
			continue
		}
		if differences++; differences <= 12 {
			t.Errorf("%q\n got %q\nwant %q", requests[i], got, want)
		}
	}
	t.Logf("%d samples, %d differences", len(ours), differences)
}

func TestScalarsMatchPyYAML(t *testing.T) {
	compareWithPyYAML(t, func(g *generator) (request, string) {
		return loadSample(fmt.Sprintf(pick(g, "k: %s", "k: %s", "k: %s\n", "- %s", "%s: v", "[%s]", "k: '%s'", `k: "%s"`, "k: |\n  %s\n"), g.word()))
	})
}

func TestLayoutsMatchPyYAML(t *testing.T) {
	compareWithPyYAML(t, func(g *generator) (request, string) {
		sample, got := loadSample(g.layout())
		sample["may accept"] = "the parser allows more than libyaml, such as a line that holds only a tab"
		return sample, got
	})
}

func loadSample(text string) (request, string) {
	v, err := Load(text)
	if err != nil {
		return request{"load": text}, "error"
	}
	return request{"load": text}, value.Repr(v)
}

func TestDumpsMatchPyYAML(t *testing.T) {
	compareWithPyYAML(t, func(g *generator) (request, string) {
		g.shared = nil
		v, source := g.value(g.IntN(4))
		settings := g.options()
		var o DumpOptions
		for name, setting := range settings.Fields() {
			if err := o.Set(name, setting); err != nil {
				t.Fatal(err)
			}
		}
		text, err := Dump(v, o)
		if err != nil {
			t.Fatal(err)
		}
		return request{"dump": source, "options": value.Repr(settings)}, text
	})
}

type generator struct {
	*rand.Rand
	shared []value.Value // collection i is named s<i> in the Python source
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) join(most int, parts ...string) string {
	var b strings.Builder
	for range 1 + g.IntN(most) {
		b.WriteString(pick(g, parts...))
	}
	return b.String()
}

// word is text that is likely to be mistaken for another type, or for syntax.
func (g *generator) word() string {
	switch g.IntN(6) {
	case 0:
		return g.join(2, "yes", "No", "ON", "oFF", "y", "true", "FALSE", "~", "null", "Null", "None", "", "", "", "", "=", "<<")
	case 1:
		return g.join(2, "2024-01-02", "2024-1-2", "T10:20:30", " 1:20:30.5", "Z", " -5", ".inf", "-.INF", ".NaN", "-", "")
	case 2:
		return g.join(4, "a", "b", " ", ":", "#", "-", ",", "'", `\`, "é", "%", "@", "/", "|", ">", "---", "...", `"`)
	case 3:
		return pick(g, "", "", "-", "+") + pick(g, "", "", "0", "0x", "0b", "0o") + g.join(22, "0", "1", "1", "7", "9", "_")
	}
	return pick(g, "", "", "-", "+") + g.join(5, "0", "1", "7", "8", "59", "60", "_", ".", ".", ":", "e+3", "E-2", "e5", "f")
}

// layout is a few lines with the careless indentation and spacing that templates produce.
func (g *generator) layout() string {
	var b strings.Builder
	b.WriteString("root:\n")
	for i := range 1 + g.IntN(4) {
		b.WriteString(pick(g, "", "", "  ", "  ", "    ", " "))
		b.WriteString(strings.ReplaceAll(pick(g, "k: ", "k: ", "k:", "- ", "- k: ", "'k': ", ""), "k", fmt.Sprint("k", i)))
		b.WriteString(pick(g, "", "", "", "", "a", "a b", "'a'", `"a"`, "|", ">-", "[a]", "{}", "[a,", "]", "{b: c,", "}", "'a", "b'", "&x"+fmt.Sprint(i), "!!str", "[a?b, c:d]"))
		b.WriteString(pick(g, "", "", "", "", "", "", " ", "\t", " # c", "# c", "\n", "\n# c", "\n   "))
		b.WriteString(pick(g, "\n", "\n", "\n", "\r\n"))
	}
	return b.String()
}

func (g *generator) text() string {
	switch g.IntN(6) {
	case 0:
		return g.join(40, "word ", "word ", "several words ", " ", "x", "it's ", "é")
	case 1:
		return g.join(25, "some more words ", "word", "word", "\n", "\n", "\n\n", "\n  indented")
	case 2:
		return g.join(5, "a", " ", "\n", "\t", "\r", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "日", "🧂", "?", "[", "}", "*", "!", "&", "`")
	case 3:
		return g.join(30, "word ", "word ", "  ", "\t", `"`, "unbroken")
	}
	return g.word()
}

func (g *generator) scalar() value.Value {
	switch g.IntN(12) {
	case 0:
		return pick[value.Value](g, nil, value.Bool(true), value.Bool(false))
	case 1:
		return value.Int(g.Int64() >> g.IntN(64) * pick[int64](g, 1, -1))
	case 2:
		return value.Float(pick(g, math.Inf(1), math.Inf(-1), math.NaN(), 0, math.Pow10(g.IntN(40)-20), g.NormFloat64()))
	case 3:
		return value.Bytes(g.text())
	case 4:
		return value.Time{Time: time.UnixMilli(g.Int64N(2e12)).UTC(), DateOnly: g.IntN(2) == 0}
	}
	return value.String(g.text())
}

// value returns data and a Python expression for the same data.
func (g *generator) value(depth int) (value.Value, string) {
	if depth == 0 || g.IntN(4) == 0 {
		v := g.scalar()
		return v, value.Repr(v)
	}
	if len(g.shared) > 0 && g.IntN(5) == 0 {
		i := g.IntN(len(g.shared))
		return g.shared[i], fmt.Sprintf("s%d", i)
	}
	v, source := pick(g, g.list, g.mapping)(depth - 1)
	g.shared = append(g.shared, v)
	return v, fmt.Sprintf("(s%d := %s)", len(g.shared)-1, source)
}

func (g *generator) list(depth int) (value.Value, string) {
	list, source := value.ListOf(), ""
	for range g.IntN(5) {
		item, text := g.value(depth)
		list.Append(item)
		source += text + ", "
	}
	return list, "[" + source + "]"
}

func (g *generator) mapping(depth int) (value.Value, string) {
	m, source := &value.Map{Ordered: g.IntN(3) == 0}, ""
	for i := range g.IntN(5) {
		key := pick[value.Value](g, value.String(g.text()), value.String(g.word()), value.String(g.word()), value.String(g.word()), value.Int(9-i))
		if _, taken := m.LookupKey(key); !taken {
			item, text := g.value(depth)
			m.SetKey(key, item)
			source += value.Repr(key) + ": " + text + ", "
		}
	}
	if m.Ordered {
		return m, "odict({" + source + "})"
	}
	return m, "{" + source + "}"
}

func (g *generator) options() *value.Map {
	return value.MapOf(
		"default_flow_style", pick[any](g, true, false, nil),
		"default_style", pick[any](g, nil, nil, nil, nil, nil, nil, "'", `"`, "|", ">"),
		"indent", pick[any](g, nil, nil, 1, 3, 4, 10),
		"width", pick[any](g, nil, nil, -1, 4, 20, 1000),
		"line_break", pick[any](g, nil, nil, nil, "\r\n"),
		"sort_keys", g.IntN(2) == 0, "allow_unicode", g.IntN(2) == 0, "canonical", g.IntN(20) == 0,
		"explicit_start", g.IntN(6) == 0, "explicit_end", g.IntN(6) == 0,
	)
}
