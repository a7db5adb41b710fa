package pyre

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

const reference = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
def describe(c):
    show = lambda m: m and [m.group(0), list(m.groups())]
    try:
        r, text = re.compile(c["Pattern"], c["Flags"]), c["Text"]
        return repr([show(r.match(text)), show(r.fullmatch(text)), show(r.search(text)),
                     r.findall(text), r.split(text), list(r.subn(c["Template"], text))])
    except (re.error, IndexError):
        return "error"
print(json.dumps([describe(c) for c in json.load(sys.stdin)]))
`

type example struct {
	Pattern, Text, Template string
	Flags                   Flags
}

func (e example) describe() string {
	re, err := Compile(e.Pattern, e.Flags)
	if err != nil {
		return "error"
	}
	results := value.ListOf()
	for _, find := range []func(string) (*Match, error){re.Match, re.FullMatch, re.Search} {
		if m, _ := find(e.Text); m != nil {
			results.Append(value.ListOf(value.String(m.Text()), value.ListOf(m.Groups()...)))
		} else {
			results.Append(nil)
		}
	}
	items := value.ListOf()
	matches, _ := re.FindAll(e.Text)
	for _, m := range matches {
		items.Append(m.Item())
	}
	parts, _ := re.Split(e.Text, 0)
	replaced, count, err := re.Sub(e.Template, e.Text, 0)
	if err != nil {
		return "error"
	}
	results.Append(items, value.ListOf(parts...), value.ListOf(value.String(replaced), value.Int(count)))
	return value.Repr(results)
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices string) string {
	words := strings.Split(choices, ",,")
	return words[g.IntN(len(words))]
}

func (g generator) pattern(depth int) string {
	var b strings.Builder
	for range 1 + g.IntN(3) {
		switch n := g.IntN(12); {
		case n < 2 && depth < 2:
			b.WriteString(g.pick(`(,,(,,(,,(?:,,(?P<n>,,(?i:,,(?-i:,,(?s:,,(?a:`) + g.pattern(depth+1) + ")")
			b.WriteString(g.pick(`,,,,,,?,,*,,+,,{2},,*?`))
		case n < 4:
			b.WriteString(g.pick(`^,,$,,\A,,\Z,,\b,,\B,,|,,|,,(?=a),,(?!\w),,(?<=b),,(?<!\s),,(?#c),,(.)\1,,(a)?(?(1)b|1)`))
		default:
			b.WriteString(g.pick(`a,,a,,b,,A,,é,,.,,.,,\d,,\w,,\s,,\W,,\S,,\D,,\n,,\x61,,\141,,\.,,\ ,,{,,[ab],,[^a],,[]a],,[a-],,[A-Z],,[^\W\d],,[\s\S],,[\w-],,[^\S\n],,[[:a]`))
			b.WriteString(g.pick(`,,,,,,,,,,*,,+,,?,,*?,,+?,,??,,{2},,{,2},,{1,},,{}`))
		}
	}
	return b.String()
}

func (g generator) example() example {
	e := example{Pattern: g.pattern(0), Template: g.pick(`-,,,,<\g<0>>,,\n\.,,-,,-,,\1,,\g<n>,,\101\0`)}
	alphabet := g.pick("aabAB1 _.\n,,abÉé٣\u00a0😀 \n")
	for runes, n := []rune(alphabet), g.IntN(7); n > 0; n-- {
		e.Text += string(runes[g.IntN(len(runes))])
	}
	for _, flag := range []Flags{IgnoreCase, Multiline, DotAll, Verbose, ASCII} {
		if g.IntN(5) == 0 {
			e.Flags |= flag
		}
	}
	return e
}

func TestAgreesWithPython(t *testing.T) {
	python := testenv.NeedPython(t, "re")
	var examples []example
	for _, pattern := range []string{
		`(`, `)`, `[`, `[]`, `a**`, `*`, `^*`, `\q`, `\`, `[z-a]`, `[\d-a]`, `a{2,1}`, `(?P<1>a)`, `(?P=x)`, `\2`, `(a\1)`,
		`(?z)`, `\xg`, `\400`, `(?(2)a)`, `(?P<x>a)(?P=x)`, "(?x) a + # b\n b", `(?i)A`, `a{1001}|a`, `[\b]`, `\U0001F600`,
	} {
		examples = append(examples, example{Pattern: pattern, Text: "aab\b😀"}, example{Pattern: pattern, Text: "aab"})
	}
	for g := (generator{rand.New(rand.NewPCG(3, 4))}); len(examples) < 4000; {
		examples = append(examples, g.example())
	}
	input, _ := json.Marshal(examples)
	cmd := exec.Command(python, "-c", reference)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	var want []string
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatalf("python: %v: %s", err, output)
	}
	for i, e := range examples {
		if got := e.describe(); got != want[i] {
			t.Errorf("%#v\n got %s\nwant %s", e, got, want[i])
		}
	}
}
