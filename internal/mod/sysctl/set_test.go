package sysctl

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

// Only parameters under net belong to the sandbox.
func TestPresent(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		decltest.WriteTree(t, "/etc", map[string]string{"sysctl.conf": "# mine\r\nnet/ipv4/ip_default_ttl=9\r\n"})
		decltest.Converge(t, env, "sysctl.present", "{name: net.ipv4.ip_default_ttl, value: 70}")
		decltest.Converge(t, env, "sysctl.present", "{name: net.ipv4.ip_local_port_range, value: 2000 60000, config: /etc/new/a.conf}")
		decltest.Refuses(t, env, "sysctl.present", "{name: net.ipv4.ip_default_ttl, value: 999}", "invalid argument")
		decltest.Refuses(t, env, "sysctl.present", `{name: net.ipv4.ip_default_ttl, value: "1\nnet.x = 1"}`, "single line")
		decltest.Refuses(t, env, "sysctl.present", "{name: net.none, value: 1}", "does not exist")
		decltest.FileHolds(t, "/etc/sysctl.conf", "# mine\r\nnet.ipv4.ip_default_ttl = 70\r\n")
		decltest.Expect(t, env, `sysctl.persist | net.ipv4.ip_default_ttl | 70 => 'Already set'
			sysctl.assign | net.ipv4.ip_default_ttl | 71 => {'net.ipv4.ip_default_ttl': '71'}
			sysctl.get | net.ipv4.ip_default_ttl => '71'
			sysctl.show | /etc/sysctl.conf => {'net.ipv4.ip_default_ttl': '70'}`)
	})
}
