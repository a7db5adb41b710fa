package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// autoApplyWith sets a quick auto_apply block, with more keys in YAML's flow style.
func (f *fleet) autoApplyWith(keys string) {
	f.write("master/master.d/auto.conf", "auto_apply: {debounce_seconds: 0.1, batch_wait: 0, "+keys+"}\n")
}

// confSLS manages the file ID.NAME, with a Jinja expression as its content.
func confSLS(name, expression string) string {
	return fmt.Sprintf("$DIR/{{ grains.id }}.%s:\n  file.managed:\n    - contents: '{{ %s }}'\n", name, expression)
}

// startManaged starts the fleet and runs its first highstate.
func (f *fleet) startManaged(top, keys string) {
	f.write("salt/top.sls", top)
	f.autoApplyWith(keys)
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "-t", "60", "*", "state.apply")
}

func (f *fleet) rolloutStatus() *value.Map {
	return testenv.Must(value.ParseJSON(f.succeeds(f.Master, "run", "auto_apply.status", "--out=json").text))(f.t).(*value.Map)
}

// awaitRollout waits for a state and each minion's verdict, as in "idle web1:applied".
func (f *fleet) awaitRollout(want string) {
	f.t.Helper()
	testenv.Eventually(f.t, "the rollout is "+want, func() bool {
		status := f.rolloutStatus()
		got := status.Text("state")
		for minion := range status.Map("minions").Fields() {
			got += " " + minion + ":" + status.Map("minions").Map(minion).Text("verdict")
		}
		return got == want
	})
}

func (f *fleet) awaitContent(name, want string) {
	f.t.Helper()
	testenv.Eventually(f.t, name+" holds "+want, func() bool { return f.read(name) == want+"\n" })
}

func TestKillSwitchAndPauseLoseNoChange(t *testing.T) {
	f := newFleet(t, "web1")
	f.write("salt/app.sls", confSLS("conf", "1"))
	f.startManaged("base: {'*': [app]}", "enabled: False")
	f.write("salt/app.sls", confSLS("conf", "2"))
	f.awaitRollout("disabled web1:unchanged")
	f.autoApplyWith("enabled: True")
	f.awaitRollout("idle web1:applied")

	f.succeeds(f.Master, "run", "auto_apply.pause")
	f.write("salt/app.sls", confSLS("conf", "3"))
	f.awaitRollout("paused web1:pending")
	f.Master.Crash()
	f.start(f.Master)
	f.awaitRollout("paused web1:pending")
	f.wantFile("web1.conf", "2\n")
	f.succeeds(f.Master, "run", "auto_apply.resume")
	f.awaitContent("web1.conf", "3")

	f.autoApplyWith("enabled: False, batch: lots")
	f.awaitRollout("disabled web1:applied")
	printed{t, value.Repr(f.rolloutStatus().Get("errors"))}.has("batch")
}

func TestARenderErrorStopsAtTheCanaryAndAFixResumes(t *testing.T) {
	for _, file := range []string{"salt/app.sls", "pillar/data.sls"} {
		t.Run(file, func(t *testing.T) {
			f := newFleet(t, "web1", "web2")
			f.write("pillar/top.sls", "base: {'*': [data]}")
			f.write("pillar/data.sls", "port: 1\n")
			f.write("salt/app.sls", confSLS("conf", "pillar.port"))
			f.startManaged("base: {'*': [app]}", "enabled: True")
			sound := f.read(file)
			f.write(file, "\n{{ nosuch.name }}\n")
			f.awaitRollout("halted web1:failed web2:pending")
			printed{t, f.rolloutStatus().Map("minions").Map("web1").Text("detail")}.has(file[strings.Index(file, "/")+1:] + ":2")
			f.write(file, sound)
			f.awaitRollout("idle web1:unchanged web2:unchanged")
		})
	}
}

func TestGrainsAndMineDataReachTheirReaders(t *testing.T) {
	f := newFleet(t, "db1", "lb1", "new1", "web1")
	f.write("salt/web.sls", confSLS("conf", `grains.get("rack", "none")`))
	f.write("salt/lb.sls", confSLS("conf", `salt["mine.get"]("*", "port").values() | join`))
	f.write("salt/db.sls", confSLS("conf", "1"))
	f.write("salt/top.sls", "base: {web1: [web], lb1: [lb], db1: [db], new1: [db]}")
	f.autoApplyWith("enabled: True")
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "-t", "60", "-L", "db1,lb1,web1", "state.apply")
	f.succeeds(f.Master, "exec", "*", "grains.setval", "rack", "r7")
	f.awaitRollout("idle db1:unchanged lb1:unchanged new1:unmanaged web1:applied")
	f.wantFile("web1.conf", "r7\n")
	f.succeeds(f.Master, "exec", "web1", "mine.send", "port", "mine_function=test.echo", "text=p80")
	f.awaitRollout("idle db1:unchanged lb1:applied new1:unmanaged web1:unchanged")
	f.wantFile("lb1.conf", "p80\n")
}

func TestTheMapRoutesWatchedFoldersAndCalls(t *testing.T) {
	f := newFleet(t, "db1", "web1", "web2")
	f.write("salt/base.sls", confSLS("base", "1"))
	f.write("salt/site/init.sls", "include: [.conf]\n")
	f.write("salt/site/conf.sls", confSLS("site", "1"))
	f.startManaged("base: {'*': [base]}",
		"enabled: True, watch: {$DIR/salt/site: site}, map: {site: [{state: site, tgt: 'web*'}, {state: site, tgt: '( oops'}], all: [{highstate: True, tgt: '*'}]}")
	f.write("salt/base.sls", confSLS("base", "2"))
	f.write("salt/site/conf.sls", confSLS("site", "2"))
	f.awaitRollout("idle db1:unchanged web1:applied web2:applied")
	f.wantFile("web2.site", "2\n")
	f.wantFile("web2.base", "1\n")
	printed{t, value.Repr(f.rolloutStatus().Get("errors"))}.has("site")

	f.succeeds(f.Master, "run", "auto_apply.notify", "all.motd", "node=db1")
	f.awaitRollout("idle db1:applied web1:unchanged web2:unchanged")
	f.wantFile("db1.base", "2\n")
	f.wantFile("web1.base", "1\n")
}

func TestScheduledHighstatesRespectAHalt(t *testing.T) {
	for name, configure := range map[string]func(*fleet){
		"the backstop": func(f *fleet) { f.autoApplyWith("enabled: True, highstate_interval_hours: 0.0001") },
		"the minion's own": func(f *fleet) {
			f.succeeds(f.Master, "exec", "web2", "schedule.add", "often", "function=state.apply", "seconds=1", "job_kwargs={queue: True}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "web1", "web2")
			f.write("pillar/top.sls", "base: {'*': [data]}")
			f.write("pillar/data.sls", "port: 1\n")
			f.write("salt/app.sls", confSLS("conf", `"good" ~ pillar.port`))
			f.startManaged("base: {'*': [app]}", "enabled: False")
			f.write("pillar/data.sls", "port: 2\n")
			f.write("salt/app.sls", confSLS("conf", `"bad" ~ pillar.port`)+"check: test.fail_without_changes\n")
			f.autoApplyWith("enabled: True")
			f.awaitRollout("halted web1:failed web2:pending")
			f.check(os.Remove(f.Path("web2.conf")))
			configure(f)
			f.awaitContent("web2.conf", "good1")
			f.awaitRollout("halted web1:failed web2:pending")
		})
	}
}

func TestAStuckRunCountsAsFailedUntilItReturns(t *testing.T) {
	f := newFleet(t, "web1", "web2")
	f.write("salt/app.sls", confSLS("conf", "1"))
	f.startManaged("base: {'*': [app]}", "enabled: True, run_timeout_seconds: 1")
	f.gatedState("app")
	f.awaitRollout("halted web1:failed web2:pending")
	f.awaitLog(f.Master, "stuck")
	f.open()
	f.awaitRollout("idle web1:applied web2:applied")
	f.wantFile("runs", "app\napp\n")
}

func TestAChangeThatTriggersItselfIsDamped(t *testing.T) {
	f := newFleet(t, "web1")
	f.write("salt/count", "")
	f.write("salt/app.sls", confSLS("conf", "1"))
	f.startManaged("base: {'*': [app]}", "enabled: True")
	f.write("salt/app.sls", "{% import_text 'count' as count %}\nloop: {cmd.run: [{name: 'echo {{ count | length }} >> $DIR/salt/count'}]}\n")
	testenv.Eventually(t, "it is damped", func() bool { return value.Truthy(f.rolloutStatus().Get("damped")) })
	f.awaitRollout("idle web1:applied")
	if runs := strings.Count(f.read("salt/count"), "\n"); runs != 6 {
		t.Errorf("it ran %d times, want once for the edit and five times for itself", runs)
	}
}

func TestAQueuedRunSeesTheFilesAsTheyWereSent(t *testing.T) {
	f := startFleet(t, "web1")
	f.gatedState("first")
	f.write("salt/app.sls", confSLS("conf", `"sent"`))
	f.send("web1", "state.apply", "first")
	f.awaitRuns("first\n")
	f.send("web1", "state.apply", "app", "queue=True")
	f.write("salt/app.sls", confSLS("conf", `"later"`))
	f.open()
	f.awaitContent("web1.conf", "sent")
}

func TestAHighstateByHandIsCheckedOnlyAgainstWhatTriggers(t *testing.T) {
	for _, c := range []struct{ file, before, after string }{
		{"salt/app.sls", confSLS("conf", "pillar.port"), confSLS("conf", "2")},
		{"pillar/data.sls", "port: 1", "port: 2"},
	} {
		for _, ignored := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s ignored=%t", c.file, ignored), func(t *testing.T) {
				f := newFleet(t, "web1")
				f.write("pillar/top.sls", "base: {'*': [data]}")
				f.write("pillar/data.sls", "port: 1")
				f.write("salt/app.sls", confSLS("conf", "pillar.port"))
				f.startManaged("base: {'*': [app]}", "enabled: False")
				f.write(c.file, c.after)
				if !ignored {
					f.succeeds(f.Master, "exec", "web1", "state.apply")
					f.write(c.file, c.before)
					f.autoApplyWith("enabled: True")
					f.awaitContent("web1.conf", "1")
					return
				}
				f.autoApplyWith("enabled: True, ignore: [app.sls, data.sls]")
				f.awaitRollout("idle web1:unchanged")
				testenv.Eventually(t, "the highstate has been checked", func() bool { return !value.Truthy(f.rolloutStatus().Get("checking")) })
				f.awaitRollout("idle web1:unchanged")
				f.wantFile("web1.conf", "1\n")
			})
		}
	}
}

func TestAHighstateThatReachedNoMasterSaysNothingOfTheMinion(t *testing.T) {
	f := newFleet(t, "web1")
	f.fails(f.Minions[0], "call", "-t", "0", "state.apply").has("connection refused").lacks("desc =")
	f.autoApplyWith("enabled: True")
	f.check(f.Start(f.ctx))
	testenv.Eventually(t, "its result is delivered", func() bool { return strings.Contains(f.succeeds(f.Master, "jobs").text, "state.apply") })
	// Reports are learnt in order, so this one's revision comes after that result.
	f.succeeds(f.Master, "run", "auto_apply.notify")
	testenv.Eventually(t, "there is a second revision", func() bool { return f.rolloutStatus().Text("revision") == "2" })
	f.awaitRollout("idle web1:unmanaged")
}
