package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

// The full test is: go test ./internal/e2e -run RandomEdits -v -timeout 1h -edits.count 500
var (
	editCount = flag.Int("edits.count", 12, "how many random edits TestRandomEditsConverge makes")
	editSeed  = flag.Uint64("edits.seed", 1, "the seed of those edits")
)

// After each auto-apply a highstate finds nothing to do, every watcher of a
// changed file has reacted, and no minion that the edit left alone has run a state.
func TestRandomEditsConverge(t *testing.T) {
	f := newFleet(t, editedMinions[:]...)
	f.ctx = t.Context() // the long run outlasts the usual limit
	p := &editedFleet{fleet: f, editor: newEditor(*editSeed), tally: map[string]int{}}
	f.check(f.Master.Configure("auto_apply: {enabled: True, debounce_seconds: 0.05, batch: 100%, batch_wait: 0}"))
	for _, minion := range editedMinions {
		f.write("out/"+minion+"/ran", "")
	}
	p.save()
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "*", "state.apply")
	last := p.observe()
	for n := 1; n <= *editCount && !t.Failed(); n++ {
		last = p.round(n, last)
	}
	t.Log(p.tally)
}

type editedFleet struct {
	*fleet
	*editor
	saved map[string]siteFile
	tally map[string]int
	story string // of the present round
}

// sight is what can be seen of a minion from outside.
type sight struct {
	ran    string            // the SLS files that ran since the last look
	home   map[string]string // each file's mode and content
	states map[string]bool   // compiled, without their order
}

func (p *editedFleet) round(n int, before map[string]sight) map[string]sight {
	sound := p.clone()
	p.story = fmt.Sprintf("edit %d of seed %d: %s", n, *editSeed, p.edit())
	for p.IntN(4) == 0 {
		p.story += ", " + p.edit()
	}
	between, broken := before, rolloutSummary{}
	if n%6 == 0 {
		p.story += ", with a fault in " + p.addFault()
		broken, between = p.rollOut(), p.observe()
		p.tally["faults that left it "+broken.State]++
		if p.fault = (fault{}); p.IntN(3) > 0 {
			p.site, p.story = sound, p.story+", reverted"
		}
	}
	if status := p.rollOut(); status.State != "idle" || status.count("applied")+status.count("unchanged") != len(editedMinions) {
		p.t.Fatalf("%s: the rollout ended as %+v", p.story, status)
	}
	after := p.observe()
	for minion, findings := range p.dryHighstate() {
		p.checkConverged(minion, findings)
		p.checkReactions(minion, findings, after[minion], before[minion], between[minion])
		switch broken.Minions[minion].Verdict {
		case "", "pending":
			p.checkLeftAlone(minion, before[minion], after[minion])
		case "unchanged": // the faulty tree may have taken states away, which a revert brings back
			p.checkLeftAlone(minion, before[minion], between[minion])
			p.checkLeftAlone(minion, between[minion], after[minion])
		}
	}
	return after
}

// save replaces each changed file in one step.
func (p *editedFleet) save() {
	files := p.files()
	for path, file := range files {
		if old := p.saved[path]; old.text == file.text && old.mode != file.mode {
			p.check(os.Chmod(p.Path(path), file.mode))
		} else if old != file {
			p.write("draft", file.text)
			p.check(os.Chmod(p.Path("draft"), file.mode))
			p.check(os.MkdirAll(filepath.Dir(p.Path(path)), 0o755))
			p.check(os.Rename(p.Path("draft"), p.Path(path)))
		}
	}
	for path := range p.saved {
		if _, kept := files[path]; !kept {
			p.check(os.Remove(p.Path(path)))
			_ = os.Remove(filepath.Dir(p.Path(path))) // if that left it empty
		}
	}
	p.saved = files
}

type rolloutSummary struct {
	State   string
	Causes  []struct{ Subject string }
	Minions map[string]struct {
		Verdict, Reason, Detail string
		Running                 bool
	}
}

func (s rolloutSummary) count(verdict string) (count int) {
	for _, minion := range s.Minions {
		if minion.Verdict == verdict {
			count++
		}
	}
	return count
}

func (s rolloutSummary) isOver() bool {
	for _, minion := range s.Minions {
		if minion.Running {
			return false
		}
	}
	return s.State == "idle" || s.State == "halted"
}

func (p *editedFleet) decode(into any, args ...string) {
	p.t.Helper()
	output := testenv.Must(p.Master.Run(p.ctx, args[0], append(args[1:], "--out=json")...))(p.t)
	if err := json.Unmarshal([]byte(output.Stdout), into); err != nil {
		p.t.Fatalf("%s: %q: %v\n%s%s", p.story, args, err, output.Stdout, output.Stderr)
	}
}

// rollOut saves the site, and waits for the end of its rollout. The pause keeps half of an edit from being
// applied. The call concerns no minion, and only marks the revision that is sure to hold the whole edit.
func (p *editedFleet) rollOut() (status rolloutSummary) {
	mark := p.fresh() + "-saved"
	await := func(what string, done func() bool) {
		testenv.Eventually(p.t, p.story+": "+what, func() bool {
			status = rolloutSummary{}
			p.decode(&status, "run", "auto_apply.status")
			return done()
		})
	}
	p.succeeds(p.Master, "run", "auto_apply.pause")
	p.save()
	p.succeeds(p.Master, "run", "auto_apply.notify", mark, "node=nobody")
	await("it is a revision", func() bool { return strings.Contains(fmt.Sprint(status.Causes), mark) })
	p.succeeds(p.Master, "run", "auto_apply.resume")
	await("its rollout is over", func() bool { return status.isOver() })
	for _, minion := range status.Minions {
		if minion.Reason == "" {
			p.tally["minions not nominated"]++
		}
	}
	return status
}

func (p *editedFleet) look() map[string]sight {
	sights := map[string]sight{}
	for _, minion := range editedMinions {
		folder := "out/" + minion + "/"
		s := sight{ran: p.read(folder + "ran"), home: map[string]string{}, states: map[string]bool{}}
		p.write(folder+"ran", "")
		p.check(fs.WalkDir(os.DirFS(p.Path(folder)), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				s.home[path] = testenv.Must(entry.Info())(p.t).Mode().String() + p.read(folder+path)
			}
			return err
		}))
		sights[minion] = s
	}
	return sights
}

// observe is look, with the states of each minion whose highstate compiles.
func (p *editedFleet) observe() map[string]sight {
	sights := p.look()
	var compiled map[string][]any
	p.decode(&compiled, "exec", "--static", "*", "state.show_lowstate")
	for minion, states := range compiled {
		for _, state := range states {
			if low, ok := state.(map[string]any); ok {
				delete(low, "order")
				sights[minion].states[fmt.Sprint(low)] = true
			}
		}
	}
	return sights
}

func (s sight) below(folder string) map[string]string {
	files := map[string]string{}
	for path, content := range s.home {
		if name, ok := strings.CutPrefix(path, folder+"/"); ok {
			files[name] = content
		}
	}
	return files
}

type forecast struct {
	ID      string `json:"__id__"`
	Result  any
	Comment string
	Changes map[string]any
}

// dryHighstate does not touch the baseline, so it cannot mend what an auto-apply has missed.
func (p *editedFleet) dryHighstate() (byMinion map[string]map[string]forecast) {
	if p.decode(&byMinion, "exec", "--static", "*", "state.apply", "test=True"); len(byMinion) != len(editedMinions) {
		p.t.Fatalf("%s: the dry run gave %v", p.story, byMinion)
	}
	return byMinion
}

func (p *editedFleet) checkConverged(minion string, forecasts map[string]forecast) {
	for _, f := range forecasts {
		if !strings.HasPrefix(f.ID, "trace-") && (f.Result != true || len(f.Changes) > 0) {
			p.t.Errorf("%s: a highstate has work left on %s: %+v", p.story, minion, f)
		}
	}
}

func (p *editedFleet) checkReactions(minion string, forecasts map[string]forecast, after sight, earlier ...sight) {
	for _, f := range forecasts {
		_, watched, isWatcher := strings.Cut(f.ID, "-of-")
		now := after.below("files/" + watched)
		if isWatcher && slices.ContainsFunc(earlier, func(s sight) bool { return !maps.Equal(s.below("files/"+watched), now) }) {
			if p.tally["reactions"]++; !maps.Equal(after.below(f.ID), now) {
				p.t.Errorf("%s: on %s, %s last saw %v, and not %v", p.story, minion, f.ID, after.below(f.ID), now)
			}
		}
	}
}

func (p *editedFleet) checkLeftAlone(minion string, before, after sight) {
	affected := !maps.Equal(before.below("files"), after.below("files"))
	for state := range after.states {
		affected = affected || !before.states[state]
	}
	if affected {
		p.tally["minions affected"]++
	} else if p.tally["minions unaffected"]++; after.ran != "" {
		p.t.Errorf("%s: it does not affect %s, which ran the SLS files %q", p.story, minion, strings.Fields(after.ran))
	}
}
