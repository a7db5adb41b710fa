package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// orchestrate starts an orchestration, and returns its job id.
func (f *fleet) orchestrate(args ...string) string {
	f.t.Helper()
	return f.orchestrateOn(f.Master, args...)
}

func (f *fleet) orchestrateOn(master *localfleet.Node, args ...string) string {
	f.t.Helper()
	notice := f.succeeds(master, append([]string{"run", "--async", "state.orchestrate"}, args...)...)
	return regexp.MustCompile(`\d{20}`).FindString(notice.text)
}

func TestFourPushesWithQueueInKwargAllApply(t *testing.T) {
	f := startFleet(t, "web1")
	f.gatedState("blocker")
	f.write("salt/setting.sls", "set: {cmd.run: [{name: 'echo {{ pillar.key }} >> $DIR/runs'}]}")
	f.write("salt/push.sls", "push: {salt.state: [{tgt: web1}, {sls: setting}, {kwarg: {queue: True}}, {pillar: {key: '{{ pillar.key }}'}}]}")
	f.send("web1", "state.apply", "blocker")
	f.awaitRuns("blocker\n")
	var pushes []string
	for _, key := range []string{"a", "b", "c", "d"} {
		pushes = append(pushes, f.orchestrate("push", "pillar={key: "+key+"}"))
	}
	testenv.Eventually(t, "all four are queued", func() bool {
		return strings.Count(f.succeeds(f.Master, "exec", "web1", "state.running").text, "state.sls") == 4
	})
	f.open()
	for _, jid := range pushes {
		f.awaitState(jid, job.Succeeded)
	}
	if ran := slices.Sorted(slices.Values(strings.Fields(f.read("runs")))); fmt.Sprint(ran) != "[a b blocker c d]" {
		t.Errorf("the runs were %v", ran)
	}
}

func TestAnOfflineTargetIsReportedAndNeverASuccess(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	f.check(f.Minions[1].Stop())
	f.write("salt/calm.sls", "calm: test.nop")
	for i, c := range []struct {
		step string
		want job.State
	}{
		{"salt.state: [{tgt: '*'}, {sls: calm}", job.Failed},
		{"salt.function: [{tgt: '*'}, {name: test.ping}", job.Failed},
		{"salt.state: [{tgt: '*'}, {sls: calm}, {expect_minions: False}", job.Succeeded},
		{"salt.state: [{tgt: web2}, {sls: calm}, {expect_minions: False}", job.Failed},
	} {
		name := fmt.Sprint("step", i)
		f.write("salt/"+name+".sls", "step: {"+c.step+", {timeout: 1}]}")
		f.awaitState(f.orchestrate(name), c.want).has("Did not return: web2 (undelivered)")
	}
}

func TestBatchWaitRestsBetweenAStepsMinions(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	f.write("salt/mark.sls", "mark: {cmd.run: [{name: 'echo {{ grains.id }} >> $DIR/runs'}]}")
	f.write("salt/push.sls", "push: {salt.state: [{tgt: '*'}, {sls: mark}, {batch: 1}, {batch_wait: 3600}]}")
	f.orchestrate("push")
	// Without the rest, the commit that ends the first would also release the second.
	testenv.Eventually(t, "the first has succeeded", func() bool {
		return regexp.MustCompile(`state\.sls .*1 succeeded`).MatchString(f.succeeds(f.Master, "jobs").text)
	})
	f.succeeds(f.Master, "exec", "web2", "state.single", "test.nop", "name=after", "queue=True")
	f.wantFile("runs", "web1\n")
}

func TestAnOrchestrationResumesFromItsStoredSteps(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("salt/steps.sls", fmt.Sprintf(`
first: {cmd.run: [{name: 'echo first >> $DIR/runs'}]}
dies: {cmd.run: [{name: %q}]}
last: {salt.function: [{name: cmd.run}, {tgt: web1}, {arg: ['echo as written >> $DIR/runs']}]}
`, f.gated("dies")))
	f.write("salt/deploy.sls", "include: [steps]\nextend: {last: {salt.function: [{arg: ['echo extended >> $DIR/runs']}]}}")
	jid := f.orchestrate("deploy")
	f.awaitRuns("first\ndies\n")
	f.Master.Crash()
	f.write("salt/deploy.sls", "{{ no longer renders")
	f.open()
	f.start(f.Master)
	f.awaitState(jid, job.Failed).has("is not run again", "Function ran successfully")
	f.wantFile("runs", "first\ndies\nextended\n")
}

func TestAReactorAnswersEachEventOnceAcrossCrashes(t *testing.T) {
	f := newFleet(t, "web1")
	f.write("note.sls", "note: {local.cmd.run: [{tgt: web1}, {arg: ['echo {{ data.data.n }} >> $DIR/runs']}]}")
	f.check(f.Master.Configure(fmt.Sprintf("reactor: [{'app/*': [%q, %q]}]", f.Path("absent.sls"), f.Path("note.sls"))))
	f.check(f.Start(f.ctx))
	for n := range 3 {
		f.succeeds(f.Minions[0], "call", "event.send", "app/saved", fmt.Sprint("n=", n))
		f.Master.Crash()
		f.start(f.Master)
	}
	f.succeeds(f.Minions[0], "call", "event.send", "app/saved", "n=3")
	testenv.Eventually(t, "four have run", func() bool { return strings.Count(f.read("runs"), "\n") >= 4 })
	if ran := slices.Sorted(slices.Values(strings.Fields(f.read("runs")))); fmt.Sprint(ran) != "[0 1 2 3]" {
		t.Errorf("the reactions were %v", ran)
	}
	f.awaitLog(f.Master, "absent.sls")
}
