package top_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/top"
)

// states returns what the top files give, as ENV:SLS words. The files' paths start with their environment.
func states(t *testing.T, config string, files map[string]string) (string, error) {
	dir := t.TempDir()
	decltest.WriteTree(t, dir, files)
	config += fmt.Sprintf("\nfile_roots: {base: [%s], dev: [%s], qa: [%s]}", filepath.Join(dir, "base"), filepath.Join(dir, "dev"), filepath.Join(dir, "qa"))
	env := decltest.NewEnv(t, decltest.Setup{Config: config, Grains: "role: web"})
	refs, err := top.NewTree(env).States(t.Context(), "top.sls", env.Config.SaltEnv)
	var words []string
	for _, ref := range refs {
		words = append(words, ref.SaltEnv+":"+ref.SLS)
	}
	return strings.Join(words, " "), err
}

func TestMergingStrategies(t *testing.T) {
	files := map[string]string{
		"base/top.sls": "{base: {'*': [a]}, dev: {'*': [b]}, qa: {'*': [c]}}",
		"dev/top.sls":  "{dev: {'*': [d]}, base: {'*': [e]}}",
	}
	for config, want := range map[string]string{
		"":                                     "base:a dev:b qa:c",
		"saltenv: dev":                         "dev:d",
		"state_top_saltenv: dev":               "dev:d base:e",
		"top_file_merging_strategy: same":      "base:a dev:d qa:c",
		"top_file_merging_strategy: merge_all": "base:a base:e dev:b dev:d qa:c",
		"top_file_merging_strategy: merge_all\nenv_order: [dev, base]": "dev:d dev:b base:e base:a qa:c",
	} {
		if got, err := states(t, config, files); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", config, got, err, want)
		}
	}
}

func TestEntriesAndIncludes(t *testing.T) {
	got, err := states(t, "nodegroups: {fronts: 'G@role:web'}", map[string]string{
		"base/top.sls": `
include: [more]
base:
  solo: alone
  fronts: [{match: nodegroup}, front, {dev: borrowed}]
  'solo and': [malformed]
  '*': [{subfilter: {'G@role:web': [inner], other: [never]}}]`,
		"base/more.sls": "include: [top]\nbase: {'s*': [included]}",
	})
	if want := "base:alone base:front dev:borrowed base:inner base:included"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"- a":                     "top.sls:1: a top file must map",
		"\nbase: [a]":             "top.sls:2: the environment 'base' must map",
		"base:\n  '*':\n    a: b": "top.sls:2: the target '*' must hold a list",
	} {
		if _, err := states(t, "", map[string]string{"base/top.sls": text}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAbsolute(t *testing.T) {
	for name, want := range map[string]string{"x": "x", ".": "a.b", ".x": "a.b.x", "..x.y": "a.x.y", "...x": "x", "....x": ""} {
		if got, err := top.Absolute(name, render.Source{Path: "a/b/init.sls"}); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
