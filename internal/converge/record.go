package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Apply is apply.Run, and updates the baseline if the run is real.
func (r *Run) Apply(ctx context.Context, env *decl.Env, g *compile.Graph, o apply.Options) (apply.Results, error) {
	if r == nil || o.Dry || o.Mock {
		return apply.Run(ctx, env, g, o)
	}
	r.result = &wire.Findings{Highstate: r.whole}
	var rec *recorder
	c, err := r.compare(ctx, env, g)
	if err == nil {
		rec, err = c.newRecorder(o, nil)
	}
	if err != nil {
		// A run by hand must stay possible, if only to mend what is wrong.
		env.Log.Error("running without the baseline, so auto-apply cannot follow this run", "error", err)
		r.whole, r.result = false, &wire.Findings{Strayed: true}
		return apply.Run(ctx, env, g, o)
	}
	return rec.run(ctx, env, o)
}

// recorder follows a run state by state.
type recorder struct {
	*comparison
	log      *runLog
	index    map[*value.Map]int // of a state, by its Low, which a listener's reaction shares
	selected []bool             // nil for all

	mu      sync.Mutex
	running map[int]map[decl.Read]struct{} // what each state in progress has read
	entries map[string]*Entry
	owed    triggers
	faults  error
}

func (c *comparison) newRecorder(o apply.Options, selected []bool) (*recorder, error) {
	log, err := newRunLog(c.dir)
	if err != nil {
		return nil, fmt.Errorf("the run cannot be recorded: %w", err)
	}
	rec := &recorder{
		comparison: c, log: log, index: indexOf(c.graph), selected: selected,
		running: map[int]map[decl.Read]struct{}{}, entries: map[string]*Entry{}, owed: c.owed(),
	}
	if err := rec.announce(o); err != nil {
		log.close(true)
		return nil, fmt.Errorf("the run cannot be recorded: %w", err)
	}
	return rec, nil
}

func (rec *recorder) run(ctx context.Context, env *decl.Env, o apply.Options) (apply.Results, error) {
	o.Owed = rec.isOwed
	results, err := runSelected(ctx, env, rec.graph, o, rec.selected, func(s *compile.State, take func() *apply.Result) *apply.Result {
		return rec.around(ctx, s, take)
	})
	rec.revise(results)
	saveErr := errors.Join(rec.faults, rec.save())
	if rec.log.close(saveErr == nil); saveErr != nil {
		env.Log.Error("cannot update the baseline", "error", saveErr)
		rec.result.Failure = printable("the baseline cannot be updated: " + saveErr.Error())
	}
	return results, err
}

// revise takes in what only the end of a run tells: which failures are forgiven, and who listens to nothing.
func (rec *recorder) revise(results apply.Results) {
	for _, result := range results {
		if state, ok := rec.index[result.State.Low]; ok && result.Forgiven {
			tag := rec.tag(rec.graph.States[state])
			rec.entries[tag].Definition, rec.entries[tag].Failure = rec.definitions[state][:], ""
			rec.pay(tag, compile.Watch, compile.OnChanges)
		}
	}
	for _, lost := range rec.graph.Dangling {
		s := rec.graph.States[lost.State]
		if rec.entries[rec.tag(s)] != nil && (lost.Kind == compile.Listen || lost.Kind == compile.ListenIn) {
			rec.fail(s, lost.Err().Error())
		}
	}
}

// announce notes on disk which states are about to differ from the baseline, and the triggers that only this run knows of.
func (rec *recorder) announce(o apply.Options) error {
	for one := range rec.owed {
		if !rec.baseline.triggers[one] {
			if err := rec.log.add(string(one.kind), one.tag); err != nil {
				return err
			}
		}
	}
	var tags []string
	for i, s := range rec.graph.States {
		if rec.differs[i] != "" && (rec.selected == nil || rec.selected[i]) && (o.Wanted == nil || o.Wanted(s)) {
			tags = append(tags, rec.tag(s))
		}
	}
	if len(tags) == 0 {
		return nil
	}
	return errors.Join(rec.log.add(due, tags...), rec.log.sync())
}

func (rec *recorder) around(ctx context.Context, s *compile.State, take func() *apply.Result) *apply.Result {
	state, ok := rec.index[s.Low]
	if !ok {
		return take()
	}
	rec.begin(state)
	result := take()
	rec.end(ctx, state, result)
	return result
}

// shareReads gives what was read since the last call to every state in progress: parallel states cannot be told apart.
func (rec *recorder) shareReads() {
	reads := rec.env.Reads.Take()
	if len(rec.running) == 0 {
		rec.note(reads)
	}
	for _, own := range rec.running {
		for _, read := range reads {
			own[read] = struct{}{}
		}
	}
}

func (rec *recorder) begin(state int) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.shareReads()
	rec.running[state] = map[decl.Read]struct{}{}
	rec.faults = cmp.Or(rec.faults, rec.log.add(begun, rec.tag(rec.graph.States[state])))
}

func (rec *recorder) end(ctx context.Context, state int, result *apply.Result) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.shareReads()
	s, reads := rec.graph.States[state], rec.running[state]
	delete(rec.running, state)
	tag, isReaction := rec.tag(s), result.State != s
	if !isReaction {
		rec.entries[tag] = rec.entryOf(ctx, state, reads)
		if result.Changed() {
			rec.fire(state)
		}
	}
	switch {
	case result.Verdict == decl.Failed:
		rec.fail(s, describeFailure(result))
	case isReaction:
		rec.pay(tag, compile.Listen)
	case result.Verdict == decl.Pending: // as under a global state condition that does not hold
		rec.entries[tag].Definition = nil
	default:
		rec.pay(tag, compile.Watch, compile.OnChanges)
	}
	rec.faults = cmp.Or(rec.faults, rec.log.add(ended, tag))
}

// fail keeps a state's first failure. It has no entry yet if it listens, and the run halted before its own turn.
func (rec *recorder) fail(s *compile.State, why string) {
	if old := rec.entries[rec.tag(s)]; old.GetFailure() == "" {
		rec.entries[rec.tag(s)] = &Entry{Tag: []byte(rec.tag(s)), Name: []byte(rec.stored(s.Name)), Inputs: old.GetInputs(), Failure: rec.line(why)}
	}
}

func (rec *recorder) entryOf(ctx context.Context, state int, reads map[decl.Read]struct{}) *Entry {
	s := rec.graph.States[state]
	entry := &Entry{Tag: []byte(rec.tag(s)), Name: []byte(rec.stored(s.Name)), Definition: rec.definitions[state][:]}
	for _, read := range decl.SortReads(reads) {
		digest, err := rec.digest(ctx, read)
		rec.faults = cmp.Or(rec.faults, err)
		entry.Inputs = append(entry.Inputs, &Input{Kind: string(read.Kind), Key: []byte(read.Key), Digest: digest[:]})
	}
	return entry
}

func describeFailure(result *apply.Result) string {
	cause := result.Comment
	if stderr := result.Changes.Text("stderr"); result.Changes.Has("retcode") {
		cause = fmt.Sprintf("exited with %s: %s (%s)", result.Changes.Text("retcode"), stderr, cause)
	}
	return fmt.Sprintf("%s (%s): %s", result.State.ID, result.State.At, cause)
}

// save merges the run into the baseline as it is now, which a concurrent run may have changed.
func (rec *recorder) save() error {
	saved, err := update(rec.dir, func(b *baseline) {
		for tag, entry := range rec.entries {
			entry.Assigned = b.entries[tag].GetAssigned()
			rec.result.Strayed = rec.result.GetStrayed() || !rec.whole && !proto.Equal(entry, b.entries[tag])
			b.entries[tag] = entry
		}
		for _, entry := range b.entries {
			entry.CutShort = entry.GetCutShort() && !rec.whole
		}
		maps.Copy(b.triggers, rec.owed)
		possible := rec.possible()
		maps.DeleteFunc(b.triggers, func(one trigger, owed bool) bool { return !owed || rec.whole && !possible[one] })
		if rec.whole {
			b.keepOnly(rec.tagsOf(rec.graph))
		}
	})
	if err == nil {
		rec.conclude(saved)
	}
	return err
}

// conclude reports from a baseline. States that did not run keep their earlier reads.
func (c *comparison) conclude(b *baseline) {
	c.result.Failure = b.failure()
	for _, s := range c.graph.States {
		for _, input := range b.entries[c.tag(s)].GetInputs() {
			c.reads[input.read()] = struct{}{}
		}
	}
}

// keepOnly makes the graph the highstate, and forgets the states that are no longer in it.
func (b *baseline) keepOnly(tags map[string]bool) {
	maps.DeleteFunc(b.entries, func(tag string, _ *Entry) bool { return !tags[tag] })
	for _, entry := range b.entries {
		entry.Assigned = true
	}
}
