package target

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brine-cm/brine/internal/value"
)

func parseMap(t testing.TB, text string) *value.Map {
	t.Helper()
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Map)
}

func fixture(t testing.TB) (Minion, Options) {
	grains := parseMap(t, `{"roles": ["web", "Cache"], "site": {"city": "London", "rack": 12}, "canary": true,
		"url": "http://a:80", "disks": [{"name": "sda"}, {"name": "sdb"}], "empty": {}, "os": "Red Hat",
		"ipv4": ["10.1.2.3"], "ipv6": ["fd00::3"]}`)
	groups := parseMap(t, `{"front": "G@roles:web", "pair": ["web1", "db1"], "either": "db1 or web1", "none": [],
		"numbered": "web[0-9]", "loop": "N@again", "again": "a or N@loop", "spaced": ["G@os:Red Hat", "and", "web*"]}`)
	return Minion{"web1", grains, value.MapOf("tier", "gold")}, Options{Nodegroups: groups}
}

func TestMatch(t *testing.T) {
	minion, options := fixture(t)
	for _, c := range []struct {
		kind    Kind
		yes, no string // separated by semicolons
	}{
		{"", "*;web?;web[1-3]", "WEB1;web"},
		{PCRE, `web;(?!db)\w+1$`, "eb1"},
		{List, "web1;a,web1;a, web1", "web*;web11"},
		{Grain, "roles:cache;site:city:LON*;site:rack:12;canary:true;site:city;site:*;url:http://a:80", "absent:*;empty:*;site:ci*"},
		{Grain, "disks:name:sdb;disks:0:name:sda;roles:-1:cache;site:*:london;*:web;ipv6:fd00::3", "disks:1:name:sda;roles:2:*;*:paris"},
		{GrainPCRE, `site:city:(?:lon|par);site:city:\D+$;site:*:l.n`, "site:city:ondon"},
		{Pillar, "tier:go*", "tier:go"},
		{PillarPCRE, "tier:g.l", "tier:old"},
		{PillarExact, "tier:gold", "tier:go*"},
		{IPCIDR, "10.1.2.3;10.0.0.0/8;10.1.0.0/255.255.0.0;fd00::/8", "10.1.2.4;::/128"},
		{Nodegroup, "front;pair;numbered;spaced", "none"},
		{Compound, "web1 or db1 and x;web1 not db1;not ( a or b );G|@url|http://a:80;N@front and N@front", "( web1 or db1 ) and x;not N@either"},
		{CompoundPillarExact, "I@tier:gold and web*", "I@tier:g*;J@tier:g.*"},
	} {
		for want, exprs := range map[Verdict]string{Yes: c.yes, No: c.no} {
			for expr := range strings.SplitSeq(exprs, ";") {
				target, err := Parse(value.String(expr), c.kind, options)
				if err != nil {
					t.Error(err)
				} else if got := target.Match(minion); got != want {
					t.Errorf("%s %q: %s", c.kind, expr, got)
				}
			}
		}
	}
}

func TestMalformedTargetsAreErrors(t *testing.T) {
	_, options := fixture(t)
	for expr, want := range map[string]string{
		"":                 "missing at the end",
		"a and":            "missing at the end",
		"or a":             "missing before 'or'",
		"a b":              "before 'b'",
		"( a":              "not closed",
		"not (a or b)":     "needs spaces",
		"not G@os":         "key:pattern",
		"not L@":           "empty",
		"not X@a":          "prefix 'X@'",
		"not E@(":          "missing )",
		"not P@os:(a:b":    "missing )",
		"not S@10.0.0.1/8": "host bits",
		"not S@ten":        "does not appear",
		"not N@fornt":      "did you mean 'front'",
		"not N@loop":       "refers to itself",

		strings.Repeat("( ", 500): "nested",
	} {
		if _, err := Parse(value.String(expr), Compound, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", expr, err, want)
		}
	}
	if _, err := Parse(value.String("*"), "grains", options); err == nil || !strings.Contains(err.Error(), "'grain'?") {
		t.Errorf("unknown kind: %v", err)
	}
	for _, expr := range []value.Value{nil, value.NewMap(), value.ListOf(value.String("*"))} {
		if _, err := Parse(expr, Glob, options); err == nil {
			t.Errorf("%s was accepted", value.Repr(expr))
		}
	}
}

func TestNodegroupsThatDoubleAreRefused(t *testing.T) {
	groups := value.MapOf("0", "a")
	for i := 1; i <= 60; i++ {
		groups.Set(fmt.Sprint(i), value.String(fmt.Sprintf("N@%d or N@%[1]d", i-1)))
	}
	if _, err := Parse(value.String("60"), Nodegroup, Options{Nodegroups: groups}); err == nil {
		t.Error("2^60 words were accepted")
	}
}

// A model says, apart, whether an expression surely holds and whether it surely fails.
type model struct {
	text         string
	holds, fails bool
}

func drawModel(t *rapid.T, m Minion, depth int) model {
	word := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "word")
	fact := func(prefix string, data *value.Map) model {
		return model{prefix + word, data != nil && data.Text("k") == word, data != nil && data.Text("k") != word}
	}
	switch choice := rapid.IntRange(0, 2+min(depth, 1)*6).Draw(t, "choice"); {
	case choice == 0:
		return model{word, m.ID == word, m.ID != word}
	case choice == 1:
		return fact("G@k:", m.Grains)
	case choice == 2:
		return fact("I@k:", m.Pillar)
	case choice <= 4:
		x := drawModel(t, m, depth-1)
		return model{"not " + x.text, x.fails, x.holds}
	case choice <= 6:
		x, y := drawModel(t, m, depth-1), drawModel(t, m, depth-1)
		return model{"( " + x.text + " and " + y.text + " )", x.holds && y.holds, x.fails || y.fails}
	}
	x, y := drawModel(t, m, depth-1), drawModel(t, m, depth-1)
	return model{"( " + x.text + " or " + y.text + " )", x.holds || y.holds, x.fails && y.fails}
}

func TestMatchAgreesWithModel(t *testing.T) {
	data := rapid.SampledFrom([]*value.Map{nil, value.NewMap(), value.MapOf("k", "a"), value.MapOf("k", "b")})
	rapid.Check(t, func(t *rapid.T) {
		m := Minion{"a", data.Draw(t, "grains"), data.Draw(t, "pillar")}
		want := drawModel(t, m, 4)
		target, err := Parse(value.String(want.text), Compound, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := target.Match(m); (got == Yes) != want.holds || (got == No) != want.fails {
			t.Fatalf("got %s for %+v", got, want)
		}
		if target.NeedsGrains() != strings.Contains(want.text, "G@") || target.NeedsPillar() != strings.Contains(want.text, "I@") {
			t.Fatalf("wrong needs for %s", want.text)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("not ( G@site:*:l* or N@pair ) and S@10.0.0.0/8 not J|@tier|g.* or L@a,b")
	minion, options := fixture(f)
	f.Fuzz(func(t *testing.T, expr string) {
		for _, kind := range Kinds() {
			target, err := Parse(value.String(expr), kind, options)
			if err != nil {
				continue
			}
			if blind := target.Match(Minion{ID: minion.ID}); blind != Unknown && blind != target.Match(minion) {
				t.Errorf("%s: knowing more changed the verdict %s", kind, blind)
			}
		}
	})
}

func BenchmarkMatch10000(b *testing.B) {
	minion, options := fixture(b)
	target, _ := Parse(value.String(`G@site:city:lon* and not I@tier:tin and E@web\d+ and S@10.0.0.0/8`), Compound, options)
	for b.Loop() {
		for range 10000 {
			target.Match(minion)
		}
	}
}
