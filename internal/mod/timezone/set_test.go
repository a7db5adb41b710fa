package timezone

import (
	"os"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestSystem(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		decltest.OnlyPrograms(t, map[string]string{"timedatectl": `echo "$*" >>/tmp/calls`})
		decltest.WriteTree(t, "/etc", map[string]string{"timezone": "", "adjtime": ""})
		decltest.Converge(t, env, "timezone.system", "{name: Asia/Tokyo, utc: false}")
		decltest.FileHolds(t, "/etc/timezone", "Asia/Tokyo\n")
		decltest.FileHolds(t, adjtime, "0.0 0 0.0\n0\nLOCAL\n")
		decltest.Refuses(t, env, "timezone.system", "{name: Asia}", "does not exist")
		decltest.Refuses(t, env, "timezone.system", "{name: ../../../etc/passwd}", "not the name")
		testenv.Check(t, os.MkdirAll("/run/systemd/system", 0o755))
		decltest.Expect(t, env, `timezone.get_hwclock => 'localtime'
			timezone.zone_compare | Europe/Paris => False
			timezone.set_zone | Europe/Paris => True
			timezone.set_hwclock | UTC => True`)
		decltest.FileHolds(t, "/tmp/calls", "set-timezone Europe/Paris\nset-local-rtc false\n")
	})
}
