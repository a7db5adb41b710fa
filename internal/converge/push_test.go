package converge_test

import (
	"strings"
	"testing"
)

const conf = "conf: {file.managed: [name: $DIR/conf, contents: one]}\n"

func TestOnlyTheChangedSLSRuns(t *testing.T) {
	m := newMinion(t, "a.sls", conf+"beside: test.nop", "b.sls", "other: test.succeed_with_changes")
	m.push().ran("").reports("", "")
	m.edit("a.sls", "one", "two")
	m.push().ran("conf* beside").reports("a", "").because("conf", "its arguments changed").because("beside", "another state in its SLS changed")
	m.files["a.sls"] = "# Neither a comment nor a later order is a change.\nfirst: test.nop\n" + m.files["a.sls"]
	m.push().ran("first conf beside").because("first", "it is new")
	m.edit("a.sls", "first: test.nop", "")
	m.push().ran("")
}

func TestTheClosureFollowsRequisitesBothWays(t *testing.T) {
	m := newMinion(t,
		"below.sls", "root: test.nop\nneeded: {test.nop: [require: [root]]}\nunneeded: test.nop",
		"a.sls", "conf: {file.managed: [name: $DIR/conf, contents: one, require: [needed]]}",
		"above.sls", `
watcher: {cmd.wait: [name: echo w, watch: [conf]]}
check: {cmd.run: [name: echo c, onchanges: [watcher]]}
listener: {cmd.wait: [name: echo l, listen: [conf]]}
bystander: test.nop`)
	m.edit("a.sls", "one", "two")
	m.push().ran("root needed conf* watcher* check* listener listener_listener*").reports("a", "")
	m.push().ran("")
}

func TestAPrereqRunsBeforeTheChange(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "drain: {cmd.run: [name: echo, prereq: [conf]]}")
	m.edit("a.sls", "one", "two")
	m.push("hold=[b]").ran("").reports("", "a")
	m.push().ran("drain* conf*")
}

func TestTheClosureFollowsNames(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "more: {file.append: [name: $DIR/conf, text: more]}", "c.sls", "other: test.nop")
	m.edit("a.sls", "one", "two")
	m.push().ran("conf* more*")
	m.files["b.sls"] = ""
	m.push().ran("conf*").because("conf", "another state with its name is gone")
	m.push().ran("")
}

func TestAChangeFromAnotherSLSCounts(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "extend: {conf: {file.managed: [contents: extended]}}")
	m.edit("a.sls", "one", "two")
	m.push().ran("")
	m.files["b.sls"] = ""
	m.push().ran("conf*").reports("a", "")
}

func TestARequisiteThatLosesItsTargetFails(t *testing.T) {
	for _, kind := range []string{"require", "listen"} {
		t.Run(kind, func(t *testing.T) {
			m := newMinion(t, "a.sls", conf, "b.sls", "user: {test.nop: ["+kind+": [file: conf]]}")
			m.files["a.sls"] = ""
			for range 2 {
				m.push().failure("conf").reports("b", "")
			}
			m.files["a.sls"] = conf
			m.push().ran("conf user").failure("")
		})
	}
}

func TestHold(t *testing.T) {
	m := newMinion(t, "db/init.sls", conf, "app.sls", "needs: {test.nop: [comment: one, require: [conf]]}\nfree: {test.nop: [comment: old]}")
	hold := "hold=['db*']"
	m.edit("app.sls", "one", "two")
	m.push(hold).ran("needs free").reports("app", "")

	m.edit("db/init.sls", "one", "two")
	m.edit("app.sls", "two", "three")
	m.edit("app.sls", "old", "new")
	m.push(hold).ran("free").reports("app", "app db/init").because("needs", "its arguments changed, but it is held")
	m.push(hold).ran("").reports("", "app db/init")
	m.call("state.apply").ran("conf* needs free")
	m.push(hold).ran("").reports("", "")
}

func TestAHeldWatcherReactsInTheNextHighstate(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "db.sls", "restart: {cmd.wait: [name: echo, watch: [conf]]}")
	m.edit("a.sls", "one", "two")
	m.push("hold=[db]").ran("conf*").reports("a", "db")
	m.push("hold=[db]").ran("").reports("", "db")
	m.call("state.apply").ran("conf restart*")
	m.call("state.apply").ran("conf restart")
}

func TestAMinionThatIsSwitchedOffHoldsEverything(t *testing.T) {
	m := newMinion(t, "a.sls", conf)
	m.edit("a.sls", "one", "two")
	m.grains = "state_runs_disabled: [highstate]"
	m.push().ran("").reports("", "a")
	m.grains, m.config = "", "test: True"
	m.push().ran("").reports("", "a")
	m.config = ""
	m.push().ran("conf*")
}

func TestScopeHighstate(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "b: test.nop", "c.sls", "c: test.nop")
	m.push("scope=highstate").ran("")
	m.edit("a.sls", "one", "two")
	if !m.push("scope=highstate").ran("conf* b c").reports("a", "").GetHighstate() {
		t.Error("a run of every state does not count as a highstate")
	}
	m.edit("a.sls", "two", "three")
	if m.push("scope=highstate", "hold=[c]").ran("conf* b").GetHighstate() {
		t.Error("a run without the held states counts as a highstate")
	}
}

func TestNothingRunsUntilEachSLSIsProven(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "b: {test.nop: [comment: one]}")
	m.edit("a.sls", "one", "two")
	m.edit("b.sls", "one", "two")
	if m.push("canary=False", "proven=[a]").ran("").reports("a b", "").GetRan() {
		t.Error("it says that it ran")
	}
	m.push("canary=False", "proven=[a, b]").ran("conf* b")
}

func TestTheMapsSLSRunsWithItsWatchers(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", "restart: {cmd.wait: [name: echo, watch: [conf]]}", "c.sls", "c: {test.nop: [comment: one]}")
	m.edit("a.sls", "one", "two")
	m.edit("c.sls", "one", "two")
	m.push("diff=False", "sls=[a]").ran("conf* restart*")
	m.push().ran("c")
}

func TestAPlanChangesNothing(t *testing.T) {
	m := newMinion(t, "a.sls", conf)
	m.edit("a.sls", "one", "two")
	if plan := m.push("test=True").ran("conf*").reports("a", ""); !plan.GetPlan() || plan.GetReads() != nil {
		t.Errorf("a plan's findings are %v", plan.Findings)
	}
	m.push().ran("conf*")
}

func TestWhatAStateReadWhileItRanCounts(t *testing.T) {
	m := newBareMinion(t,
		"a.sls", "conf: {file.managed: [name: $DIR/conf, source: [salt://own, salt://conf], template: jinja]}",
		"b.sls", "key: {file.managed: [name: $DIR/key, contents_pillar: app:key]}",
		"c.sls", "tree: {file.recurse: [name: $DIR/tree, source: salt://tree]}",
		"conf", "{% import 'lib' as lib %}{{ lib.x }} {{ pillar.app.port }} {{ grains.role }}", "lib", "{% set x = 1 %}", "tree/a", "a")
	m.pillar, m.grains = "app: {port: 1, key: a, other: 1}", "{role: a, other: 1}"
	m.settle()
	m.pillar, m.grains, m.files["unread"] = "app: {port: 1, key: a, other: 2}", "{role: a, other: 2}", "x"
	m.push().ran("")
	m.pillar = "app: {port: 2, key: a}"
	m.push().ran("conf*").because("conf", "pillar app:port changed")
	m.pillar = "app: {port: 2, key: b}"
	m.push().ran("key*").because("key", "pillar app:key changed")
	m.grains = "role: b"
	m.push().ran("conf*").because("conf", "grain role changed")
	m.edit("lib", "1", "2")
	m.push().ran("conf*").because("conf", "salt://lib changed")
	m.files["own"] = "mine"
	m.push().ran("conf*").because("conf", "salt://own changed")
	m.files["tree/deep/b"] = "b"
	m.push().ran("tree*").because("tree", "the listing of salt://tree/ changed")
	m.push().ran("")
}

func TestWhatAnSLSTemplateSetsForAFilesTemplateCounts(t *testing.T) {
	for _, store := range []string{"pillar", "grains"} {
		t.Run(store, func(t *testing.T) {
			m := newMinion(t, "a.sls", "{% do "+store+".update({'x': 'one'}) %}", "conf", "{{ "+store+".x }}",
				"b.sls", "conf: {file.managed: [name: $DIR/conf, source: salt://conf, template: jinja]}")
			m.push().ran("")
			m.edit("a.sls", "one", "two")
			m.push().ran("conf*")
		})
	}
}

func TestADryRunDecidesForReadsThatCannotBeSeen(t *testing.T) {
	m := newBareMinion(t,
		"a.sls", "opaque: {file.managed: [name: $DIR/opaque, source: salt://opaque, template: jinja]}",
		"b.sls", "peers: {file.managed: [name: $DIR/peers, source: salt://peers, template: jinja]}",
		"c.sls", "restart: {cmd.wait: [name: echo, watch: [peers]]}",
		"opaque", "{{ salt['cmd.run']('ls $DIR/in') }}", "peers", "{{ salt['mine.get']('*', 'address') }}")
	m.touch("in/a")
	m.mine = "address: {web: 1}"
	m.settle()
	if reads := m.push().ran("").GetReads(); reads.GetOpaque() != "cmd.run" || strings.Join(reads.GetMine(), " ") != "address" {
		t.Errorf("states that did not run lost their reads: %v", reads)
	}
	m.touch("in/b")
	m.push().ran("opaque*").because("opaque", "it has work to do, and reads the result of cmd.run")
	m.mine = "address: {web: 2}"
	m.push().ran("peers* restart*").because("peers", "it has work to do, and reads mine data address")
	m.push().ran("")
}

func TestParallelStatesKeepTheirReads(t *testing.T) {
	const sls = "%: {file.managed: [name: $DIR/%, contents_pillar: %, parallel: True]}"
	m := newBareMinion(t, "a.sls", strings.ReplaceAll(sls, "%", "a"), "b.sls", strings.ReplaceAll(sls, "%", "b"),
		"c.sls", "restart: {cmd.wait: [name: echo, watch: [a, b]]}")
	m.pillar = "{a: x, b: x}"
	m.settle()
	m.push().ran("")
	m.pillar = "{a: z, b: x}"
	m.push().ran("a* b restart*")
	m.pillar = "{a: z, b: z}"
	m.push().ran("a b* restart*")
	m.push().ran("")
}

func TestAStateThatWasNotCalledIsStillDue(t *testing.T) {
	m := newBareMinion(t, "a.sls", conf)
	m.config = "global_state_conditions: {file: ['G@ready:yes']}"
	m.call("state.apply").ran("conf")
	m.grains = "ready: 'yes'"
	m.push().ran("conf*")
}
