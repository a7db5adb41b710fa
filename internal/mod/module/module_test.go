package module

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/value"
)

func TestRun(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, test.Module}})
	for args, want := range map[string]string{
		"{name: test.echo, text: a, stray: 1}":              "{'ret': 'a'}",
		"{name: test.arg, args: [1], kwargs: {k: 2}}":       "{'ret': {'args': (1,), 'kwargs': {'k': 2}}}",
		"{name: test.kwarg, m_name: a}":                     "{'ret': {'name': 'a'}}",
		"{name: x, test.arg: [1, {k: 2}], test.ping: }":     "{'test.arg': {'args': (1,), 'kwargs': {'k': 2}}, 'test.ping': True}",
		"{name: x, 'test.echo:1': [a], 'test.echo:2': [b]}": "{'test.echo:1': 'a', 'test.echo:2': 'b'}",
	} {
		if got := value.Repr(decltest.Converge(t, env, "module.run", args).Changes); got != want {
			t.Errorf("%s changed %s, want %s", args, got, want)
		}
	}
	for args, reason := range map[string]string{
		"{name: test.ech}":                                    "did you mean",
		"{name: test.echo}":                                   "missing required argument 'text'",
		"{name: x, test.false: }":                             "'test.false' failed",
		"{name: x, test.echo: [text: {retcode: 1}]}":          "'test.echo' failed",
		"{name: x, test.echo: [text: {id: {result: false}}]}": "'test.echo' failed",
	} {
		if got := decltest.Run(t, env, "module.run", args, false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, reason) {
			t.Errorf("%s should fail with %q, but gave %q", args, reason, got.Comment)
		}
	}
}
