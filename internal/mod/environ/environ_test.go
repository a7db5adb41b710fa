package environ

import (
	"os"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	t.Setenv("COLOUR", "teal")
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		environ.has_value | COLOUR | red => False
		environ.setenv | {COLOUR: red, SIZE: 1} => error: must be text or False
		environ.get | COLOUR => 'teal'
		environ.setval | COLOUR | False => ''
		environ.setenv | {COLOUR: false} | false_unsets=True => {'COLOUR': None}
		environ.item | COLOUR | 0 => {'COLOUR': 0}
	`)
}

func TestState(t *testing.T) {
	t.Setenv("COLOUR", "teal")
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	for i, run := range []struct {
		dry     bool
		changes int
		after   string
	}{{true, 1, "teal"}, {false, 1, "red"}, {false, 0, "red"}} {
		outcome := decltest.Run(t, env, "environ.setenv", "{name: COLOUR, value: red}", run.dry)
		if outcome.Changes.Len() != run.changes || os.Getenv("COLOUR") != run.after {
			t.Errorf("run %d gave %q and left %q", i, outcome.Comment, os.Getenv("COLOUR"))
		}
	}
}
