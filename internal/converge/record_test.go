package converge_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

// reactions fail while the file "broken" is there.
const reactions = `
restart: {cmd.wait: [name: test ! -e $DIR/broken -a w, watch: [conf]]}
check: {cmd.run: [name: test ! -e $DIR/broken -a c, onchanges: [conf]]}
reload: {cmd.wait: [name: test ! -e $DIR/broken -a l, listen: [conf]]}
`

const (
	allReact  = "conf restart* check* reload listener_reload*"
	noneReact = "conf restart check reload"
)

// failReactions leaves a minion whose conf has changed, and whose three reactions have failed.
func failReactions(m *minion) {
	m.t.Helper()
	m.touch("broken")
	m.edit("a.sls", "one", "two")
	m.call("state.apply").ran("conf* restart*! check*! reload listener_reload*!").failure("check (b.sls:3")
	m.remove("broken")
}

func TestATriggerStaysUntilItsStateSucceeds(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", reactions)
	failReactions(m)
	m.touch("broken")
	m.push().ran("conf restart*! check*! reload listener_reload*!").failure("exited with 1")
	m.remove("broken")
	m.call("state.apply", "test=True").ran(noneReact)
	m.push().ran(allReact).failure("")
	m.push().ran("")
	m.call("state.apply").ran(noneReact)
}

func TestWithoutAutoApplyATriggerEndsWithItsRun(t *testing.T) {
	m := newBareMinion(t, "a.sls", conf, "b.sls", reactions)
	m.withoutAutoApply = true
	m.settle()
	failReactions(m)
	m.call("state.apply").ran(noneReact).failure("")

	m.withoutAutoApply = false
	m.edit("a.sls", "two", "one")
	m.settle()
	failReactions(m)
	m.withoutAutoApply = true
	m.call("state.apply").ran(noneReact)
	m.withoutAutoApply = false
	m.push().ran("")
}

// A job that reads no file does not learn whether its master has auto-apply.
func TestALoneStateLeavesTriggersAlone(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", reactions)
	failReactions(m)
	m.withoutAutoApply = true
	m.call("state.single", "test.nop", "lone").ran("lone")
	m.withoutAutoApply = false
	m.push().ran(allReact)
}

func TestATriggerPassesToTheStateAsItIsMended(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", reactions)
	failReactions(m)
	m.edit("b.sls", "test ! -e $DIR/broken -a w", "echo w")
	m.edit("b.sls", "test ! -e $DIR/broken -a c", "exit 1")
	m.edit("b.sls", "listen:", "watch:")
	m.push().ran("conf restart* check*! reload*")
	m.edit("b.sls", "exit 1", "echo c")
	m.push().ran("conf restart check* reload").failure("")
	m.push().ran("")
}

func TestATriggerGoesWithItsRequisite(t *testing.T) {
	m := newMinion(t, "a.sls", conf, "b.sls", reactions)
	failReactions(m)
	m.edit("b.sls", ", listen: [conf]", "")
	m.push().ran("conf restart* check* reload")
	m.push().ran("")
}

func TestARunKilledBetweenAChangeAndItsReaction(t *testing.T) {
	m := newMinion(t, "a.sls", conf+"die: probe.die", "b.sls", reactions)
	m.edit("a.sls", "one", "two")
	m.push()
	m.die()
	m.push("canary=False").ran("").failure("interrupted")
	m.push().ran("conf die restart* check* reload listener_reload*").failure("")
	m.push().ran("")
}

func TestARunKilledAfterAReactionDoesNotRepeatIt(t *testing.T) {
	m := newMinion(t, "a.sls", conf+"reboot: {cmd.run: [name: echo, onchanges: [conf]]}\ndie: probe.die")
	m.edit("a.sls", "one", "two")
	m.push().ran("conf* reboot* die")
	m.die()
	m.push().ran("conf reboot die")
}

func TestAStateThatWasCutShortMayHaveChangedSomething(t *testing.T) {
	m := newMinion(t, "a.sls", "die: probe.die\nrestart: {cmd.wait: [name: echo, watch: [die]]}")
	m.die()
	m.edit("a.sls", "restart:", "again: probe.die\nrestart:")
	m.push()
	m.die() // and once more, now between that state and its watcher
	m.push().ran("die again restart*")
	m.push().ran("")
}

func TestARevertAfterAKilledRunIsApplied(t *testing.T) {
	m := newMinion(t, "a.sls", conf+"die: probe.die")
	m.edit("a.sls", "one", "two")
	m.push()
	m.die()
	m.edit("a.sls", "two", "one")
	m.push().ran("conf* die")
}

func TestAListenerFailsInARunThatHaltedBeforeItsTurn(t *testing.T) {
	m := newBareMinion(t, "a.sls", conf+"stop: {test.fail_without_changes: [failhard: True]}\nreload: {cmd.wait: [name: exit 1, listen: [conf]]}")
	m.call("state.apply").ran("conf* stop! listener_reload*!").failure("listener_reload")
}

func TestAForgivenFailureIsNotRunAgain(t *testing.T) {
	m := newMinion(t, "a.sls", conf+`
try: {test.fail_without_changes: [onchanges: [conf]]}
mend: {test.nop: [onfail: [try], onfail_stop: False]}`)
	m.push().ran("").failure("")
}

func TestRunsByHandMoveTheBaseline(t *testing.T) {
	m := newMinion(t, "a.sls", "conf: {file.managed: [name: $DIR/conf, contents: v{{ pillar.get('v', 1) }}]}")
	for _, c := range []struct {
		call    []string
		strayed bool
		then    string
	}{
		{[]string{"state.apply", "a"}, false, ""},
		{[]string{"state.apply", "pillar={v: 2}", "test=True"}, false, ""},
		{[]string{"state.apply", "pillar={v: 2}", "mock=True"}, false, ""},
		{[]string{"state.apply", "pillar={v: 2}"}, true, "conf*"},
		{[]string{"state.sls_id", "conf", "a", "pillar={v: 2}"}, true, "conf*"},
		{[]string{"state.single", "file.absent", "$DIR/conf"}, true, "conf*"},
	} {
		if o := m.call(c.call[0], c.call[1:]...); o.GetStrayed() != c.strayed || o.GetReads() != nil {
			t.Errorf("%q: the findings are %v: %s", c.call, o.Findings, value.Repr(o.Value))
		}
		m.push().ran(c.then).failure("")
	}
	m.pillar = "v: 3"
	m.call("state.apply", "a").ran("conf*")
	m.push().ran("")
}

func TestOnlyTheHighstatesFailuresCount(t *testing.T) {
	m := newMinion(t, "a.sls", "flaky: {cmd.run: [name: test ! -e $DIR/broken]}")
	m.files["extra.sls"] = "extra: test.fail_without_changes"
	m.call("state.apply", "extra").ran("extra!").failure("")
	m.files["extra.sls"] = "x: {test.nop: [require: [z]]}\nz: {test.nop: [require: [x]]}"
	m.call("state.apply", "extra").failure("")
	m.touch("broken")
	m.call("state.apply", "a").failure("flaky")
	m.remove("broken")
	m.push().ran("flaky*").because("flaky", "it did not succeed when it last ran").failure("")
}

func TestATreeThatDoesNotCompileLeavesTheBaseline(t *testing.T) {
	m := newMinion(t, "a.sls", conf)
	m.files["a.sls"] += "{{ missing }}"
	m.push().failure("a.sls:2")
	m.files["a.sls"] = conf
	m.push().ran("").failure("")
}

func TestASourceOutsideTheRootsIsOnlyThatStatesFailure(t *testing.T) {
	m := newBareMinion(t, "a.sls", "conf: {file.managed: [name: $DIR/conf, source: salt://../x]}")
	m.call("state.apply").ran("conf!").failure("conf (a.sls:1")
}

func TestADamagedBaseline(t *testing.T) {
	m := newMinion(t, "a.sls", conf)
	path := filepath.Join(m.baseline, "states")
	sound := testenv.Must(os.ReadFile(path))(t)
	for _, damaged := range []string{"nonsense", string(sound[:len(sound)-3]), "brine baseline 2\n"} {
		decltest.WriteTree(t, m.baseline, map[string]string{"states": damaged})
		testenv.WantError(t, m.push().err, path, "is damaged", "delete it")
		if o := m.call("state.apply").ran("conf"); !o.GetStrayed() {
			t.Errorf("a run without the baseline reports %v", o.Findings)
		}
	}
	testenv.Check(t, os.Remove(path))
	decltest.WriteTree(t, m.baseline, map[string]string{"1.log": "\x00\xff\nbegin \"file_|-co"})
	m.push().ran("conf").because("conf", "it is new")
	m.push().ran("")
}

func TestARunByHandGoesAheadWhereNothingCanBeRecorded(t *testing.T) {
	m := newBareMinion(t, "a.sls", conf)
	m.touch("file")
	m.baseline = filepath.Join(m.dir, "file", "baseline")
	testenv.WantError(t, m.push().err, "the baseline cannot be used")
	m.call("state.apply").ran("conf*")
}

func TestSecretsStayHidden(t *testing.T) {
	m := newBareMinion(t, "a.sls", `
conf: {file.managed: [name: $DIR/conf, contents_pillar: db:password]}
plain: {file.managed: [name: $DIR/plain, contents_pillar: db:host]}
login {{ pillar.db.password }}: {cmd.run: [name: {{ ('test ! -e $DIR/broken # ' ~ pillar.db.password) | json }}]}`)
	m.pillar = "db: {password: hunter1, host: oldhost}"
	m.settle()
	m.pillar = "db: {password: hunter2, host: newhost}"
	plan := m.push("test=True")
	if text := value.Repr(plan.Value); !strings.Contains(text, "+newhost") || strings.Contains(text+plan.String(), "hunter") {
		t.Errorf("the plan is %s with %v", text, plan.Findings)
	}
	m.touch("broken")
	if o := m.push().failure("login **********"); strings.Contains(o.String(), "hunter") {
		t.Errorf("the findings are %v", o.Findings)
	}
	m.files["a.sls"] = "{{ raise(pillar.db.password) }}"
	m.push().failure("**********")
	if text := value.Repr(m.push("test=True").Value); !strings.Contains(text, "a.sls:1") || strings.Contains(text, "hunter") {
		t.Errorf("a plan that does not compile gives %s", text)
	}
}
