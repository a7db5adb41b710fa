package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// withIndependentMasters starts two masters with their own ledgers and keys, and a minion of both.
func withIndependentMasters(t *testing.T, settings string) (f *fleet, second, minion *localfleet.Node) {
	f = newFleet(t, "web1")
	second, minion = testenv.Must(f.AddMaster("second"))(t), f.Minions[0]
	f.check(os.Remove(second.Path("pki", identity.ClusterKeyFile)))
	f.check(minion.Configure(fmt.Sprintf("master: [%q, %q]\nmine_functions: {test.echo: [mined]}\n%s", f.Address(), second.Address(), settings)))
	f.start(f.Master)
	f.start(second)
	f.check(minion.Start())
	f.awaitServes(f.Master)
	return f, second, minion
}

func (f *fleet) awaitPrints(n *localfleet.Node, want string, args ...string) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprintf("%q on %s prints %s", args, n.Name, want), func() bool {
		return strings.Contains(testenv.Must(n.Run(f.ctx, args[0], args[1:]...))(f.t).Stdout, want)
	})
}

func (f *fleet) awaitServes(master *localfleet.Node) {
	f.t.Helper()
	f.awaitPrints(master, "True", "exec", "-t1", "web1", "test.ping")
}

func TestIndependentMastersAllServeAtOnce(t *testing.T) {
	f, second, minion := withIndependentMasters(t, "")
	f.awaitServes(second)
	for _, master := range f.Masters {
		f.awaitPrints(master, "mined", "run", "mine.get", "web1", "test.echo")
	}
	f.succeeds(f.Master, "exec", "web1", "status.ping_master", second.Address()).has("True")
	f.Master.Crash()
	f.succeeds(second, "exec", "web1", "status.master").has("True")
	f.succeeds(minion, "call", "status.master", f.Address()).has("False")
}

func TestFailoverLeavesAPausedMasterAndFailsBack(t *testing.T) {
	f, second, minion := withIndependentMasters(t, "master_type: failover\nmaster_alive_interval: 0.2\nmaster_failback: True")
	f.succeeds(second, "key", "-L").lacks("web1")
	jid := f.send("web1", "cmd.run", f.gated("once"))
	f.awaitRuns("once\n")
	f.check(f.Master.Pause())
	f.awaitServes(second)
	f.awaitPrints(second, "mined", "run", "mine.get", "web1", "test.echo")
	f.open()
	f.succeeds(minion, "call", "test.echo", "reported")
	f.succeeds(second, "run", "jobs.list_jobs").has("reported").lacks("cmd.run")
	f.check(f.Master.Resume())
	f.awaitState(jid, job.Succeeded).has("passed")
	f.wantFile("runs", "once\n")
}

func TestFailoverStaysWithTheMasterThatWorks(t *testing.T) {
	f, second, minion := withIndependentMasters(t, "master_type: failover")
	f.Master.Crash()
	f.awaitServes(second)
	f.start(f.Master)
	f.succeeds(minion, "call", "test.echo", "reported")
	f.succeeds(second, "run", "jobs.list_jobs").has("reported")
	second.Crash()
	f.awaitServes(f.Master)
}

func TestLargeResultsAreUploaded(t *testing.T) {
	f := startFleet(t, "web1")
	var text strings.Builder
	for text.Len() < 1500_000 {
		text.WriteString(rand.Text())
	}
	f.write("large", text.String())
	f.succeeds(f.Master, "exec", "web1", "file.read", f.Path("large"), "--out=json").has(text.String())
	f.succeeds(f.Minions[0], "call", "cmd.run", "cat "+f.Path("large")).lacks("has not taken")
	f.succeeds(f.Master, "run", "jobs.list_jobs").has("cmd.run")
	testenv.Eventually(t, "the journal is empty", func() bool {
		return len(testenv.Must(os.ReadDir(f.Minions[0].Path("data", "journal", "open")))(t)) == 0
	})
}

// withSiblings starts two masters on one ledger, and a minion of both.
func withSiblings(t *testing.T, settings string) (f *fleet, second, minion *localfleet.Node) {
	f = newFleet(t, "web1")
	second, minion = testenv.Must(f.AddMaster("second"))(t), f.Minions[0]
	ledger := fmt.Sprintf("ledger: %q\n", testenv.NeedPostgres(t).Connection())
	for _, master := range f.Masters {
		f.check(master.Configure(ledger + "reactor: [{'salt/beacon/*': [salt://count.sls]}, {'salt/minion/*/start': [salt://count.sls]}]"))
	}
	f.write("salt/count.sls", `count: {local.cmd.run: [{tgt: web1}, {arg: ["echo {{ tag }} >> $DIR/events"]}]}`)
	f.start(f.Master)
	f.start(second)
	f.check(minion.Configure(fmt.Sprintf("master: [%q, %q]\nlog_level: info\n%s", f.Address(), second.Address(), settings)))
	f.start(minion)
	return f, second, minion
}

func TestARunWhoseMasterDiesGoesOnWithASibling(t *testing.T) {
	f, second, minion := withSiblings(t, "master_type: failover")
	f.write("pillar/top.sls", "base: {'*': [p]}")
	f.write("pillar/p.sls", "word: from the pillar")
	f.write("salt/late.txt", "{{ salt['pillar.items']().word }}"+strings.Repeat(" ", 2<<20)) // too large to be fetched ahead
	f.write("salt/run.sls", fmt.Sprintf("wait: {cmd.run: [{name: %q}]}\n$DIR/out: {file.managed: [{source: 'salt://late.txt'}, {template: jinja}]}", f.gated("once")))
	jid := f.send("web1", "state.apply", "run")
	f.awaitRuns("once\n")
	f.Master.Crash()
	f.open()
	f.Master = second
	f.awaitState(jid, job.Succeeded)
	printed{t, f.read("out")}.has("from the pillar")
	f.wantFile("runs", "once\n")
	f.succeeds(minion, "call", "pillar.get", "word").has("from the pillar")
}

func TestSiblingsGetJobsAndEventsOnce(t *testing.T) {
	f, second, minion := withSiblings(t, "beacons: {memusage: [{percent: 0}, {interval: 3600}]}")
	testenv.Eventually(t, "the minion has both masters", func() bool { return strings.Count(minion.Log(), "connected master=") >= 2 })
	testenv.Eventually(t, "the beacon has had its reaction", func() bool { return strings.Contains(f.read("events"), "memusage") })
	for _, master := range f.Masters {
		f.succeeds(master, "exec", "web1", "cmd.run", "echo "+master.Name+" >> "+f.Path("runs"))
	}
	f.succeeds(minion, "call", "test.echo", "reported")
	f.wantFile("runs", "master\nsecond\n")
	jobs := f.succeeds(second, "run", "jobs.list_jobs", "--out=json").text
	for _, once := range []string{"reported", "memusage", "web1/start"} {
		if count := strings.Count(jobs, once); count != 1 {
			t.Errorf("%d jobs mention %s:\n%s", count, once, jobs)
		}
	}
}
