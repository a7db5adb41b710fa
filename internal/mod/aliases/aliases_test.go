package aliases

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestEditsKeepOtherLines(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	decltest.WriteTree(t, dir, map[string]string{"aliases": "# mail\n\nroot:\tann\r\nteam: a,\n  b\nold: x # why\nold: y\npipe: \"|a #b\""})
	testenv.Check(t, os.WriteFile(dir+"/newaliases", []byte("#!/bin/sh\necho rebuilt >> "+dir+"/log\n"), 0o755))
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}, Config: "aliases.file: " + dir + "/aliases"})
	decltest.Expect(t, env, `
		aliases.list_aliases => {'root': 'ann', 'team': 'a, b', 'old': 'x', 'pipe': '"|a #b"'}
		aliases.has_target | team | [a, b] => True
		aliases.get_target | nope => ''
		aliases.set_target | a:b | c => error: not an alias
		aliases.set_target | brief | c => True
		aliases.rm_alias | brief => True
	`)
	decltest.Converge(t, env, "alias.present", "{name: old, target: [c, d]}")
	decltest.Converge(t, env, "alias.present", "{name: new, target: e}")
	decltest.Converge(t, env, "alias.absent", "{name: team}")
	if outcome := decltest.Run(t, env, "alias.present", `{name: x, target: "y\nroot: z"}`, false); outcome.Verdict != decl.Failed {
		t.Error("a target added a line")
	}
	const want = "# mail\n\nroot:\tann\r\nold: c, d # why\npipe: \"|a #b\"\nnew: e\n"
	if got := string(testenv.Must(os.ReadFile(dir + "/aliases"))(t)); got != want {
		t.Errorf("got %q", got)
	}
	if log := string(testenv.Must(os.ReadFile(dir + "/log"))(t)); log != strings.Repeat("rebuilt\n", 5) {
		t.Errorf("newaliases should run once for each change: %q", log)
	}
}

func FuzzParseLosesNothing(f *testing.F) {
	f.Add("a: b,\n# c\n\td\n\ne: \"f # g\" # h")
	f.Fuzz(func(t *testing.T, text string) {
		if text += "\n"; parse(text).String() != text {
			t.Errorf("got %q", parse(text))
		}
	})
}

func TestParallelStatesLoseNoAlias(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}, Config: "aliases.file: " + dir + "/aliases"})
	var states sync.WaitGroup
	for _, name := range strings.Fields("a b c d e f g h") {
		fork := env.Fork()
		states.Go(func() { decltest.Run(t, fork, "alias.present", "{target: root, name: "+name+"}", false) })
	}
	states.Wait()
	if got := string(testenv.Must(os.ReadFile(dir + "/aliases"))(t)); strings.Count(got, ": root") != 8 {
		t.Errorf("got %q", got)
	}
}
