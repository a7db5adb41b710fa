package git

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestStatesConverge(t *testing.T) {
	testenv.NeedPrograms(t, "git")
	env, dir := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}}), t.TempDir()
	converge := func(state, args string) { decltest.Converge(t, env, state, strings.ReplaceAll(args, "DIR", dir)) }
	converge("git.present", "{name: DIR/origin, bare: False}")
	converge("git.config_set", "{name: user.name, value: Dev, repo: DIR/origin}")
	converge("git.config_set", "{name: user.email, value: dev@example.test, repo: DIR/origin}")
	for range 2 {
		testenv.Must(decltest.Call(t, env, "git.commit", dir+"/origin", "more", "opts=--allow-empty"))(t)
		converge("git.latest", "{name: DIR/origin, target: DIR/latest}")
		converge("git.detached", "{name: DIR/origin, target: DIR/detached, rev: HEAD}")
	}
	converge("git.cloned", "{name: DIR/origin, target: DIR/cloned}")
	converge("git.config_unset", "{name: 'user.*', repo: DIR/origin}")
	decltest.Expect(t, env, "git.revision | "+dir+"/origin | rev=--all => error: starts with a dash")
}
