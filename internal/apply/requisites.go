package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// A tally sums up the targets of one kind of requisite.
type tally struct {
	total, pending int
	failed         []*compile.State
	changed        []*compile.State // and did not fail
}

func (t *tally) add(result *Result) {
	t.total++
	switch {
	case result.Verdict == decl.Failed:
		t.failed = append(t.failed, result.State)
	case result.Changed():
		t.changed = append(t.changed, result.State)
	}
	if result.Verdict == decl.Pending {
		t.pending++
	}
}

// blockers returns the failed targets that fail the state.
func (t *tally) blockers(kind compile.Kind) []*compile.State {
	switch {
	case isOnFail(kind),
		kind == compile.OnChangesAny && len(t.changed) > 0,
		(kind == compile.RequireAny || kind == compile.WatchAny) && len(t.failed) < t.total:
		return nil
	}
	return t.failed
}

func isOnFail(kind compile.Kind) bool {
	return kind == compile.OnFail || kind == compile.OnFailAny || kind == compile.OnFailAll
}

type tallies map[compile.Kind]tally

func (ts tallies) noFailureToHandle() bool {
	some, anyOf, all := ts[compile.OnFail], ts[compile.OnFailAny], ts[compile.OnFailAll]
	return some.total > 0 && len(some.failed) == 0 || anyOf.total > 0 && len(anyOf.failed) == 0 || len(all.failed) < all.total
}

func (ts tallies) noChangeToHandle() bool {
	some, anyOf := ts[compile.OnChanges], ts[compile.OnChangesAny]
	return some.total+anyOf.total > 0 && len(some.changed)+len(anyOf.changed) == 0
}

// judge returns the outcome that its requisites force on a step, or else the watched states that changed.
func (r *runner) judge(step compile.Step) (settled *decl.Outcome, triggers []string) {
	if lost := notFound(r.missing[step.State]); lost != "" {
		return new(outcome(decl.Failed, "The following requisites were not found:\n"+lost)), nil
	}
	ts := tallies{}
	for requisite, need := range r.graph.Needs(step) {
		t := ts[requisite.Kind]
		if need.Forecast {
			t.add(r.forecasts[need.State])
		} else {
			t.add(r.results[need.State])
		}
		ts[requisite.Kind] = t
	}
	var blockers []string
	for kind, t := range ts {
		for _, s := range t.blockers(kind) {
			blockers = append(blockers, strings.TrimPrefix(s.SLS+"."+s.ID, "."))
		}
	}
	switch prereq := ts[compile.Prereq]; {
	case len(blockers) > 0:
		slices.Sort(blockers)
		return new(outcome(decl.Failed, "One or more requisite failed: "+strings.Join(slices.Compact(blockers), ", "))), nil
	case prereq.total > 0 && prereq.pending == 0:
		return new(outcome(decl.Succeeded, "No changes detected")), nil
	case ts.noFailureToHandle():
		return notRun("onfail req did not change"), nil
	case ts.noChangeToHandle() && !r.owes(r.graph.States[step.State], compile.OnChanges):
		return notRun("none of the onchanges reqs changed"), nil
	}
	for _, s := range slices.Concat(ts[compile.Watch].changed, ts[compile.WatchAny].changed) {
		triggers = append(triggers, s.Module+": "+s.ID)
	}
	if triggers == nil && r.owes(r.graph.States[step.State], compile.Watch) {
		triggers = []string{"a change in an earlier run"}
	}
	return nil, triggers
}

func notRun(because string) *decl.Outcome {
	skipped := outcome(decl.Succeeded, "State was not run because "+because)
	skipped.Extra.Set("__state_ran__", value.Bool(false))
	return &skipped
}

func isListen(kind compile.Kind) bool { return kind == compile.Listen || kind == compile.ListenIn }

func notFound(dangling []compile.Dangling) string {
	var lines []string
	for _, d := range dangling {
		if !isListen(d.Kind) {
			lines = append(lines, "  "+d.Err().Error())
		}
	}
	return strings.Join(lines, "\n")
}

// notifyListeners lets each scheduled listener react once, if a state that it listens to changed.
func (r *runner) notifyListeners(ctx context.Context, steps []compile.Step) {
	waiting := make([]bool, len(r.graph.States))
	for _, step := range steps {
		waiting[step.State] = waiting[step.State] || !step.Forecast
	}
	changed := func(target int) bool { return r.results[target] != nil && r.results[target].Changed() }
	for _, l := range r.graph.Listeners {
		if waiting[l.State] && (slices.ContainsFunc(l.Targets, changed) || r.owes(r.graph.States[l.State], compile.Listen)) {
			waiting[l.State] = false
			r.runNow(ctx, r.reaction(r.graph.States[l.State]))
		}
	}
	for _, d := range r.graph.Dangling {
		if isListen(d.Kind) && r.results[d.State] != nil {
			r.runNow(ctx, r.listenError(d))
		}
	}
}

func (r *runner) reaction(listener *compile.State) *call {
	c, renamed := r.newCall(listener), *listener
	renamed.ID, renamed.Function = "listener_"+listener.ID, "mod_watch"
	c.state, c.onlyWatch = &renamed, true
	if c.unknown == nil && !c.function.CanWatch {
		c.unknown = fmt.Errorf("%s cannot react to listen", listener.FullFunction())
	}
	return c
}

// listenError reports a listen that names nothing, under the tag that Salt gives it.
func (r *runner) listenError(d compile.Dangling) *call {
	failed := failure(d.Err())
	failed.Name = "listen_" + d.Module + ":" + d.Name
	s := &compile.State{Module: "Listen_Error", ID: "listen_" + d.Name, Name: "listen_" + d.Module, Function: "Listen_Error"}
	return &call{env: r.env, state: s, settled: &failed}
}

// forgive marks each failure whose onfail states all ran with onfail_stop set to False.
func (r *runner) forgive() {
	lenient := map[int]bool{}
	for i, s := range r.graph.States {
		for _, requisite := range s.Requisites {
			if !isOnFail(requisite.Kind) {
				continue
			}
			stop, given := s.Low.Lookup("onfail_stop")
			for _, target := range requisite.Targets {
				sofar, seen := lenient[target]
				lenient[target] = (sofar || !seen) && given && !value.Truthy(stop) && r.results[i] != nil
			}
		}
	}
	for state, forgiven := range lenient {
		if result := r.results[state]; result != nil {
			result.Forgiven = forgiven && result.Verdict == decl.Failed
		}
	}
}
