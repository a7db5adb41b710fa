package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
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
	for _, violation := range newStorm(t, *faultSeed).run(*faultJobs) {
		t.Error(violation)
	}
}

// This shows that the test above can fail, and that it is the journal which makes it pass.
func TestWithoutTheJournalPromisesBreak(t *testing.T) {
	s := newStorm(t, *faultSeed)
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
	master       *client.Client
	faults       []func(*victim) // what is left of the shuffled deck
	struck       int
	orders       []order
}

// victim is a minion and its connection.
type victim struct {
	*localfleet.Node
	proxy *proxy
	// mend undoes its fault, at the job with the number mendAt.
	mend   func()
	mendAt int
	// lastCrash is how many jobs had been sent when its jobs' processes were last killed.
	lastCrash int
}

// order is one job. Its number is its index in storm.orders.
type order struct {
	minions         []string
	stateRun, fails bool
	jid             string // empty if the master gave no receipt
}

func newStorm(t *testing.T, seed uint64) *storm {
	s := &storm{fleet: newFleet(t, "a", "b", "c"), random: rand.New(rand.NewPCG(seed, 0))}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+time.Duration(*faultJobs)*time.Second)
	t.Cleanup(cancel)
	s.ctx = ctx
	for _, n := range s.Minions {
		s.victims = append(s.victims, &victim{Node: n, proxy: s.proxied(n)})
	}
	s.write("job.sh", `echo "start $2" >> $DIR/$1/marks; sleep $3; echo "end $2" >> $DIR/$1/marks; echo "job $2 on $1."; exit $4`)
	s.write("salt/job.sls", `job: {cmd.run: [{name: "sh $DIR/job.sh {{ grains.id }} {{ pillar.words }}"}]}`)
	s.check(s.Start(s.ctx))
	s.master = s.dial()
	return s
}

func (f *fleet) dial() *client.Client {
	settings := testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: f.Master.Path()}))(f.t)
	master := testenv.Must(client.Dial(f.ctx, settings))(f.t)
	f.t.Cleanup(master.Close)
	return master
}

func (s *storm) run(jobs int) (violations []string) {
	w := s.watch()
	for number := range jobs {
		s.pace(number)
		submission, master := s.plan(number), s.master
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
	s.settle(w)
	return s.audit(w)
}

// pause varies the moment at which things happen. Nothing relies on its length.
func (s *storm) pause(most time.Duration) { time.Sleep(time.Duration(s.random.Int64N(int64(most)))) }

// pace mends what is due, and waits for the working minions to have room.
func (s *storm) pace(number int) {
	s.pause(20 * time.Millisecond)
	for _, v := range s.victims {
		if v.mend != nil && v.mendAt <= number {
			v.mend()
			v.mend = nil
		}
		if v.mend == nil {
			testenv.Eventually(s.t, v.Name+" has room", func() bool { return len(v.journal("open")) < backlog })
		}
	}
}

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
		s.faults = []func(*victim){s.killMaster, s.killMaster, s.killDaemon, s.killDaemon, s.crashMinion, s.crashMinion, s.loseData, s.loseData, s.cutConnection}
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
	s.master = s.dial()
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
