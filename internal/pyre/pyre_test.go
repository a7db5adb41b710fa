package pyre

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

func must(t testing.TB, pattern string, flags Flags) *Regexp {
	t.Helper()
	re, err := compile(pattern, flags)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestSub(t *testing.T) {
	for _, c := range []struct {
		pattern, template, text string
		count                   int
		want                    string
	}{
		{`b(.)`, `\1\1`, "\xe9b\xff\ufffd", 0, "\xe9\xff\xff\ufffd"},
		{"\xff", "-", "\xfe\xff\ufffd", 0, "\xfe-\ufffd"},
		{`a`, "-", "aaa", 2, "--a"},
		{`a`, "-", "aaa", -1, "aaa"},
		{`^a(?i)`, "-", "Aa", 0, "-a"},
		{`x*`, "-", "axb", 0, "-a--b-"},
		{`(.|\n)*é`, "-", strings.Repeat("line\n", 50000) + "é", 0, "-"},
	} {
		if got, _, err := must(t, c.pattern, 0).Sub(c.template, c.text, c.count); got != c.want || err != nil {
			t.Errorf("%q: got %.50q, %v; want %q", c.pattern, got, err, c.want)
		}
	}
}

func TestGroups(t *testing.T) {
	m, _ := must(t, `(?P<no>x)?(?P<empty>y*)(?P<b>b)`, 0).Search("éb")
	if got := value.Repr(m.GroupDict()); got != "{'no': None, 'empty': '', 'b': 'b'}" {
		t.Errorf("groups are %s", got)
	}
	if text, _ := m.Named("b"); text != "b" || m.Start() != 2 || m.End() != 3 {
		t.Errorf("matched %q from %d to %d", text, m.Start(), m.End())
	}
}

func TestRunawayPatternTimesOutWithoutQuotingTheText(t *testing.T) {
	re := must(t, `(a|aa|a?)+(?=b)\1`, 0)
	re.timeout = time.Millisecond
	if _, err := re.Search("secret" + strings.Repeat("a", 200)); !errors.Is(err, ErrTimeout) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestParseFlags(t *testing.T) {
	if flags, err := ParseFlags(value.ListOf(value.String("ignorecase"), value.Int(8), value.String("S"))); flags != 26 || err != nil {
		t.Errorf("got %d, %v", flags, err)
	}
	for _, bad := range []value.Value{value.String("nope"), value.Int(-1), value.NewMap()} {
		if _, err := ParseFlags(bad); err == nil {
			t.Errorf("%s was accepted", value.Repr(bad))
		}
	}
}

func FuzzEnginesAgree(f *testing.F) {
	f.Add(`(?i)^(a|b[^c\d]{1,2})+\b$`, "ab-")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if m, err := must(t, Escape(text), Verbose).FullMatch(text); m == nil {
			t.Fatalf("escaped text does not match itself: %v", err)
		}
		re, err := compile(pattern, 0)
		if err != nil {
			return
		}
		re.timeout = time.Second
		usual, _ := re.Search(text)
		re.backtracks = true
		general, err := re.Search(text)
		if err == nil && ((usual == nil) != (general == nil) || usual != nil && !slices.Equal(usual.offsets, general.offsets)) {
			t.Errorf("the engines found %v and %v", usual, general)
		}
	})
}

func BenchmarkSubInFile(b *testing.B) {
	for name, line := range map[string]string{"ascii": "# cafe\n", "unicode": "# café\n"} {
		text := strings.Repeat(line+"Port 22\n", 5000)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = must(b, `^Port\s+(\w+)$`, Multiline).Sub(`Port 2\1`, text, 0)
			}
		})
	}
}
