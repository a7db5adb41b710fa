package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// awaitMine waits until a master holds the entries, given as JSON without spaces.
func (f *fleet) awaitMine(master *localfleet.Node, minion, want string) {
	f.t.Helper()
	testenv.Eventually(f.t, "the mine of "+minion+" is "+want, func() bool {
		output := f.succeeds(master, "run", "cache.mine", minion, "--out=json").text
		return strings.Join(strings.Fields(output), "") == fmt.Sprintf(`{%q:%s}`, minion, want)
	})
}

func TestMineReachesAMasterThatWasDownOrHasLostIt(t *testing.T) {
	f := newFleet(t, "web1")
	web1, other := f.Minions[0], testenv.Must(localfleet.New(f.Path("bin", "brine")))(t)
	t.Cleanup(func() { f.check(other.Close()) })
	f.start(f.Master)
	f.check(other.Master.Configure(fmt.Sprintf("root_dir: /\npki_dir: %q\ndata_dir: %q\nsock_dir: %[2]q\ncachedir: %[2]q\nlog_file: /dev/null\npidfile: %q",
		f.Master.Path("pki"), other.Master.Path("data"), other.Master.Path("pid"))))
	f.start(other.Master)
	f.check(web1.Configure(fmt.Sprintf("master: [%s, %s]\nmine_functions: {test.ping: []}", f.Address(), other.Address())))
	f.start(web1)
	f.awaitMine(f.Master, "web1", `{"test.ping":true}`)
	f.awaitMine(other.Master, "web1", `{"test.ping":true}`)

	other.Master.Crash()
	f.succeeds(f.Master, "exec", "web1", "mine.send", "test.echo", "sent").has("True")
	f.succeeds(web1, "call", "mine.delete", "test.ping")
	f.succeeds(web1, "call", "mine.get", "web1", "test.echo,test.ping").has("sent").lacks("True")
	f.start(other.Master)
	f.awaitMine(other.Master, "web1", `{"test.echo":"sent"}`)

	f.succeeds(f.Master, "key", "-y", "-d", "web1")
	f.awaitMine(f.Master, "web1", `{"test.echo":"sent"}`)
}

func TestMineChangesWithoutTheDaemon(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	f.start(f.Master)
	f.succeeds(web1, "call", "mine.send", "test.echo", "direct")
	f.succeeds(web1, "call", "--local", "mine.send", "test.echo", "private")
	f.succeeds(web1, "call", "--local", "mine.get", "id:web1", "test.echo", "grain").has("private")
	f.succeeds(web1, "call", "--local", "mine.get", "db*", "test.echo").lacks("private")
	f.succeeds(web1, "call", "mine.send", "test.ping")
	f.succeeds(f.Master, "run", "mine.get", "*", "test.echo").has("direct")

	f.Master.Crash()
	f.succeeds(web1, "call", "mine.delete", "test.ping")
	f.check(f.Start(f.ctx))
	f.awaitMine(f.Master, "web1", `{"test.echo":"direct"}`)
}

func TestMineFunctionsRunAtTheirIntervalAndFailAlone(t *testing.T) {
	f := newFleet(t, "web1", "idle")
	f.write("version", "1")
	f.write("pillar/top.sls", "base: {'*': [mine]}")
	f.write("pillar/mine.sls", `mine_functions:
  no.such: []
  huge: [{mine_function: cmd.run}, "head -c 1000000 /dev/zero | od -v", {python_shell: True}]
  version: {mine_function: file.read, path: $DIR/version}`)
	f.check(f.Minions[0].Configure("mine_interval: 0.02"))
	f.check(f.Minions[1].Configure("mine_interval: 0.02\nmine_enabled: False"))
	f.check(f.Start(f.ctx))
	f.awaitMine(f.Master, "web1", `{"version":"1"}`)
	f.write("version", "2")
	f.awaitMine(f.Master, "web1", `{"version":"2"}`)
	f.awaitLog(f.Minions[0], "a mine function failed name=no.such")
	f.awaitLog(f.Minions[0], "a mine entry was refused name=huge")
	f.awaitMine(f.Master, "idle", `{}`)

	f.succeeds(f.Master, "run", "mine.update", "idle").has("True")
	f.awaitMine(f.Master, "idle", `{"version":"2"}`)
	f.succeeds(f.Master, "run", "cache.clear_mine_func", "idle", "clear_mine_func_flag=version")
	f.succeeds(f.Master, "exec", "idle", "mine.send", "test.ping")
	f.awaitMine(f.Master, "idle", `{"test.ping":true}`)
	f.succeeds(f.Master, "run", "cache.clear_mine", "idle")
	f.awaitMine(f.Master, "idle", `{}`)
}

func TestTemplatesOnTheMasterReadTheMine(t *testing.T) {
	f := startFleet(t, "web1", "db1")
	f.succeeds(f.Master, "exec", "db1", "mine.send", "test.echo", "hunter2", "allow_tgt=web1")
	f.write("pillar/top.sls", "base: {'*': [own]}")
	f.write("pillar/own.sls", `own: {{ salt['mine.get']('db1', 'test.echo').get('db1', 'hidden') }}
masters: {{ salt.saltutil.runner('mine.get', tgt='db1', fun='test.echo').db1 }}`)
	f.succeeds(f.Master, "exec", "web1", "pillar.items", "--out=json").has(`"own": "hunter2"`)
	f.succeeds(f.Master, "exec", "db1", "pillar.items", "--out=json").has(`"own": "hidden"`, `"masters": "hunter2"`)
	f.write("salt/orch.sls", "show: {test.show_notification: [{text: {{ salt['mine.get']('db1', 'test.echo').db1 }} }]}")
	f.succeeds(f.Master, "run", "state.orchestrate", "orch").has("hunter2")
	f.fails(f.Master, "exec", "web1", "saltutil.runner", "mine.get").has("only on the master")
}

func TestPillarsThatCallRunnersDoNotWaitForEachOther(t *testing.T) {
	f := startFleet(t, "web1", "db1")
	compiles := 4*runtime.GOMAXPROCS(0) + 1
	if compiles > 100 {
		t.Skip("it would take too many processes to fill every slot of this machine's master")
	}
	f.write("pillar/top.sls", "base: {'caller*': [outer], db1: [inner]}")
	f.write("pillar/inner.sls", "inner: found")
	f.write("pillar/outer.sls", fmt.Sprintf(`{%% do salt['cmd.shell'](%q) %%}
outer: {{ salt.saltutil.runner('pillar.show_pillar', minion='db1').inner }}`, f.gated("x")))
	var waits []func() printed
	for i := range compiles { // one minion cannot fill the slots
		_, wait := f.background(testenv.Must(f.AddMinion(fmt.Sprint("caller", i)))(t), "call", "pillar.items")
		waits = append(waits, wait)
	}
	f.awaitRuns(strings.Repeat("x\n", compiles-1))
	f.open()
	for _, wait := range waits {
		wait().has("found")
	}

	f.write("pillar/inner.sls", "{{ salt.saltutil.runner('pillar.show_pillar', minion='db1') | json }}")
	testenv.Must(f.Master.Run(f.ctx, "exec", "db1", "pillar.items"))(t)
	f.awaitLog(f.Master, "have called each other")
}
