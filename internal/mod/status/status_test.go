package status

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Grains: "{num_cpus: 3}"})
	decltest.Expect(t, env, `
		status.nproc => 3
		status.time | format=100%% => '100%'
		status.diskusage | no-such-type => {}
		status.diskusage | /no/such/path => error: no such file
	`)
}

func TestReportsOnThisMachine(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	for _, c := range []struct{ function, path, kind string }{
		{"status.uptime", "seconds", "int"},
		{"status.loadavg", "15-min", "float"},
		{"status.meminfo", "MemTotal:value", "str"},
		{"status.vmstats", "nr_free_pages", "int"},
		{"status.cpustats", "cpu:idle", "int"},
		{"status.netdev", "lo:tx_compressed", "int"},
	} {
		result, err := decltest.Call(t, env, c.function)
		if got, _ := value.Traverse(result.Value, c.path, ":"); value.TypeOf(got) != c.kind {
			t.Errorf("%s: %s is %s, %v", c.function, c.path, value.Repr(got), err)
		}
	}
}
