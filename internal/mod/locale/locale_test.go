package locale

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestWithLocaledef(t *testing.T) {
	testenv.NeedPrograms(t, "locale-gen")
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		decltest.WriteTree(t, "/etc", map[string]string{"locale.gen": "# ga_IE ISO-8859-1\n", "default/locale": "LANG=C\nLC_TIME=C\n"})
		decltest.Refuses(t, env, "locale.system", "{name: ga_IE}", "not compiled")
		decltest.Converge(t, env, "locale.present", "{name: ga_IE}")
		decltest.Converge(t, env, "locale.system", "{name: ga_IE}")
		decltest.Refuses(t, env, "locale.present", "{name: xx_YY.UTF-8}", "not defined")
		decltest.Refuses(t, env, "locale.system", "{name: 'C$(id)'}", "not the name")
		decltest.FileHolds(t, "/etc/locale.gen", "ga_IE ISO-8859-1\n")
		decltest.FileHolds(t, "/etc/default/locale", "LANG=\"ga_IE\"\nLC_TIME=C\n")
		decltest.Expect(t, env, "locale.avail | C.UTF-8 UTF-8 => True")
	})
}
