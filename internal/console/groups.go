package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	maxMinions = 10_000
	maxGroups  = 500
	// maxOutput is the room for all that a job's groups show.
	maxOutput = 8 << 20

	resultsAtOnce = 200
	smallResult   = 128 << 10
	// rememberedJobs is how many jobs' digests are kept, so that polling reads only the results that are new.
	rememberedJobs = 16
)

// group is the minions that have the same result.
type group struct {
	State     job.State  `value:"state"`
	Retcode   int        `value:"retcode"`
	Minions   []string   `value:"minions"`
	Text      string     `value:"text"`
	Truncated bool       `value:"truncated"`
	Duration  float64    `value:"duration_ms"`
	States    []stateRow `value:"states"`
}

// urgency puts failures first, and successes last.
func urgency(s job.State) int {
	switch {
	case s == job.Succeeded:
		return 2
	case s.Open():
		return 1
	}
	return 0
}

func (v *views) groups(ctx context.Context, jid job.ID, targets []ledger.Target) ([]*group, error) {
	type likeness struct {
		job.Outcome
		digest
	}
	sums, err := v.digests.of(ctx, v.Ledger, jid, targets)
	if err != nil {
		return nil, err
	}
	var groups []*group
	alike := map[likeness]*group{}
	for i, target := range targets {
		key := likeness{target.Outcome, sums[i]}
		if alike[key] == nil {
			alike[key] = &group{State: target.State, Retcode: target.Retcode}
			groups = append(groups, alike[key])
		}
		alike[key].Minions = append(alike[key].Minions, target.Minion)
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(urgency(a.State), urgency(b.State)), cmp.Compare(len(b.Minions), len(a.Minions)))
	})
	groups, room := groups[:min(len(groups), maxGroups)], maxOutput
	for _, g := range groups {
		if g.Truncated = room <= 0 && !g.State.Open(); room > 0 && !g.State.Open() {
			result, err := v.Ledger.Result(jid, g.Minions[0])
			if err != nil {
				return nil, err
			}
			room -= g.show(result, room)
		}
		if g.Minions[0] == ledger.Master {
			g.Minions[0] = v.Config.ID
		}
	}
	return groups, nil
}

type digest = [sha256.Size]byte

// digests remembers what results look like without their timings and pids.
type digests struct {
	mu    sync.Mutex
	known map[job.ID]map[ledger.Target]digest
}

// of returns a digest for each target, which is zero for one without a result.
func (d *digests) of(ctx context.Context, book *ledger.Ledger, jid job.ID, targets []ledger.Target) ([]digest, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known[jid] == nil {
		if d.known == nil || len(d.known) == rememberedJobs {
			d.known = map[job.ID]map[ledger.Target]digest{}
		}
		d.known[jid] = map[ledger.Target]digest{}
	}
	known := d.known[jid]
	unread := slices.DeleteFunc(slices.Clone(targets), func(t ledger.Target) bool { return t.State.Open() || known[t] != digest{} })
	for some := range slices.Chunk(unread, resultsAtOnce) {
		small, err := book.SmallResults(jid, minionsOf(some), smallResult)
		for _, target := range some {
			result := small[target.Minion]
			if result == nil && err == nil {
				result, err = book.Result(jid, target.Minion)
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			known[target] = digestOf(returnOf(result))
		}
	}
	sums := make([]digest, len(targets))
	for i, target := range targets {
		sums[i] = known[target]
	}
	return sums, nil
}

// show fills in a result, as far as there is room, and returns the room that it took.
func (g *group) show(result *wire.Result, room int) (used int) {
	fit := func(text *string) {
		var truncated bool
		*text, truncated = cut(*text, maxText)
		used, g.Truncated = used+len(*text), g.Truncated || truncated
	}
	returned := returnOf(result)
	states := statesOf(returned)
	if states == nil && result != nil {
		g.Text = textOf(returned)
		fit(&g.Text)
	}
	for _, s := range states {
		g.Duration += s.Duration
		if used >= room {
			g.Truncated = true
			continue
		}
		for _, text := range s.texts() {
			fit(text)
		}
		g.States, used = append(g.States, s), used+stateOverhead
	}
	return used
}
