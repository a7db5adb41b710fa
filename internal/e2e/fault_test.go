package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// The full test is: go test ./internal/e2e -run 'Faults$' -v -timeout 1h -fault.jobs 1000 -fault.seed 7
var (
	faultJobs = flag.Int("fault.jobs", 80, "how many jobs the fault test sends")
	faultSeed = flag.Uint64("fault.seed", 1, "chooses the fault test's jobs and faults, but not how processes are scheduled")
)

const (
	jobsPerFault = 8
	// backlog is how many unfinished jobs a working minion may have before the next is sent.
	backlog = 8
	// failing is the exit status of the commands that are meant to fail.
	failing = 3
)

func TestJobsKeepTheirPromisesUnderFaults(t *testing.T) {
	for _, violation := range newSingleStorm(t).run(*faultJobs) {
		t.Error(violation)
	}
}

// This shows that the test above can fail, and that it is the journal which makes it pass.
func TestWithoutTheJournalPromisesBreak(t *testing.T) {
	s := newSingleStorm(t)
	s.wipeJournals = true
	violations := s.run(*faultJobs)
	if len(violations) == 0 {
		t.Fatal("the journal was wiped at each kill, and yet no violation was found")
	}
	t.Logf("%d violations, as expected:\n%s", len(violations), strings.Join(violations, "\n"))
}

// storm sends jobs to a fleet, and kills and cuts it meanwhile.
type storm struct {
	*fleet
	random       *rand.Rand
	wipeJournals bool
	victims      []*victim
	hosts        []*masterHost
	deck, faults []func(*victim) // every fault, and those that are left to deal
	struck       int
	orders       []order
	// beside is called before each job, for other work that the faults should meet.
	beside func(number int)
}

// outage is a fault that lasts. mend undoes it, at the job with the number mendAt.
type outage struct {
	mend   func()
	mendAt int
}

func (o *outage) mendIfDue(number int) {
	if o.mend != nil && o.mendAt <= number {
		o.mend()
		o.mend = nil
	}
}

// masterHost is a master and a connection to it.
type masterHost struct {
	*localfleet.Node
	outage
	client *client.Client
}

// victim is a minion and its connection.
type victim struct {
	*localfleet.Node
	outage
	proxy *proxy
	// lastCrash is how many jobs had been sent when its jobs' processes were last killed.
	lastCrash int
}

// order is one job. Its number is its index in storm.orders.
type order struct {
	minions         []string
	stateRun, fails bool
	jid             string // empty if the master gave no receipt
}

func newSingleStorm(t *testing.T) *storm {
	s := newStorm(newFleet(t, "a", "b", "c"))
	s.deck = []func(*victim){s.killMaster, s.killMaster, s.killDaemon, s.killDaemon, s.crashMinion, s.crashMinion, s.loseData, s.loseData, s.cutConnection}
	s.begin()
	return s
}

// newStorm makes victims of the fleet's minions.
func newStorm(f *fleet) *storm {
	s, t := &storm{fleet: f, random: rand.New(rand.NewPCG(*faultSeed, 0)), beside: func(int) {}}, f.t
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+time.Duration(*faultJobs)*time.Second)
	t.Cleanup(cancel)
	s.ctx = ctx
	for _, n := range s.Minions {
		s.victims = append(s.victims, &victim{Node: n, proxy: s.proxied(n)})
	}
	s.write("job.sh", `echo "start $2" >> $DIR/$1/marks; sleep $3; echo "end $2" >> $DIR/$1/marks; echo "job $2 on $1."; exit $4`)
	s.write("salt/job.sls", `job: {cmd.run: [{name: "sh $DIR/job.sh {{ grains.id }} {{ pillar.words }}"}]}`)
	return s
}

func (s *storm) begin() {
	s.check(s.Start(s.ctx))
	for _, n := range s.Masters {
		s.hosts = append(s.hosts, &masterHost{Node: n, client: s.dial(n)})
	}
}

func (f *fleet) settings(master *localfleet.Node) *config.Master {
	return testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: master.Path()}))(f.t)
}

func (f *fleet) dial(n *localfleet.Node) *client.Client {
	master := testenv.Must(client.Dial(f.ctx, f.settings(n)))(f.t)
	f.t.Cleanup(master.Close)
	return master
}

func (s *storm) run(jobs int) (violations []string) {
	w := s.watch()
	s.rage(jobs)
	s.settle(w)
	return s.audit(w)
}

// rage sends the jobs, deals the faults, and mends the last of them.
func (s *storm) rage(jobs int) {
	for number := range jobs {
		s.pace(number)
		s.beside(number)
		submission, master := s.plan(number), s.anyMaster().client
		var sending sync.WaitGroup
		sending.Go(func() {
			receipt, _ := master.Submit(s.ctx, submission) // the audit covers a job that has no receipt
			s.orders[number].jid = receipt.GetJid()
		})
		if number%jobsPerFault == jobsPerFault-1 {
			s.pause(10 * time.Millisecond)
			s.strike(number)
		}
		sending.Wait()
	}
	s.pace(jobs + jobsPerFault)
}

// anyMaster picks one that works.
func (s *storm) anyMaster() *masterHost {
	working := slices.DeleteFunc(slices.Clone(s.hosts), func(h *masterHost) bool { return h.mend != nil })
	return working[s.random.IntN(len(working))]
}

// pause varies the moment at which things happen. Nothing relies on its length.
func (s *storm) pause(most time.Duration) { time.Sleep(time.Duration(s.random.Int64N(int64(most)))) }

// pace mends what is due, and waits for the working minions to have room.
func (s *storm) pace(number int) {
	s.pause(20 * time.Millisecond)
	for _, h := range s.hosts {
		// A minion may be full because its only master is paused.
		if slices.ContainsFunc(s.victims, (*victim).isFull) {
			h.mendAt = number
		}
		h.mendIfDue(number)
	}
	for _, v := range s.victims {
		if v.mendIfDue(number); v.mend == nil {
			testenv.Eventually(s.t, v.Name+" has room", func() bool { return !v.isFull() })
		}
	}
}

func (v *victim) isFull() bool { return len(v.journal("open")) >= backlog }

func (v *victim) journal(folder string) []string {
	files, _ := filepath.Glob(v.Path("data", "journal", folder, "*"))
	return files
}

func (s *storm) plan(number int) *wire.Submission {
	o := order{stateRun: s.random.IntN(3) == 0, fails: s.random.IntN(10) == 0}
	for _, i := range s.random.Perm(len(s.victims))[:1+s.random.IntN(2)] {
		o.minions = append(o.minions, s.victims[i].Name)
	}
	s.orders = append(s.orders, o)
	status := 0
	if o.fails {
		status = failing
	}
	words := fmt.Sprint(number, " ", []string{"0", "0.03", "0.2"}[s.random.IntN(3)], " ", status)
	c := runner.Command{Target: value.Strings(o.minions), TargetType: "list", Function: "cmd.run", Args: value.Args{
		Named: value.MapOf("cmd", "sh "+s.Path("job.sh")+" {{ grains.id }} "+words, "template", "jinja"),
	}}
	if o.stateRun {
		c.Function, c.Args.Named = "state.apply", value.MapOf("mods", "job", "queue", true, "pillar", value.MapOf("words", words))
	}
	submission := testenv.Must(c.Submission())(s.t)
	submission.Job.Metadata = testenv.Must(wire.Pack(value.Int(number)))(s.t)
	if s.random.IntN(2) == 0 {
		submission.TtlMs = time.Hour.Milliseconds()
	}
	return submission
}

// strike deals faults from a shuffled deck, so that even a short run has every kind.
func (s *storm) strike(number int) {
	if len(s.faults) == 0 {
		s.faults = slices.Clone(s.deck)
		s.random.Shuffle(len(s.faults), func(i, j int) { s.faults[i], s.faults[j] = s.faults[j], s.faults[i] })
	}
	v := s.victims[s.random.IntN(len(s.victims))]
	v.mendAt = number + s.random.IntN(jobsPerFault)
	s.faults[0](v)
	s.faults, s.struck = s.faults[1:], s.struck+1
}

func (s *storm) killMaster(*victim) {
	s.Master.Crash()
	s.pause(300 * time.Millisecond)
	s.start(s.Master)
	s.hosts[0].client = s.dial(s.Master)
}

// killDaemon leaves the processes of the minion's jobs running.
func (s *storm) killDaemon(v *victim) {
	s.check(v.Signal(syscall.SIGKILL))
	s.restartLater(v)
}

func (s *storm) crashMinion(v *victim) {
	v.Crash()
	v.lastCrash = len(s.orders)
	s.restartLater(v)
}

func (s *storm) restartLater(v *victim) {
	if s.wipeJournals {
		for _, file := range v.journal("*") {
			s.check(os.RemoveAll(file))
		}
	}
	v.mend = func() { s.check(v.Start()) }
}

func (s *storm) loseData(v *victim) {
	v.proxy.lose([]direction{toMaster, toMinion, toMaster | toMinion}[s.random.IntN(3)])
	v.mend = v.proxy.cut
}

func (s *storm) cutConnection(v *victim) { v.proxy.cut() }
