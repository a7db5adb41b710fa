package defaults

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	files := map[string]string{"a/defaults.yaml": "port: 80", "b/defaults.json": `{"port": 81}`, "c/defaults.yaml": "x: 1\ny: ["}
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: files}), `
		defaults.get | a:port => 80
		defaults.get | b:port => 81
		defaults.get | absent:port | 1 => 1
		defaults.get | c:x => error: c/defaults.yaml:
		defaults.merge | {a: [1]} | {a: [2]} | merge_lists=True => {'a': [1, 2]}
		defaults.merge | None | {a: 1} | in_place=False => {'a': 1}
		defaults.merge | None | {a: 1} => error: in place
		defaults.update | {n: {a: 2}} | {a: 1, b: 1} => {'n': {'a': 2, 'b': 1}}
	`)
}
