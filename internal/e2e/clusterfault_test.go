package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// clusterStorm is a storm on three masters and a replicated database. Before each fault it starts an orchestration,
// and a rollout if none is going. Their two minions are never killed, so all of that work must succeed.
type clusterStorm struct {
	*storm
	cluster        *cluster
	db             *testenv.PostgresPair
	orchestrations []string
	release        int // the newest that was written
}

func TestAClusterKeepsThePromisesUnderFaults(t *testing.T) {
	s := newClusterStorm(t)
	w := s.watch()
	s.rage(*faultJobs)
	s.awaitRounds()
	s.settle(w)
	for _, violation := range s.audit(w) {
		t.Error(violation)
	}
	s.auditRounds()
}

func newClusterStorm(t *testing.T) *clusterStorm {
	f, db := newFleet(t, "a", "b", "c"), testenv.NeedPostgresPair(t)
	s := &clusterStorm{cluster: f.clustered(db.Connection(), 3), db: db}
	s.storm = newStorm(f)
	s.beside = s.startRound
	s.deck = []func(*victim){
		s.killLeader, s.killFollower, s.pauseLeader, s.pauseInTransaction, s.failOver,
		s.killDaemon, s.crashMinion, s.loseData, s.cutConnection,
	}
	s.write("c/minion.d/type.conf", "master_type: failover")
	s.cluster.addMinion("x", "str", s.Masters...)
	s.cluster.addMinion("y", "failover", s.Masters...)
	s.write("y/minion.d/alive.conf", "master_alive_interval: 1")
	s.cluster.configure("auto_apply: {enabled: True, debounce_seconds: 0.1, batch: 1, batch_wait: 0, highstate_interval_hours: 0}")
	s.write("salt/top.sls", "base: {'[xy]': [app]}")
	s.writeRelease()
	s.write("salt/steps.sls", `{% for step, target in [(1, 'x'), (2, 'y'), (3, '[xy]')] %}
step{{ step }}:
  salt.function:
    - {name: cmd.run, tgt: '{{ target }}', ttl: 3600}
    - arg: ['echo {{ pillar.round }}.{{ step }} >> $DIR/steps; sleep 0.2']
{% endfor %}`)
	s.begin()
	s.succeeds(s.Master, "exec", "-t", "60", "[xy]", "state.apply")
	s.awaitRounds()
	return s
}

func (s *clusterStorm) writeRelease() {
	s.write("app.new", fmt.Sprintf("app: {cmd.run: [{name: 'echo release %d >> $DIR/{{ grains.id }}.releases; sleep 0.2'}]}", s.release))
	s.check(os.Rename(s.Path("app.new"), s.Path("salt", "app.sls")))
}

func (s *clusterStorm) startRound(number int) {
	if number%jobsPerFault != jobsPerFault/2 {
		return
	}
	master := s.anyMaster().Node
	if s.rolledOut(master) { // edits that keep coming during a rollout would be damped
		s.release++
		s.writeRelease()
	}
	jid := s.orchestrateOn(master, "steps", fmt.Sprintf("pillar={round: %d}", len(s.orchestrations)+1))
	s.orchestrations = append(s.orchestrations, jid)
}

func (s *clusterStorm) rolledOut(asked *localfleet.Node) bool {
	last := fmt.Sprintln("release", s.release)
	return strings.HasSuffix(s.read("x.releases"), last) && strings.HasSuffix(s.read("y.releases"), last) &&
		strings.Contains(s.succeeds(asked, "run", "--out=json", "auto_apply.status").text, `"state": "idle"`)
}

func (s *clusterStorm) awaitRounds() {
	for _, jid := range s.orchestrations {
		s.awaitState(jid, job.Succeeded)
	}
	testenv.Eventually(s.t, "the last rollout has ended", func() bool { return s.rolledOut(s.Master) })
}

func (s *clusterStorm) auditRounds() {
	steps := strings.Fields(s.read("steps"))
	for i := range s.orchestrations {
		round := fmt.Sprint(i+1, ".")
		ran := slices.DeleteFunc(slices.Clone(steps), func(step string) bool { return !strings.HasPrefix(step, round) })
		if want := []string{round + "1", round + "2", round + "3", round + "3"}; !slices.Equal(ran, want) {
			s.t.Errorf("an orchestration ran %v, want %v", ran, want)
		}
	}
	releases := ""
	for release := range s.release + 1 {
		releases += fmt.Sprintln("release", release)
	}
	s.wantFile("x.releases", releases)
	s.wantFile("y.releases", releases)
	if s.t.Logf("%d orchestrations and %d rollouts", len(s.orchestrations), s.release); s.release == 0 {
		s.t.Error("no rollout began, so the run shows nothing of them")
	}
}

// byAge returns the masters, the leader first, once all hold leases.
func (s *clusterStorm) byAge() (hosts []*masterHost) {
	for _, n := range s.cluster.awaitMasters(s.Masters...) {
		hosts = append(hosts, s.hosts[slices.Index(s.Masters, n)])
	}
	return hosts
}

func (s *clusterStorm) killLeader(v *victim)   { s.kill(s.byAge()[0], v.mendAt) }
func (s *clusterStorm) killFollower(v *victim) { s.kill(s.byAge()[1+s.random.IntN(2)], v.mendAt) }

// kill brings a master back either within its lease, or after the others have removed it.
func (s *clusterStorm) kill(h *masterHost, mendAt int) {
	h.Crash()
	late := s.random.IntN(2) == 0
	h.outage = outage{mendAt: mendAt, mend: func() {
		if late {
			s.cluster.awaitRemoval(h.Node)
		}
		s.start(h.Node)
		h.client = s.dial(h.Node)
	}}
}

func (s *clusterStorm) pauseLeader(v *victim) {
	h := s.byAge()[0]
	s.check(h.Pause())
	s.resumePastLease(h, v.mendAt)
}

func (s *clusterStorm) pauseInTransaction(v *victim) {
	h := s.byAge()[s.random.IntN(len(s.hosts))]
	s.cluster.pauseInTransaction(h.Node, s.db.Primary)
	s.resumePastLease(h, v.mendAt)
}

func (s *clusterStorm) resumePastLease(h *masterHost, mendAt int) {
	h.outage = outage{mendAt: mendAt, mend: func() {
		s.cluster.awaitRemoval(h.Node)
		s.check(h.Resume())
		s.byAge()
	}}
}

func (s *clusterStorm) failOver(*victim) {
	s.db.FailOver()
	s.byAge()
}
