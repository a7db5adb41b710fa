package console

import (
	"cmp"
	"context"
	"hash/crc64"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	minionJobs    = 30
	maxSystemName = 100
)

type minionRow struct {
	ID             string    `value:"id"`
	Connected      bool      `value:"connected"`
	OS             string    `value:"os"`
	HighstateAt    string    `value:"highstate_at"`
	HighstateState job.State `value:"highstate_state"`
	HighstateJID   job.ID    `value:"highstate_jid"`
	// Revision is the newest that it is up to date with.
	Revision int64          `value:"revision"`
	Verdict  ledger.Verdict `value:"verdict"`
}

func rowOf(s *rollout.Step, minion, os string) minionRow {
	last := s.Standings[minion].Highstate
	row := minionRow{ID: minion, Connected: s.Connected(minion), OS: os, HighstateState: last.State, HighstateJID: last.JID}
	if last.JID != "" {
		row.HighstateAt = stamp(last.JID.Time())
	}
	if s.Revision.Seq == 0 {
		return row
	}
	row.Verdict = s.VerdictOf(minion)
	if n := s.Nominations[minion]; n.Verdict.Behind() {
		row.Revision = max(0, n.Since-1)
	} else if row.Verdict != ledger.Unmanaged {
		row.Revision = s.Revision.Seq
	}
	return row
}

func (v *views) fleet(ctx context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
	all, err := v.systems.list(v.Ledger)
	if err != nil {
		return nil, err
	}
	sight := sightOf(h)
	all = slices.DeleteFunc(all, func(s system) bool { return !sight.Sees(s.minion) })
	rows, revision := make([]minionRow, len(all)), int64(0)
	err = v.auto.Inspect(ctx, func(s *rollout.Step) {
		revision = s.Revision.Seq
		for i, one := range all {
			rows[i] = rowOf(s, one.minion, one.name)
		}
	})
	return value.MapOf("revision", revision, "minions", rows), err
}

// systems remembers each minion's operating system, because a large fleet's grains take long to read and unpack.
type systems struct {
	mu       sync.Mutex
	revision int64
	known    map[string]system
}

type system struct {
	minion, name string
	grainsSum    uint64
}

// list returns the accepted minions, sorted.
func (s *systems) list(book *ledger.Ledger) ([]system, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	revision, err1 := book.MineRevision() // it grows with every change of grains
	stale := s.known == nil || revision != s.revision
	accepted, err2 := book.AllFacts(stale, false)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	all, known, table := make([]system, len(accepted)), make(map[string]system, len(accepted)), crc64.MakeTable(crc64.ECMA)
	for i, facts := range accepted {
		one := s.known[facts.Minion]
		if sum := crc64.Checksum(facts.Grains, table); stale && sum != one.grainsSum {
			one = system{name: systemName(wire.Texts(facts.Grains, "os", "osrelease")...), grainsSum: sum}
		}
		one.minion = facts.Minion
		all[i], known[facts.Minion] = one, one
	}
	s.revision, s.known = revision, known
	return all, nil
}

func systemName(parts ...string) string {
	name, _ := cut(strings.TrimSpace(strings.Join(parts, " ")), maxSystemName)
	return strings.Clone(name)
}

type previewArgs struct {
	Target     string `arg:"tgt,required" doc:"The target."`
	TargetType string `arg:"tgt_type" doc:"How to read it. By default, as a glob."`
}

func (v *views) preview(_ context.Context, h decl.Reader, a previewArgs) (value.Value, error) {
	expr, kind := targetOf(a.Target, a.TargetType)
	parsed, err := v.Roster.Parse(expr, kind, "")
	if err != nil {
		return value.MapOf("minions", value.ListOf(), "error", err.Error()), nil
	}
	sight := sightOf(h)
	matched, err := v.Roster.Resolve(parsed)
	return value.MapOf("minions", slices.DeleteFunc(matched, func(id string) bool { return !sight.Sees(id) }), "error", ""), err
}

type minionArgs struct {
	Minion string `arg:"minion,required" doc:"The minion's id."`
}

func (v *views) minion(ctx context.Context, h decl.Reader, a minionArgs) (value.Value, error) {
	accepted, err := v.Ledger.Accepted()
	if !sightOf(h).Sees(a.Minion) || !slices.Contains(accepted, a.Minion) {
		return nil, err
	}
	var row minionRow
	facts, err1 := v.Roster.Minion(a.Minion)
	history, err2 := v.Ledger.JobsOf(a.Minion, minionJobs)
	why, err3 := ask(ctx, h, "auto_apply.why", value.String(a.Minion))
	err4 := v.auto.Inspect(ctx, func(s *rollout.Step) {
		row = rowOf(s, a.Minion, systemName(facts.Grains.Text("os"), facts.Grains.Text("osrelease")))
	})
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	jobs := value.ListOf()
	for _, part := range history {
		jobs.Append(extended(headlineOf(sightOf(h), part.Spec), "state", part.State))
	}
	return extended(row, "grains", grainRows(facts.Grains), "jobs", jobs, "summary", why.Text("summary"), "last_change", lastChange(h, why)), nil
}

type grainRow struct {
	Name  string `value:"name"`
	Value string `value:"value"`
}

func grainRows(grains *value.Map) (rows []grainRow) {
	for name, grain := range grains.Fields() {
		text, _ := cut(textOf(grain), maxText)
		rows = append(rows, grainRow{name, text})
	}
	slices.SortFunc(rows, func(a, b grainRow) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

func lastChange(h decl.Reader, why *value.Map) value.Value {
	n := why.Map("nomination")
	if n.Len() == 0 {
		return nil
	}
	return value.MapOf("revision", n.Get("revision"), "at", n.Text("at"), "verdict", n.Text("verdict"), "reason", n.Text("reason"),
		"detail", n.Text("detail"), "jid", n.Text("jid"), "causes", visibleCauses(sightOf(h), n.Get("causes")), "states", n.Get("states"))
}
