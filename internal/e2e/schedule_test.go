package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestScheduledRunOutlivesBothDaemons(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	f.check(web1.Configure(fmt.Sprintf("schedule: {slow: {function: cmd.run, args: [%q], days: 1}}", f.gated("once"))))
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "web1", "schedule.run_job", "slow")
	f.awaitRuns("once\n")
	f.check(web1.Stop())
	f.start(web1)
	f.fails(f.Master, "exec", "web1", "schedule.run_job", "slow").has("maxrunning")
	f.Master.Crash()
	f.open()
	f.start(f.Master)
	testenv.Eventually(t, "the job cache has the run", func() bool {
		return strings.Contains(f.succeeds(f.Master, "run", "jobs.list_jobs", "search_function=cmd.run").text, "cmd.run")
	})
	f.wantFile("runs", "once\n")
}

func TestMasterlessScheduleAndWhatOutlastsItsDaemon(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	f.gatedState("boot")
	f.open()
	f.check(web1.Configure(fmt.Sprintf("{file_client: local, file_roots: {base: [%q]}, startup_states: sls, sls_list: [boot]}", f.Path("salt"))))
	f.fails(web1, "call", "schedule.add", "lost", "function=test.ping", "days=1", "persist=False").has("not running")
	f.fails(web1, "call", "schedule.add", "bad", "function=test.ping", "when=lunch").has("lunch")
	f.succeeds(web1, "call", "schedule.add", "kept", "function=test.ping", "days=1")
	f.check(web1.Start())
	f.awaitRuns("boot\n")
	f.succeeds(web1, "call", "schedule.add", "fleeting", "function=cmd.run", `job_args=["exit 3"]`, "seconds=1", "persist=False")
	f.awaitLog(web1, "fleeting")
	f.succeeds(web1, "call", "schedule.list").has("kept", "fleeting")
	f.check(web1.Stop())
	f.succeeds(web1, "call", "schedule.list").has("kept").lacks("fleeting", "lost", "bad")
}

func TestScheduleAndBeaconsFollowThePillar(t *testing.T) {
	f := startFleet(t, "web1")
	f.write("pillar/top.sls", "base: {'*': [jobs]}")
	f.write("pillar/jobs.sls", "{schedule: {tea: {function: test.ping, when: party}}, whens: {party: 1/2/2091 5pm}, beacons: {nosuch: []}}")
	f.succeeds(f.Master, "exec", "web1", "saltutil.refresh_pillar", "wait=True")
	f.awaitLog(f.Minions[0], "nosuch")
	f.succeeds(f.Master, "exec", "web1", "schedule.show_next_fire_time", "tea").has("2091-01-02T17:00:00")
	f.fails(f.Master, "exec", "web1", "schedule.delete", "tea").has("pillar")
}
