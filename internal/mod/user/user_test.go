package user

import (
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	decltest.Expect(t, env, `
		user.primary_group | root => 'root'
		user.info | no-such-user => {}
		user.info | 0 => {}
		user.list_groups | no-such-user => []
		user.primary_group | no-such-user => error: no such account
		user.list_users | root=/mnt => error: root
	`)
}

func TestRootIsDescribedAndListed(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	result, err := decltest.Call(t, env, "user.info", "root")
	if err != nil {
		t.Fatal(err)
	}
	root := result.Value.(*value.Map)
	if groups, _ := value.Items(root.Get("groups")); root.Get("uid") != value.Int(0) || !slices.Contains(groups, root.Get("name")) {
		t.Errorf("got %s", value.Repr(root))
	}
	for function, want := range map[string]value.Value{"user.getent": root, "user.list_users": value.String("root")} {
		result, err := decltest.Call(t, env, function)
		if all, _ := value.Items(result.Value); !value.Contains(all, want) {
			t.Errorf("%s lacks root: %v", function, err)
		}
	}
}
