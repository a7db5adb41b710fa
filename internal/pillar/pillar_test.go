package pillar_test

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
)

func compile(t *testing.T, config string, safe bool, override *value.Map, files map[string]string) *value.Map {
	t.Helper()
	if files["top.sls"] == "" {
		files["top.sls"] = "base: {'*': [a, b]}"
	}
	env := decltest.NewEnv(t, decltest.Setup{Files: files, Config: config})
	compiled, err := pillar.Compile(t.Context(), env, decl.PillarRequest{Override: override}, pillar.Options{SafeErrors: safe})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestCompile(t *testing.T) {
	for name, c := range map[string]struct{ config, top, a, b, c, want string }{
		"deep merge":      {a: "x: {p: 1, l: [1]}", b: "x: {q: 2, l: [2]}", want: "x: {p: 1, q: 2, l: [2]}"},
		"lists":           {config: "pillar_merge_lists: true", a: "l: [1]", b: "l: [2, 1]", want: "l: [1, 2]"},
		"overwrite":       {config: "pillar_source_merging_strategy: overwrite", a: "x: {p: 1}", b: "x: {q: 2}", want: "x: {q: 2}"},
		"anchors":         {a: "{x: &m {p: 1}, z: *m}", b: "x: {p: 2}", want: "{x: {p: 2}, z: {p: 1}}"},
		"own keys win":    {a: "{include: [c], k: a}", c: "k: c", want: "k: a"},
		"includes win":    {config: "pillar_includes_override_sls: true", a: "{include: [c], k: a}", c: "k: c", want: "k: c"},
		"cycle":           {a: "{include: [b], p: 1}", b: "{include: [a], q: 2}", want: "{p: 1, q: 2}"},
		"top order":       {top: "base: {'*': [{order: 2}, a], solo: [{order: 1}, b]}", a: "k: a", b: "k: b", want: "k: a"},
		"ignore_missing":  {top: "base: {'*': [a, gone, {ignore_missing: true}]}", a: "k: a", want: "k: a"},
		"masterless view": {a: "p: 1", b: "q: {{ pillar.get('p', 0) }}", want: "{p: 1, q: 1}"},
		"master's view":   {config: "file_client: remote", a: "p: 1", b: "q: {{ pillar.get('p', 0) }}", want: "{p: 1, q: 0}"},
		"one file, two defaults": {
			a: "include: [{c: {key: 'u:one', defaults: {v: 1}}}, {c: {key: 'u:two', defaults: {v: 2}}}]", c: "v: {{ v }}",
			want: "u: {one: {v: 1}, two: {v: 2}}",
		},
	} {
		got := compile(t, c.config, false, nil, map[string]string{"top.sls": c.top, "a.sls": c.a, "b.sls": c.b, "c.sls": c.c})
		if !value.Equal(got, decltest.Map(t, c.want)) {
			t.Errorf("%s: got %s, want %s", name, value.Repr(got), c.want)
		}
	}
}

func TestTheOverrideIsSeenAndWins(t *testing.T) {
	got := compile(t, "", false, value.MapOf("k", "given"), map[string]string{"a.sls": "k: stored", "b.sls": "seen: {{ pillar.k }}"})
	if !value.Equal(got, value.MapOf("k", "given", "seen", "given")) {
		t.Error(value.Repr(got))
	}
}

func TestSafeErrorsNameThePlaceAndQuoteNothing(t *testing.T) {
	for _, safe := range []bool{false, true} {
		got := compile(t, "", safe, nil, map[string]string{"a.sls": "ok: 1", "b.sls": "hunter2: 1\nhunter2: 2"})
		faults := strings.Join(pillar.Errors(got), "\n")
		if !got.Has("ok") || !strings.Contains(faults, "b.sls:2") || strings.Contains(faults, "hunter2") == safe {
			t.Errorf("safe %t: %s", safe, value.Repr(got))
		}
	}
}
