package system

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/mod/network"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestFunctions(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module(), network.Module, config.Module}})
		decltest.WriteTree(t, "/etc", map[string]string{"machine-info": "CHASSIS=vm\n", "hosts": "127.0.1.1 box.example.test box boxer\n"})
		decltest.Expect(t, env, `system.set_computer_name | crate => True
			system.set_computer_name | -F/etc/passwd => error: not a host name
			system.get_computer_name => 'crate'
			system.get_computer_desc => False
			system.set_computer_desc | a "b" $c => True
			system.get_computer_desc => 'a "b" $c'`)
		decltest.FileHolds(t, "/etc/hosts", "127.0.1.1\t\tcrate.example.test crate boxer\n")
		decltest.FileHolds(t, "/etc/machine-info", "CHASSIS=vm\n"+`PRETTY_HOSTNAME="a \"b\" \$c"`+"\n")
		decltest.OnlyPrograms(t, map[string]string{"shutdown": `echo "$@"`, "halt": "echo halted"})
		decltest.Expect(t, env, `system.reboot => '-r now'
			system.shutdown | 5 => '-h 5'
			system.halt => 'halted'
			system.poweroff => error: poweroff is not installed`)
	})
}
