package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	c, err := r.compare(ctx, env, g)
	if err != nil {
		// A run by hand must stay possible, if only to mend what is wrong.
		env.Log.Error("running without the baseline, so auto-apply cannot follow this run", "error", err)
		r.whole, r.result = false, &wire.Findings{Strayed: true}
		return apply.Run(ctx, env, g, o)
	}
	r.result = &wire.Findings{Highstate: r.whole}
	return c.run(ctx, env, o, nil)
}

// recorder follows a run state by state.
type recorder struct {
	*comparison
	log      *runLog
	index    map[*value.Map]int // of a state, by its Low, which a listener's reaction shares
	watchers map[int][]trigger  // the reactions that each state's change calls for

	mu      sync.Mutex
	running map[int]map[decl.Read]struct{} // what each state in progress has read
	entries map[string]*Entry
	owed    map[trigger]bool // false once it is paid
	faults  error
}

// run applies the selected states, or all if selected is nil.
func (c *comparison) run(ctx context.Context, env *decl.Env, o apply.Options, selected []bool) (apply.Results, error) {
	log, err := newRunLog(c.dir)
	if err != nil {
		return nil, fmt.Errorf("the run cannot be recorded: %w", err)
	}
	rec := &recorder{
		comparison: c, log: log, index: indexOf(c.graph), running: map[int]map[decl.Read]struct{}{},
		entries: map[string]*Entry{}, owed: c.owed(),
	}
	if c.roots.AutoApply() {
		rec.watchers = watchersOf(c.graph)
	}
	if err := rec.announce(o, selected); err != nil {
		log.close(true)
		return nil, fmt.Errorf("the run cannot be recorded: %w", err)
	}
	o.Owed = rec.isOwed
	results, err := runSelected(ctx, env, c.graph, o, selected, func(s *compile.State, take func() *apply.Result) *apply.Result {
		return rec.around(ctx, s, take)
	})
	for _, result := range results {
		if state, ok := rec.index[result.State.Low]; ok && result.Forgiven {
			entry := rec.entries[c.graph.States[state].Tag()]
			entry.Definition, entry.Failure = c.definitions[state][:], ""
		}
	}
	saveErr := errors.Join(rec.faults, rec.save())
	if log.close(saveErr == nil); saveErr != nil {
		env.Log.Error("cannot update the baseline", "error", saveErr)
		c.result.Failure = printable("the baseline cannot be updated: " + saveErr.Error())
	}
	return results, err
}

// announce notes on disk which states are about to differ from the baseline.
func (rec *recorder) announce(o apply.Options, selected []bool) error {
	var tags []string
	for i, s := range rec.graph.States {
		if rec.differs[i] != "" && (selected == nil || selected[i]) && (o.Wanted == nil || o.Wanted(s)) {
			tags = append(tags, s.Tag())
		}
	}
	if len(tags) == 0 {
		return nil
	}
	return errors.Join(rec.log.add(due, tags...), rec.log.sync())
}

func (rec *recorder) isOwed(s *compile.State, kind compile.Kind) bool {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.owed[trigger{s.Tag(), kind}]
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
	rec.faults = cmp.Or(rec.faults, rec.log.add(begun, rec.graph.States[state].Tag()))
}

func (rec *recorder) end(ctx context.Context, state int, result *apply.Result) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.shareReads()
	s, reads := rec.graph.States[state], rec.running[state]
	delete(rec.running, state)
	tag, isReaction, failed := s.Tag(), result.State != s, result.Verdict == decl.Failed
	if !isReaction {
		rec.entries[tag] = rec.entryOf(ctx, state, reads)
	}
	if entry := rec.entries[tag]; failed && entry.GetFailure() == "" {
		entry.Definition, entry.Failure = nil, describeFailure(result)
	}
	for _, kind := range []compile.Kind{compile.Watch, compile.OnChanges, compile.Listen} {
		if owed := (trigger{tag, kind}); !failed && isReaction == (kind == compile.Listen) && rec.owed[owed] {
			rec.owed[owed] = false
		}
	}
	if fired := rec.watchers[state]; result.Changed() && !isReaction && len(fired) > 0 {
		for _, owed := range fired {
			rec.owed[owed] = true
			rec.faults = cmp.Or(rec.faults, rec.log.add(string(owed.kind), owed.tag))
		}
		rec.faults = cmp.Or(rec.faults, rec.log.sync())
	}
	rec.faults = cmp.Or(rec.faults, rec.log.add(ended, tag))
}

func (rec *recorder) entryOf(ctx context.Context, state int, reads map[decl.Read]struct{}) *Entry {
	s := rec.graph.States[state]
	entry := &Entry{Tag: []byte(s.Tag()), Name: []byte(s.Name), Definition: rec.definitions[state][:]}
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
	return printable(fmt.Sprintf("%s (%s): %s", result.State.ID, result.State.At, cause))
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
		maps.DeleteFunc(b.triggers, func(_ trigger, owed bool) bool { return !owed })
		if rec.whole {
			b.keepOnly(rec.graph)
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
		for _, input := range b.entries[s.Tag()].GetInputs() {
			c.reads[input.read()] = struct{}{}
		}
	}
}

// keepOnly makes the graph the highstate, and forgets the states that are no longer in it.
func (b *baseline) keepOnly(g *compile.Graph) {
	tags := tagsOf(g)
	maps.DeleteFunc(b.entries, func(tag string, _ *Entry) bool { return !tags[tag] })
	maps.DeleteFunc(b.triggers, func(owed trigger, _ bool) bool { return !tags[owed.tag] })
	for _, entry := range b.entries {
		entry.Assigned = true
	}
}

// owed returns the triggers that earlier runs left, with those of any state that died before it could say what it changed.
func (c *comparison) owed() map[trigger]bool {
	owed := maps.Clone(c.baseline.triggers)
	cutShort := func(s *compile.State) bool { return c.baseline.entries[s.Tag()].GetCutShort() }
	if !c.roots.AutoApply() {
		for left := range owed {
			owed[left] = false // without auto-apply, runs are as in Salt
		}
	} else if slices.ContainsFunc(c.graph.States, cutShort) {
		for state, fired := range watchersOf(c.graph) {
			for _, one := range fired {
				owed[one] = owed[one] || cutShort(c.graph.States[state])
			}
		}
	}
	return owed
}
