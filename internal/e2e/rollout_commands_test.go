package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

const (
	siteTop = "base: {'web*': [site], db1: [store]}\n"
	siteSLS = `site file:
  file.managed:
    - name: $DIR/{{ grains.id }}.conf
    - contents: port {{ pillar.port }}
`
	storeSLS = `store file:
  file.managed:
    - name: $DIR/db1.conf
    - contents_pillar: password
`
)

// siteFleet has applied a small tree on every minion but fresh1. More settings go in the auto_apply block.
func siteFleet(t *testing.T, settings string, minions ...string) *fleet {
	f := newFleet(t, minions...)
	f.check(f.Master.Configure("auto_apply: {enabled: True, debounce_seconds: 0.3, batch_wait: 0, " + strings.ReplaceAll(settings, "$DIR", f.Dir) + "}\n"))
	f.write("salt/top.sls", siteTop)
	f.write("salt/site.sls", siteSLS)
	f.write("salt/store.sls", storeSLS)
	f.write("pillar/top.sls", "base: {'*': [data]}\n")
	f.write("pillar/data.sls", "{port: 80, password: first-secret}\n")
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "-C", "not fresh1", "state.apply")
	return f
}

// exits runs a command on the master, and wants one exit code.
func (f *fleet) exits(want int, args ...string) printed {
	f.t.Helper()
	output := testenv.Must(f.Master.Run(f.ctx, args[0], args[1:]...))(f.t)
	if f.t.Logf("brine %s\n%s%s", strings.Join(args, " "), output.Stderr, output.Stdout); output.Code != want {
		f.t.Fatalf("%q exited with %d, want %d", args, output.Code, want)
	}
	return printed{f.t, output.Stdout + output.Stderr}
}

func (p printed) decode(into any) {
	p.t.Helper()
	testenv.Check(p.t, json.Unmarshal([]byte(p.text), into))
}

func (f *fleet) awaitStatus(text string) {
	f.t.Helper()
	testenv.Eventually(f.t, "the status shows "+text, func() bool { return strings.Contains(f.succeeds(f.Master, "rollout", "status").text, text) })
}

func TestWatchWhyAndHistoryTraceAChange(t *testing.T) {
	f := siteFleet(t, "", "web1", "web2", "db1", "fresh1")
	f.write("pillar/data.sls", "{port: 81, password: first-secret}\n")
	f.exits(0, "rollout", "watch").has("wave 1, canary", "2 of 2 nominated minions done", "2 applied, 1 unchanged, 1 unmanaged").lacks("\x1b")
	f.wantFile("web2.conf", "port 81\n")

	var history []struct {
		Revision json.Number
		Causes   []struct{ Subject string }
		Minions  map[string]struct{ Verdict, JID string }
	}
	f.exits(0, "rollout", "history", "--out=json").decode(&history)
	newest := history[0]
	if newest.Causes[0].Subject != f.Path("pillar/data.sls") || len(newest.Minions) != 2 || newest.Minions["web1"].Verdict != "applied" {
		t.Fatalf("the newest revision is %+v", newest)
	}
	jid := newest.Minions["web1"].JID
	f.exits(0, "rollout", "history").has("2 applied", "auto-apply began")
	f.exits(0, "rollout", "history", newest.Revision.String()).has(jid)
	f.exits(0, "why", "web1").has("web1: applied", "pillar/data.sls", "it read pillar port", jid, "site file", "its arguments changed")
	f.exits(0, "why", "db1").has("unchanged: it read nothing that changed")
	f.exits(0, "why", "fresh1").has("unmanaged: it has never run a highstate")

	f.write("salt/site.sls", siteSLS+"{# only a comment #}\n")
	f.exits(0, "rollout", "watch")
	f.exits(0, "why", "web1").has("none of its states changed", "it read salt://site.sls")
	f.exits(0, "why", "web1", "site file").has(jid)
	f.exits(0, "why", "web1", "other").has("No auto-apply on record")
	f.exits(1, "why", "wbe1").has("no accepted minion", "web1")
	f.exits(1, "rollout", "history", "99").has("there is no revision 99")
	f.exits(64, "rollout", "history", "newest")
	f.exits(64, "rollout", "stauts")
}

func TestPlanShowsACheckoutAndAppliesNothing(t *testing.T) {
	f := siteFleet(t, "", "web1", "web2", "web3", "db1")
	f.check(f.Minions[2].Stop())
	f.exits(0, "rollout", "watch")
	before := f.exits(0, "rollout", "history", "--out=json").text
	f.exits(0, "plan").has("4 unaffected")

	f.write("checkout/salt/top.sls", siteTop)
	f.write("checkout/salt/site.sls", siteSLS)
	f.write("checkout/salt/store.sls", storeSLS)
	f.write("checkout/pillar/top.sls", "base: {'*': [data]}\n")
	f.write("checkout/pillar/data.sls", "{port: 81, password: second-secret}\n")
	f.exits(3, "plan", f.Path("checkout")).has("web1: would change", "-port 80", "+port 81", "web3: affected but offline", "hidden").lacks("-secret")
	f.exits(0, "plan", "--pillar-root", "../checkout/pillar", "--target", "db1", "--out=json").has(`"change": 1`).lacks("-secret", "web1")

	f.write("checkout/salt/site.sls", siteSLS+"greet: {cmd.run: [{name: \"echo \\e[2J > $DIR/greeted\"}]}\n")
	f.exits(0, "plan", f.Path("checkout/salt"), "-L", "--target", "web1,web2").has("web1, web2: would change", "greet (cmd.run in site)").lacks("\x1b")
	f.write("checkout/salt/store.sls", "{{ pillar.password }}: {}\n{{ pillar.password }}: {}\n")
	f.exits(1, "plan", f.Path("checkout/salt"), "--target", "db1").has("db1: would fail", "store.sls").lacks("-secret")

	f.exits(1, "plan", f.Path("web1")).has("has no top.sls")
	f.exits(1, "plan", f.Path("pillar")).has("is a pillar root")
	f.exits(64, "plan", "--pillar", f.Path("checkout/pillar")).has("--pillar-root")
	f.exits(1, "plan", f.Path("absent")).has("no such file")
	f.exits(1, "plan", f.Path("checkout"), "--replace", "/elsewhere").has("in neither file_roots nor pillar_roots")
	f.exits(1, "plan", "--target", "nobody").has("no accepted minion matches")

	f.wantFile("web1.conf", "port 80\n")
	f.wantFile("greeted", "")
	f.exits(0, "rollout", "watch").has("4 unchanged")
	if after := f.exits(0, "rollout", "history", "--out=json").text; after != before {
		t.Errorf("the plans changed the history from\n%s\nto\n%s", before, after)
	}
	// Had a plan moved the baseline, this change would seem to be applied already.
	f.write("pillar/data.sls", "{port: 81, password: first-secret}\n")
	f.exits(3, "rollout", "watch").has("2 applied", "it is offline")
	f.wantFile("web1.conf", "port 81\n")
}

func TestPlanNeedsNoAutoApplyAndReplacesAnyFolder(t *testing.T) {
	f := newFleet(t, "web1")
	f.write("master/master.d/roots.conf", "file_roots: {base: [$DIR/salt, $DIR/formulas]}\n")
	f.write("salt/top.sls", siteTop)
	f.write("formulas/site.sls", "first: test.nop\n")
	f.write("checkout/site.sls", "second: test.succeed_with_changes\n")
	f.check(f.Start(f.ctx))
	f.exits(0, "plan").has("web1: unmanaged")
	f.succeeds(f.Master, "exec", "web1", "state.apply")
	f.awaitStatus("1 unchanged")
	f.exits(0, "plan", f.Path("checkout"), "--replace", f.Path("formulas")).has("formulas/site.sls", "second (test.succeed_with_changes in site)")
	f.exits(3, "rollout", "watch").has("has no revision")
	f.exits(0, "why", "web1").has("no auto_apply setting")
}

func TestPlanFollowsTheMapAndHold(t *testing.T) {
	f := siteFleet(t, `hold: [site], watch: {"$DIR/pillar": app, "$DIR/salt": ""}, map: {app: [{highstate: True, tgt: db1}]}`, "web1", "db1")
	f.exits(0, "rollout", "pause").has("Paused")
	f.write("db1.conf", "drifted\n")
	f.write("pillar/data.sls", "{port: 80, password: first-secret, other: 1}\n")
	f.exits(0, "plan").has("db1: would change", "the map sends 'app'", "1 unaffected").lacks("-secret")
	f.write("salt/site.sls", siteSLS+"    - mode: 600\n")
	f.exits(0, "plan").has("web1: would wait for a highstate", "db1: would change")
	f.exits(3, "rollout", "watch").has("paused", "2 pending")
	f.exits(0, "why", "db1").has("pending: auto-apply is paused")
	f.wantFile("db1.conf", "drifted\n")
	f.exits(0, "rollout", "resume", "--out=json").has(`"state"`)
	f.exits(0, "rollout", "watch").has("1 held, 1 applied")
	f.exits(0, "why", "web1").has("held: changes in site are held")
}

func TestAHaltIsExplainedAndRetried(t *testing.T) {
	f := siteFleet(t, "", "web1", "web2")
	f.write("salt/site.sls", siteSLS+`check: {cmd.run: [{name: "printf '\\033[2Jbroken' >&2; test -e $DIR/mended"}]}`+"\n")
	f.exits(1, "rollout", "watch").has("halted", "1 failed, 1 pending", "check (", `\x1b[2Jbroken`, "brine rollout retry").lacks("\x1b")
	f.exits(0, "why", "web1").has("web1: failed").lacks("\x1b")
	f.exits(0, "why", "web2").has("pending: the rollout halted")
	f.write("pillar/data.sls", "{port: 81}\n")
	f.exits(1, "rollout", "watch")
	f.exits(0, "why", "web2").has("salt/site.sls (revision", "pillar/data.sls (revision")
	f.write("mended", "")
	f.exits(0, "rollout", "retry").has("Retrying web1")
	f.exits(0, "rollout", "watch").has("2 applied")
	f.exits(0, "rollout", "retry").has("no failed minion")
}

func TestHistoryAndPlansKeepSecrets(t *testing.T) {
	f := siteFleet(t, "", "db1")
	// The secret that a diff removes is no longer in the pillar.
	f.write("checkout/top.sls", "base: {'*': [data]}\n")
	f.write("checkout/data.sls", "{password: ''}\n")
	f.exits(0, "plan", "--pillar-root", f.Path("checkout")).has("db1: would change").lacks("-secret")
	for _, sls := range []string{"log in with {{ pillar.password }}: {cmd.run: []}\n", "{{ pillar.password }}: {}\n{{ pillar.password }}: {}\n"} {
		f.write("salt/store.sls", sls)
		f.exits(1, "rollout", "watch").has("store.sls:", "*****").lacks("-secret")
		f.exits(0, "rollout", "history", "--out=json").lacks("-secret")
		f.exits(0, "why", "db1").lacks("-secret")
	}
}

func TestAnInterruptedRunIsNotCalledFailed(t *testing.T) {
	f := siteFleet(t, "", "web1")
	f.gatedState("site")
	f.awaitRuns("site\n")
	f.awaitStatus("1 running")
	f.Minions[0].Crash()
	f.awaitStatus("1 pending")
	f.start(f.Minions[0])
	f.exits(1, "rollout", "watch").has("1 interrupted").lacks("failed")
	f.exits(0, "why", "web1").has("web1: interrupted").lacks("failed")
	f.exits(0, "rollout", "history").has("1 interrupted")
}

func TestWatchOutlivesItsMaster(t *testing.T) {
	f := siteFleet(t, "", "web1", "web2")
	f.gatedState("site")
	f.awaitRuns("site\n")
	watch := f.Master.Command(f.ctx, "rollout", "watch")
	log := testenv.Must(os.Create(f.Path("watched")))(t)
	defer log.Close()
	watch.Stdout, watch.Stderr = log, log
	f.check(watch.Start())
	shows := func(text string) {
		testenv.Eventually(t, "the watch shows "+text, func() bool { return strings.Contains(f.read("watched"), text) })
	}
	shows("1 running")
	f.Master.Crash()
	shows("The master does not answer")
	f.open()
	f.start(f.Master)
	if err := watch.Wait(); err != nil {
		t.Error(err)
	}
	printed{t, f.read("watched")}.has("2 applied").lacks("\x1b")
}
