package rollout

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// world plays the minions' part.
type world struct {
	*Step
	due     map[string][]string // the SLS files that each minion has yet to run
	broken  map[string]bool     // these SLS files fail
	offline map[string]bool
	last    job.ID
}

func defaults() Policy {
	return Policy{Enabled: true, Canary: 1, Batch: "50%", MaxFailures: "0", RunTimeout: time.Hour, HighstateInterval: 2 * time.Hour}
}

func viewOf(revision int64) ledger.View {
	return ledger.View{Files: fmt.Sprint("f", revision), Pillar: fmt.Sprint("p", revision)}
}

func newWorld(p Policy, minions ...string) *world {
	w := &world{due: map[string][]string{}, broken: map[string]bool{}, offline: map[string]bool{}}
	w.Step = &Step{
		Rollout: &ledger.Rollout{Standings: map[string]ledger.Standing{}}, Policy: p, Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		Connected: func(minion string) bool { return !w.offline[minion] },
	}
	for _, minion := range minions {
		w.Standings[minion] = ledger.Standing{Reads: "known", HighstateAt: w.Now}
	}
	w.change(nil)
	return w
}

// change makes a revision in which each of the minions has these SLS files to run.
func (w *world) change(due map[string][]string) {
	nominees := map[string]Nominee{}
	for minion, sls := range due {
		nominees[minion] = Nominee{"it read a file", ledger.Work{Diff: true}}
		w.due[minion] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.due[minion], sls))))
	}
	w.Now = w.Now.Add(time.Second)
	w.Begin(ledger.Revision{Seq: w.Revision.Seq + 1, At: w.Now, View: viewOf(w.Revision.Seq + 1)}, nil, nominees)
}

func (w *world) send(launches []Launch) []Launch {
	for _, launch := range launches {
		w.last = job.NextID(w.Now, w.last)
		w.Sent(launch, w.last)
	}
	return launches
}

// finish ends a launch as a minion would, and returns the SLS files that it ran.
func (w *world) finish(launch Launch) (ran []string) {
	due := w.due[launch.Minion]
	report := ledger.Report{Minion: launch.Minion, JID: w.Standings[launch.Minion].Flight.JID, State: job.Succeeded}
	report.Findings = &wire.Findings{Reads: &wire.Reads{}, Due: due}
	if launch.Unrestricted || !slices.ContainsFunc(due, func(sls string) bool { return !slices.Contains(launch.Allowed, sls) }) {
		report.Findings.Ran, ran = true, due
		if w.due[launch.Minion] = slices.DeleteFunc(slices.Clone(due), func(sls string) bool { return !w.broken[sls] }); len(w.due[launch.Minion]) > 0 {
			report.State, report.Findings.Failure = job.Failed, "it broke"
		}
	}
	w.Learn(report, "")
	return ran
}

// roll runs waves until none is left, and returns who ran something in each.
func (w *world) roll() (waves [][]string) {
	for wave := w.send(w.NextWave()); len(wave) > 0; wave = w.send(w.NextWave()) {
		var worked []string
		for _, launch := range wave {
			if len(w.finish(launch)) > 0 {
				worked = append(worked, launch.Minion)
			}
		}
		if worked != nil {
			waves = append(waves, worked)
		}
	}
	return waves
}

func (w *world) summary() string {
	text := string(w.Phase())
	for _, minion := range slices.Sorted(maps.Keys(w.Standings)) {
		text += fmt.Sprintf(" %s:%s", minion, w.VerdictOf(minion))
	}
	return text
}

func want(t *testing.T, got any, wanted string) {
	t.Helper()
	if text := fmt.Sprint(got); text != wanted {
		t.Errorf("got  %s\nwant %s", text, wanted)
	}
}

func each(sls string, minions ...string) map[string][]string {
	due := map[string][]string{}
	for _, minion := range minions {
		due[minion] = []string{sls}
	}
	return due
}

func TestCanaryThenWaves(t *testing.T) {
	w := newWorld(defaults(), "a", "b", "c", "d", "e")
	w.change(each("app", "a", "b", "c", "d"))
	want(t, w.roll(), "[[a] [b c] [d]]")
	want(t, w.summary(), "idle a:applied b:applied c:applied d:applied e:unchanged")
}

func TestEachSLSHasItsOwnCanary(t *testing.T) {
	p := defaults()
	p.Batch = "100%"
	w := newWorld(p, "a", "b", "c", "d")
	w.broken["db"] = true
	w.change(map[string][]string{"a": {"web"}, "b": {"db"}, "c": {"db"}, "d": {"web"}})
	want(t, w.roll(), "[[a] [d] [b]]")
	want(t, w.summary(), "halted a:applied b:failed c:pending d:applied")
}

func TestWavesRest(t *testing.T) {
	p := defaults()
	p.BatchWait = 15 * time.Second
	w := newWorld(p, "a", "b")
	w.change(each("app", "a", "b"))
	want(t, w.roll(), "[[a]]")
	w.Now = w.Now.Add(p.BatchWait)
	want(t, w.roll(), "[[b]]")
}

func TestToleratedFailures(t *testing.T) {
	for tolerated, waves := range map[string]string{"0": "[[a]]", "1": "[[a] [b]]", "50%": "[[a] [b] [c]]"} {
		p := defaults()
		p.MaxFailures = tolerated
		w := newWorld(p, "a", "b", "c", "d")
		w.broken["app"] = true
		w.change(each("app", "a", "b", "c", "d"))
		want(t, w.roll(), waves)
	}
}

func TestAFailedMinionIsTheNextCanary(t *testing.T) {
	w := newWorld(defaults(), "a", "z")
	w.broken["app"], w.offline["a"] = true, true
	w.change(each("app", "a", "z"))
	want(t, w.roll(), "[[z]]")
	w.offline["a"] = false
	w.change(nil)
	want(t, w.summary(), "rolling a:pending z:failed")
	want(t, w.roll(), "[[z]]")
	w.broken["app"] = false
	want(t, w.Retry(), "[z]")
	want(t, w.roll(), "[[z] [a]]")
}

func TestAnOfflineCanaryHoldsTheRolloutUntilItIsStuck(t *testing.T) {
	w := newWorld(defaults(), "a", "b")
	w.change(each("app", "a", "b"))
	canary := w.send(w.NextWave())[0]
	w.offline["a"] = true
	want(t, w.roll(), "[]")
	w.Now = w.Now.Add(2 * time.Hour)
	w.MarkStuck()
	want(t, w.summary(), "halted a:failed b:pending")
	w.change(nil)
	want(t, w.summary(), "halted a:failed b:pending")
	w.offline["a"] = false
	w.finish(canary)
	want(t, w.roll(), "[[b]]")
	want(t, w.summary(), "idle a:unchanged b:applied")
}

func TestAnInterruptedRunFailsAndAnUndeliveredOneWaits(t *testing.T) {
	for state, summary := range map[job.State]string{job.Interrupted: "halted a:failed", job.Undelivered: "rolling a:pending"} {
		w := newWorld(defaults(), "a")
		w.change(each("app", "a"))
		w.send(w.NextWave())
		w.Learn(ledger.Report{Minion: "a", JID: w.last, State: state}, "its process died")
		want(t, w.summary(), summary)
		if state == job.Interrupted {
			want(t, w.Nominations["a"].Detail, "interrupted: its process died")
		}
	}
}

func TestPauseLosesNoChange(t *testing.T) {
	w := newWorld(defaults(), "a", "b")
	w.Pause(true)
	w.change(each("app", "a"))
	w.change(each("db", "b"))
	want(t, w.roll(), "[]")
	want(t, w.Decided[0].Verdict, "superseded")
	w.Pause(false)
	want(t, w.roll(), "[[a] [b]]")
}

func TestBackstopRespectsAHalt(t *testing.T) {
	p := defaults()
	p.Batch = "100%"
	w := newWorld(p, "a", "b", "c")
	current := func() (ledger.View, error) { return viewOf(9), nil }
	views := func() map[string]string {
		launches, _ := w.Backstop(current)
		seen := map[string]string{}
		for _, launch := range launches {
			seen[launch.Minion] = launch.View.Files
		}
		return seen
	}
	want(t, views(), "map[]")
	w.Now = w.Now.Add(p.HighstateInterval + p.HighstateInterval/splayDivisor)
	want(t, views(), "map[a:f9 b:f9 c:f9]")
	w.broken["app"] = true
	w.change(each("app", "a", "b"))
	want(t, views(), "map[]")
	w.roll()
	want(t, views(), "map[a:f2 b:f1 c:f2]")
}

func TestAHighstateByHandSettlesOnlyWhatItSaw(t *testing.T) {
	for name, c := range map[string]struct {
		sent     time.Duration
		heldBack bool
		summary  string
	}{
		"after the change":     {time.Second, false, "idle a:applied"},
		"before the change":    {-time.Second, false, "rolling a:pending"},
		"on the last good one": {time.Second, true, "rolling a:pending"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(defaults(), "a")
			w.change(each("app", "a"))
			w.Learn(ledger.Report{
				Minion: "a", JID: job.NextID(w.Now.Add(c.sent), ""), State: job.Succeeded,
				Findings: &wire.Findings{Reads: &wire.Reads{}, Highstate: true, HeldBack: c.heldBack},
			}, "")
			want(t, w.summary(), c.summary)
		})
	}
}

func TestAHighstateAbsorbsSingleStates(t *testing.T) {
	merged := Merge(ledger.Work{SLS: []string{"b", "a"}}, ledger.Work{Diff: true, SLS: []string{"a"}})
	want(t, fmt.Sprint(merged.Diff, merged.SLS), "true [a b]")
	merged = Merge(merged, ledger.Work{Highstate: true})
	want(t, fmt.Sprint(merged.Highstate, merged.Diff, merged.SLS), "true false []")
}

// Whatever the order of edits, returns and outages, an SLS runs on no more minions than there are
// canaries until it has succeeded on them, the budget holds, and in the end nothing is left.
func TestNoSLSOutrunsItsCanaries(t *testing.T) {
	minions, files := []string{"a", "b", "c", "d", "e", "f"}, []string{"x", "y", "z"}
	rapid.Check(t, func(t *rapid.T) {
		p := defaults()
		p.Canary, p.Batch = rapid.IntRange(1, 2).Draw(t, "canary"), rapid.SampledFrom([]string{"1", "50%", "100%"}).Draw(t, "batch")
		w := newWorld(p, minions...)
		for range rapid.IntRange(1, 4).Draw(t, "revisions") {
			w.change(rapid.MapOf(rapid.SampledFrom(minions), rapid.SliceOfN(rapid.SampledFrom(files), 0, 2)).Draw(t, "change"))
			succeeded := map[string]int{}
			for range rapid.IntRange(0, 6).Draw(t, "waves") {
				away := rapid.SampledFrom(minions).Draw(t, "away")
				w.offline[away] = !w.offline[away]
				wave, ran := w.send(w.NextWave()), map[string]int{}
				if len(wave) > share(p.Batch, len(minions)) {
					t.Fatalf("a wave of %d is past the budget", len(wave))
				}
				for _, launch := range wave {
					for _, sls := range w.finish(launch) {
						ran[sls]++
					}
				}
				for sls, count := range ran {
					if succeeded[sls] < p.Canary && succeeded[sls]+count > p.Canary {
						t.Fatalf("%s ran on %d minions after succeeding on %d", sls, count, succeeded[sls])
					}
					succeeded[sls] += count
				}
			}
		}
		clear(w.offline)
		w.roll()
		for minion, due := range w.due {
			if len(due) > 0 || w.VerdictOf(minion).Behind() {
				t.Fatalf("%s is left with %v: %s", minion, due, w.summary())
			}
		}
	})
}
