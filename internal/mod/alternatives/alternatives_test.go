package alternatives

import (
	"maps"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestWithUpdateAlternatives(t *testing.T) {
	testenv.NeedPrograms(t, tool)
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		for _, choice := range []string{"true, priority: 1", "false, priority: 2", "true, priority: 3"} {
			decltest.Converge(t, env, "alternatives.install", "{name: pen, link: /usr/local/bin/pen, path: /bin/"+choice+"}")
		}
		decltest.Converge(t, env, "alternatives.set", "{name: pen, path: /bin/false}")
		decltest.Converge(t, env, "alternatives.auto", "{name: pen}")
		decltest.Converge(t, env, "alternatives.remove", "{name: pen, path: /bin/true}")
		decltest.Refuses(t, env, "alternatives.set", "{name: pen, path: /bin/cat}", "doesn't exist")
		decltest.Refuses(t, env, "alternatives.install", "{name: pen, link: --force, path: /bin/cat, priority: 1}", "absolute")
		decltest.Expect(t, env, `alternatives.show_link | pen => '/usr/local/bin/pen'
			alternatives.show_current | pen => '/bin/false'
			alternatives.check_exists | pen | /bin/fal => False`)
	})
}

func TestRedHatsWording(t *testing.T) {
	g := parseGroup("java - status is auto.\n link currently points to /a\n/a - family x priority 18\n slave b: /b\n/c - priority 2\n")
	if !g.automatic || !maps.Equal(g.priorities, map[string]int{"/a": 18, "/c": 2}) {
		t.Errorf("got %+v", g)
	}
}
