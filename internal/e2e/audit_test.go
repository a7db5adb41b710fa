package e2e

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// witness follows the master's events during a storm, and so knows what the master has said is stored.
type witness struct {
	stop func()

	mu      sync.Mutex
	jobs    []string
	returns map[string][]value.Value // by JID/MINION
}

func (s *storm) watch() *witness {
	ctx, cancel := context.WithCancel(s.ctx)
	var following sync.WaitGroup
	w := &witness{returns: map[string][]value.Value{}, stop: func() { cancel(); following.Wait() }}
	s.t.Cleanup(w.stop)
	master, after := s.dial(s.Master), int64(0)
	following.Go(func() {
		err := client.Stream(ctx, master, func(ctx context.Context) (grpc.ServerStreamingClient[wire.Event], error) {
			return master.Events(ctx, &wire.EventsRequest{After: &after, Tag: "salt/job/*"})
		}, func(event *wire.Event) error {
			after = max(after, event.GetSeq())
			return w.note(event)
		})
		if ctx.Err() == nil {
			s.t.Errorf("the events ended: %v", err)
		}
	})
	return w
}

func (w *witness) note(event *wire.Event) error {
	data, err := wire.UnpackMap(event.GetData(), wire.MaxUnpacked)
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.HasSuffix(event.GetTag(), "/new") {
		w.jobs = append(w.jobs, data.Text("jid"))
	} else if key := data.Text("jid") + "/" + data.Text("id"); data.Has("return") {
		w.returns[key] = append(w.returns[key], data.Get("return"))
	}
	return err
}

// catchUp sends every minion one more job, and returns all jobs up to that one.
func (s *storm) catchUp(w *witness) (jobs []string) {
	last := s.send("--ttl", "3600", "*", "test.ping")
	testenv.Eventually(s.t, "every minion has answered", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		jobs = slices.Clone(w.jobs)
		return !slices.ContainsFunc(s.victims, func(v *victim) bool { return w.returns[last+"/"+v.Name] == nil })
	})
	return jobs
}

// settle waits until no target is open and no minion has anything left to report, and then kills the masters once more.
func (s *storm) settle(w *witness) {
	master := s.dial(s.Master)
	for _, jid := range s.catchUp(w) {
		s.check(client.Stream(s.ctx, master, func(ctx context.Context) (grpc.ServerStreamingClient[wire.TargetStatus], error) {
			return master.Follow(ctx, &wire.FollowRequest{Jid: jid})
		}, func(*wire.TargetStatus) error { return nil }))
	}
	for _, v := range s.victims {
		testenv.Eventually(s.t, v.Name+" has an empty journal", func() bool { return len(v.journal("open")) == 0 })
	}
	s.catchUp(w)
	w.stop()
	for _, n := range s.Masters {
		n.Crash()
	}
}

// auditor compares the ledger with the marks that the jobs themselves left.
type auditor struct {
	*storm
	witness    *witness
	book       *ledger.Ledger
	jids       map[int]job.ID // by the order's number
	tally      map[job.State]int
	violations []string
}

func (s *storm) audit(w *witness) []string {
	a := auditor{storm: s, witness: w, jids: map[int]job.ID{}, tally: map[job.State]int{}}
	a.book = testenv.Must(ledger.Open(s.ctx, ledger.PlaceOf(s.settings(s.Master))))(s.t)
	defer a.book.Close()
	for _, jid := range w.jobs {
		if spec, err := a.book.Job(job.ID(jid)); err != nil {
			a.violate("the job %s was announced, and is gone: %v", jid, err)
		} else if number, ok := wire.Readable(spec.GetMetadata()).(value.Int); ok {
			a.jids[int(number)] = job.ID(jid)
		}
	}
	for number, o := range s.orders {
		if o.jid != "" && job.ID(o.jid) != a.jids[number] {
			a.violate("job %d has the receipt %s, but the ledger has %q", number, o.jid, a.jids[number])
		}
	}
	for _, v := range s.victims {
		a.auditMinion(v)
	}
	s.t.Logf("%d jobs, of which %d were stored; %d faults; targets: %v", len(s.orders), len(a.jids), s.struck, a.tally)
	if a.tally[job.Succeeded] == 0 {
		s.t.Error("no job succeeded, so the run shows nothing")
	}
	return a.violations
}

func (a *auditor) violate(format string, args ...any) {
	a.violations = append(a.violations, fmt.Sprintf(format, args...))
}

// trace is how often one job started and ended on one minion.
type trace struct{ starts, ends int }

// readMarks also checks that state runs took turns, in the order in which they were sent.
func (a *auditor) readMarks(v *victim) map[int]trace {
	traces, lastRun := map[int]trace{}, -1
	for line := range strings.Lines(a.read(v.Name + "/marks")) {
		var mark string
		var number int
		testenv.Must(fmt.Sscan(line, &mark, &number))(a.t)
		t, stateRun := traces[number], a.orders[number].stateRun
		if mark == "start" {
			t.starts++
		} else {
			t.ends++
		}
		if traces[number] = t; stateRun && number < lastRun {
			a.violate("on %s, state run %d came to its %s after %d had started", v.Name, number, mark, lastRun)
		} else if stateRun {
			lastRun = number
		}
	}
	return traces
}

func (a *auditor) auditMinion(v *victim) {
	traces, states := a.readMarks(v), map[job.ID]job.State{}
	for _, number := range slices.Sorted(maps.Keys(traces)) {
		if _, stored := a.jids[number]; !stored || !slices.Contains(a.orders[number].minions, v.Name) {
			a.violate("job %d ran on %s, but the ledger never sent it there", number, v.Name)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(a.jids)) {
		jid := a.jids[number]
		if !slices.Contains(a.orders[number].minions, v.Name) {
			continue
		}
		targets := testenv.Must(a.book.Targets(jid, 0))(a.t)
		at := slices.IndexFunc(targets, func(t ledger.Target) bool { return t.Minion == v.Name })
		if at < 0 {
			a.violate("job %d lacks the target %s", number, v.Name)
			continue
		}
		state, result := targets[at].State, testenv.Must(a.book.Result(jid, v.Name))(a.t)
		states[jid] = state
		a.tally[state]++
		if fault := a.judge(v, number, traces[number], state, result); fault != "" {
			a.violate("job %d on %s %s: it is %s after %+v, with %.500s", number, v.Name, fault, state, traces[number], value.Repr(wire.Readable(result.GetValue())))
		}
	}
	for _, file := range v.journal("done") {
		jid, _, _ := strings.Cut(filepath.Base(file), "-")
		if _, err := a.book.Job(job.ID(jid)); err != nil || states[job.ID(jid)].Open() || states[job.ID(jid)] == job.Lost {
			a.violate("the master acknowledged %s to %s, and does not have its result", jid, v.Name)
		}
	}
}

// judge says what is wrong with one target's state, or returns "".
func (a *auditor) judge(v *victim, number int, t trace, state job.State, result *wire.Result) string {
	returned, announced := wire.Readable(result.GetValue()), a.witness.returns[string(a.jids[number])+"/"+v.Name]
	complete := t.ends == 1 && strings.Contains(value.Repr(returned), fmt.Sprintf("job %d on %s.", number, v.Name))
	fails, crashed := a.orders[number].fails, v.lastCrash > number
	switch {
	case t.starts > 1:
		return "started twice"
	case len(announced) > 1 || (result != nil) != (len(announced) == 1):
		return "was not recorded once"
	case result != nil && !value.Equal(announced[0], returned):
		return "has another result than was announced"
	case state == job.Succeeded && complete && !fails,
		// A crash may kill the command an instant before the process that waits for it.
		state == job.Failed && (complete && fails || crashed && t.starts == 1 && t.ends == 0),
		state == job.Interrupted && (crashed || !a.orders[number].stateRun && t.starts == 0),
		(state == job.Undelivered || state == job.Cancelled) && t.starts == 0:
		return ""
	}
	return "is not in a true state"
}
