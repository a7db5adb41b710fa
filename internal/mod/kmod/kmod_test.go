package kmod

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestWithStandIns(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		decltest.WriteTree(t, "/", map[string]string{"etc/modules": "# mine\nb\n", "tmp/loaded": ""})
		decltest.OnlyPrograms(t, map[string]string{
			"lsmod":    "echo Module Size Used by; /bin/cat /tmp/loaded",
			"modprobe": `[ "$1" != none ] || { echo not found >&2; exit 1; }; /bin/grep -q "^$1 " /tmp/loaded || echo "$1 1 0" >>/tmp/loaded`,
			"rmmod":    `/bin/sed -i "/^$1 /d" /tmp/loaded`,
		})
		decltest.Converge(t, env, "kmod.present", "{name: a-a}")
		decltest.Converge(t, env, "kmod.present", "{name: both, mods: [a-a, b], persist: true}")
		decltest.Converge(t, env, "kmod.absent", "{name: b, persist: true}")
		decltest.Refuses(t, env, "kmod.present", "{name: none, persist: true}", "not found")
		decltest.Refuses(t, env, "kmod.present", "{name: -r}", "one word")
		decltest.FileHolds(t, "/etc/modules", "# mine\n#b\na-a\n")
		decltest.Expect(t, env, "kmod.mod_list => ['a_a']")
	})
}
