package hosts

import (
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestStatesAndFunctions(t *testing.T) {
	path := t.TempDir() + "/hosts"
	decltest.WriteTree(t, "", map[string]string{path: "\ufeff# mine\r\n\r\n192.0.2.1 a b # kept\r\n192.0.2.2 c\r\n"})
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}, Config: "{hosts.file: " + path + "}"})
	decltest.Converge(t, env, "host.present", "{name: c, ip: [192.0.2.3, 192.0.2.4], comment: new, clean: true}")
	decltest.Converge(t, env, "host.absent", "{name: c, ip: [192.0.2.4, 192.0.2.9]}")
	decltest.Converge(t, env, "host.only", "{name: 192.0.2.1, hostnames: [b, d]}")
	decltest.Refuses(t, env, "host.present", `{name: "e\n192.0.2.6 f", ip: 192.0.2.5}`, "single line")
	decltest.Refuses(t, env, "host.present", "{name: e, ip: }", "empty")
	decltest.Expect(t, env, `hosts.get_ip | d => '192.0.2.1'
		hosts.get_alias | 192.0.2.1 => ['b', 'd']
		hosts.has_pair | 192.0.2.3 | b => False
		hosts.set_comment | 192.0.2.9 | x => False
		dnsutil.hosts_append | `+path+` | 192.0.2.1 | b,e => 'The following line was added to `+path+`:\n192.0.2.1 e'
		dnsutil.hosts_remove | `+path+` | e => None`)
	decltest.FileHolds(t, path, "\ufeff# mine\r\n\r\n192.0.2.1\t\tb d\t\t# kept\r\n192.0.2.3\t\tc\t\t# new\r\n")
}

func TestAHostsFileThatIsAMountPoint(t *testing.T) {
	testenv.InSandbox(t, func() {
		decltest.WriteTree(t, "/tmp", map[string]string{"hosts": ""})
		testenv.Check(t, syscall.Mount("/tmp/hosts", "/etc/hosts", "", syscall.MS_BIND, ""))
		decltest.Converge(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}}), "host.present", "{name: a, ip: 192.0.2.1}")
		decltest.FileHolds(t, "/tmp/hosts", "192.0.2.1\t\ta\n")
	})
}

func TestThePillarCanNameTheFile(t *testing.T) {
	dir := t.TempDir()
	decltest.WriteTree(t, dir, map[string]string{"hosts": "10.0.0.9 elsewhere\n"})
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}, Pillar: "hosts.file: " + dir + "/hosts"})
	decltest.Expect(t, env, "hosts.get_ip | elsewhere => '10.0.0.9'")
}

func TestALockOnTheFolderHoldsNoEditUp(t *testing.T) {
	dir := t.TempDir()
	defer testenv.Must(host.Open().LockDir(dir))(t)() // as any user can take on /etc
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, config.Module}, Config: "hosts.file: " + dir + "/hosts"})
	decltest.Converge(t, env, "host.present", "{name: web, ip: 10.0.0.9}")
}
