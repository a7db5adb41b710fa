package compile_test

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
)

// schedule returns the names of the states of main.sls in the order that they run. A forecast has a "?".
func schedule(t *testing.T, main, other string) (string, error) {
	env := decltest.NewEnv(t, decltest.Setup{Files: map[string]string{"main.sls": main, "other.sls": other}})
	high, err := compile.Load(t.Context(), env, []top.Ref{{SaltEnv: "base", SLS: "main"}})
	if err != nil {
		return "", err
	}
	g, err := high.Graph(nil)
	if err != nil {
		return "", err
	} else if len(g.Dangling) > 0 {
		return "", g.Dangling[0].Err()
	}
	steps, err := g.Schedule(nil)
	var names []string
	for _, step := range steps {
		names = append(names, g.States[step.State].Name+map[bool]string{true: "?"}[step.Forecast])
	}
	return strings.Join(names, " "), err
}

func TestOrder(t *testing.T) {
	const other = "x: m.f\nz: {m.f: [{name: zed}]}"
	for main, want := range map[string]string{
		"include: [other]\na: m.f":                                                        "x zed a",
		"include: [other]\nexclude: [{id: x}]":                                            "zed",
		"include: [other]\na: {m.f: [{require_in: [{sls: other}]}]}":                      "a x zed",
		"include: [other]\na: {m.f: [{watch_in: [{m: zed}]}]}":                            "x a zed",
		"include: [other]\nextend: {zed: {m: [{order: first}]}}":                          "zed x",
		"a: {m.f: [{order: last}]}\nb: {m.f: [{order: -1}]}\nc: m.f":                      "c b a",
		"a: {m.f: [{names: [q, p, q]}]}":                                                  "q p",
		"a: {m.f: [{require: [{m: 'c*'}]}]}\nb: m.f\nc2: m.f\nc1: m.f":                    "c2 c1 a b",
		"a: {m.f: [{require: [{m: 'b[0]'}]}]}\nb[0]: m.f":                                 "b[0] a",
		"a: {m.f: [{prereq: [{m: b}]}]}\nb: {m.f: [{prereq: [{m: c}]}]}\nc: m.f":          "c? b? a b c",
		"b: {m.f: [{require: [c]}]}\na: {m.f: [{prereq: [{m: b}]}]}\nc: m.f":              "c b? a b",
		"a: {m.f: &args [{require: []}]}\nb: {m.f: *args}\nc: {m.f: [{require_in: [b]}]}": "a c b",
	} {
		if got, err := schedule(t, main, other); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", main, got, err, want)
		}
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	const other = "server: m.f\n"
	for main, want := range map[string]string{
		"\ninclude: [othre]":                                          "main.sls:2: No matching sls found for 'othre' in env 'base'; did you mean 'other'?",
		"include: [other]\nserver: n.f":                               "other.sls:1: Detected conflicting IDs",
		"{% for i in [1] %}\n{% endfor %}a:\n  m.f:\n":                "main.sls:3: 'm.f' in state 'a' has a trailing colon",
		"a:\n  m.f:\n    - mode:644":                                  "main.sls:2: Too many functions",
		"a:\n  m.f:\n    - require: b":                                "main.sls:3: 'require' needs to be formed as a list",
		"a:\n  m.f:\n    - watch: [{m.f: b}]":                         "did you mean 'm'?",
		"1: m.f":                                                      "main.sls:1: ID '1' in SLS 'main' is not formed as a string",
		"include: [other]\nextend:\n  sever: {m: []}":                 "main.sls:3: Cannot extend ID 'sever'",
		"include: [other]\na:\n  m.f:\n    - require: [sever]":        "main.sls:4: the require 'id: sever' matches no state; did you mean 'server'?",
		"include: [other]\na:\n  m.f:\n    - watch_in: [{n: server}]": "did you mean 'm: server'?",
		"a: {m.f: [{require: [b]}]}\nb: {m.f: [{onchanges: [a]}]}":    "\n  m: a --require--> m: b (main.sls:1)\n  m: b --onchanges--> m: a (main.sls:2)",
	} {
		if _, err := schedule(t, main, other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", main, err, want)
		}
	}
	if _, err := schedule(t, "\ninclude: [other]", "a: 1"); err == nil || !strings.HasSuffix(err.Error(), "included from main.sls:2") {
		t.Errorf("the chain of includes is missing from %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("a: {m.f: [{names: [x, {y: [{use: [b]}]}]}, {prereq_in: [{m: '*'}]}]}\nb: {m: [f, {listen_in: a}, {order: -1}]}\nextend: {b: {m: [{onfail: a}]}}")
	env := decltest.NewEnv(f, decltest.Setup{Config: "renderer: yaml"})
	f.Fuzz(func(t *testing.T, text string) {
		high, _ := compile.LoadSource(t.Context(), decl.NewEnv(env.Services), render.Source{SaltEnv: "base", Path: "a.sls", SLS: "a", Text: text})
		g, _ := high.Graph(nil)
		if steps, err := g.Schedule(nil); err == nil && len(steps) < len(g.States) {
			t.Errorf("%d states have only %d steps", len(g.States), len(steps))
		}
	})
}
