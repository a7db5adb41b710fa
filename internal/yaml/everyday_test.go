package yaml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/value"
)

var everydayTexts = []string{
	"", "# nothing\n", "word", "---\na: 1\n", "a:\n- 1\n-\n- - x\n  - y: z\n    w:\nb: ~\n",
	"id:\n  file.managed:\n    - name: /etc/a b#c # comment\n\n    - mode: '0644'\n    - source: salt://a?b=c\n",
	`a: {b: [1, -2.5, 0644, http://x, ], "c":{}, 'it''s': "\u00e9\n\"", 1: []}`,
	"a: |\n\n  one\n    \n   # two\n \n# comment\nb:\n- |- # comment\n  é\n\n- c\n",
	"'a' : -b\n\"c\":\n    d\ne:\n  [f]\n",
}

// withLines prints a value with all that its document knows of it.
func withLines(d *Document, v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case *value.Map:
		for key, item := range v.All() {
			parts = append(parts, fmt.Sprint(value.Repr(key), "@", d.KeyLine(v, value.Str(key)), ": ", withLines(d, item)))
		}
		return fmt.Sprint("map", v.Ordered, parts)
	case *value.List:
		for i, item := range v.Items {
			parts = append(parts, fmt.Sprint(withLines(d, item), "@", d.ItemLine(v, i)))
		}
		return fmt.Sprint(parts)
	}
	return value.Repr(v)
}

// agreesInFull reports whether the text is everyday YAML.
func agreesInFull(t *testing.T, text string) bool {
	t.Helper()
	quick, full := newDocument(), newDocument()
	got, ok := loadEveryday(text, quick)
	if !ok {
		return false
	}
	want, err := loadInFull(text, full)
	if err != nil || withLines(quick, got) != withLines(full, want) {
		t.Fatalf("%q gave\n%s, but the full parser gives\n%s, %v", text, withLines(quick, got), withLines(full, want), err)
	}
	return true
}

func TestEverydayYAMLNeedsNoFullParser(t *testing.T) {
	for _, text := range everydayTexts {
		if !agreesInFull(t, text) {
			t.Errorf("%q was left to the full parser", text)
		}
	}
}

func TestEverydayAgreesWithTheFullParser(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n ", "\n  ", "\n    ", " ", " ", "- ", "-", ": ", ":", ":\n", "a", "b", "1", "no", "é", "#", " #", "'", `"`, `\`, ",", ", ",
		"[", "]", "{", "}", "|", "|-", "|\n  ", ">", "?", "&", "*", "!", "%", "<<", "=", "---", "...", "~", "\t", "\r", "\u00a0", "\u2028",
	}
	random, taken, tries := rand.New(rand.NewPCG(*sampleSeed, 2)), 0, 100*(*sampleCount)
	for range tries {
		text := everydayTexts[random.IntN(len(everydayTexts))]
		for range 1 + random.IntN(6) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(at+random.IntN(3), len(text)):]
		}
		if agreesInFull(t, text) {
			taken++
		}
	}
	if taken < tries/10 {
		t.Errorf("only %d of %d texts were compared", taken, tries)
	}
	agreesInFull(t, strings.Repeat("k", 1025)+": v")
}

func FuzzEveryday(f *testing.F) {
	for _, text := range everydayTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesInFull(t, text) })
}
