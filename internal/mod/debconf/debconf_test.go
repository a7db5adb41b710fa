package debconf

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestAnswers(t *testing.T) {
	testenv.InSandbox(t, func() {
		testenv.NeedPrograms(t, "debconf-get-selections")
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: map[string]string{
			"good": "oak oak/a string {{ x }}\r\n", "bad": "elm elm/a string 1\nelm elm/b strung 2\n",
		}})
		changes := decltest.Converge(t, env, "debconf.set", `{name: acorn, data: {acorn/a: {type: boolean, value: true},
            acorn/b: {type: string, value: "$(a) b"}, acorn/c: {type: password, value: secret}}}`).Changes
		if got := value.Repr(changes); got != "{'acorn/a': 'true', 'acorn/b': '$(a) b', 'acorn/c': '(password hidden)'}" {
			t.Error(got)
		}
		const fromFile = "{source: 'salt://good', template: jinja, context: {x: 3}}"
		decltest.Run(t, env, "debconf.set_file", fromFile, true)
		decltest.Expect(t, env, "debconf.show | oak => None")
		decltest.Run(t, env, "debconf.set_file", fromFile, false)
		decltest.Expect(t, env, `
			debconf.show | oak => [['oak/a', 'string', '3']]
			debconf.set_file | salt://bad => error: strung
			debconf.show | elm => None
			debconf.set | a b | q | string | v => error: one word
		`)
	})
}
