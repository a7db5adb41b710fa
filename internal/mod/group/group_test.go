package group

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, `
		group.info | no-such-group => {}
		group.info | 0 => {}
	`)
}

func TestRootIsDescribedAndListed(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	root, _ := decltest.Call(t, env, "group.info", "root")
	result, err := decltest.Call(t, env, "group.getent")
	gid, _ := value.Traverse(root.Value, "gid", ":")
	if all, _ := value.Items(result.Value); gid != value.Int(0) || !value.Contains(all, root.Value) {
		t.Errorf("got %s, %v", value.Repr(root.Value), err)
	}
}
