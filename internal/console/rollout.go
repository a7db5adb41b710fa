package console

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

const recentRevisions = 10

// ask calls another runner, whose answer is yet to be filtered.
func ask(ctx context.Context, h decl.Reader, function string, args ...value.Value) (*value.Map, error) {
	result, err := h.Call(ctx, decl.FromCommandLine, function, value.Positional(args...))
	answer, _ := result.Value.(*value.Map)
	return answer, err
}

type causeRow struct {
	Kind    ledger.CauseKind `value:"kind"`
	Subject string           `value:"subject"`
	Node    string           `value:"node"`
	At      string           `value:"at"`
}

// visibleCauses takes causes as auto_apply shows them, and drops those of minions that the user may not see.
func visibleCauses(sight *runner.Sight, causes value.Value) (rows []causeRow) {
	items, _ := value.Items(causes)
	for _, item := range items {
		cause, _ := item.(*value.Map)
		if node := cause.Text("node"); node == "" || sight.Sees(node) {
			rows = append(rows, causeRow{ledger.CauseKind(cause.Text("kind")), cause.Text("subject"), node, cause.Text("at")})
		}
	}
	return rows
}

type verdictRow struct {
	ID        string        `value:"id"`
	Verdict   string        `value:"verdict"`
	Connected bool          `value:"connected"`
	Running   bool          `value:"running"`
	Wave      value.Int     `value:"wave"`
	Canary    bool          `value:"canary"`
	JID       string        `value:"jid"`
	JobState  string        `value:"job_state"`
	Reason    string        `value:"reason"`
	Detail    string        `value:"detail"`
	SLS       []value.Value `value:"sls"`
	Held      []value.Value `value:"held"`
}

func verdictRows(sight *runner.Sight, minions *value.Map) (rows []verdictRow) {
	for id := range minions.Fields() {
		if !sight.Sees(id) {
			continue
		}
		m := minions.Map(id)
		row := verdictRow{
			ID: id, Verdict: m.Text("verdict"), JID: m.Text("jid"), JobState: m.Text("job_state"), Reason: m.Text("reason"), Detail: m.Text("detail"),
			Connected: value.Truthy(m.Get("connected")), Running: value.Truthy(m.Get("running")), Canary: value.Truthy(m.Get("canary")),
		}
		row.Wave, _ = m.Get("wave").(value.Int)
		row.SLS, _ = value.Items(m.Get("sls"))
		row.Held, _ = value.Items(m.Get("held"))
		rows = append(rows, row)
	}
	return rows
}

func countOne(counts *value.Map, name string) {
	count, _ := counts.Get(name).(value.Int)
	counts.Set(name, count+1)
}

type waveRow struct {
	Wave   value.Int  `value:"wave"`
	Canary bool       `value:"canary"`
	Counts *value.Map `value:"counts"`
}

func wavesOf(minions []verdictRow) []waveRow {
	waves := map[value.Int]waveRow{}
	for _, m := range minions {
		if m.Wave > 0 {
			wave := waves[m.Wave]
			waves[m.Wave] = waveRow{m.Wave, wave.Canary || m.Canary, cmp.Or(wave.Counts, value.NewMap())}
			countOne(waves[m.Wave].Counts, m.Verdict)
		}
	}
	return slices.SortedFunc(maps.Values(waves), func(a, b waveRow) int { return cmp.Compare(a.Wave, b.Wave) })
}

func (v *views) rollout(ctx context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
	sight := sightOf(h)
	status, err1 := ask(ctx, h, "auto_apply.status")
	revisions, err2 := v.revisions(sight)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	minions, counts, troubles := verdictRows(sight, status.Map("minions")), value.NewMap(), value.ListOf()
	for _, m := range minions {
		countOne(counts, m.Verdict)
	}
	if seesEveryone(sight) { // a trouble may name any minion
		for part, fault := range status.Map("errors").Fields() {
			troubles.Append(value.MapOf("part", part, "error", fault))
		}
	}
	causes, waiting := visibleCauses(sight, status.Get("causes")), visibleCauses(sight, status.Get("waiting"))
	if len(minions) == 0 && !seesEveryone(sight) {
		causes, waiting, revisions = nil, nil, nil
	}
	return value.MapOf("state", status.Get("state"), "revision", status.Get("revision"), "wave", status.Get("wave"),
		"settling", status.Get("settling"), "causes", causes, "waiting", waiting, "counts", counts, "waves", wavesOf(minions),
		"minions", minions, "troubles", troubles, "revisions", revisions), nil
}

type revisionRow struct {
	Revision int64      `value:"revision"`
	At       string     `value:"at"`
	Causes   []causeRow `value:"causes"`
	Counts   *value.Map `value:"counts"`
}

// revisions is auto_apply.history without each minion's record, which is too much to poll.
func (v *views) revisions(sight *runner.Sight) (rows []revisionRow, _ error) {
	revisions, err := v.Ledger.Revisions(recentRevisions)
	for _, revision := range revisions {
		causes, err1 := v.auto.CausesOf(revision.Seq)
		verdicts, err2 := v.Ledger.Verdicts(revision.Seq)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		counts := value.NewMap()
		for _, n := range verdicts {
			if sight.Sees(n.Minion) {
				countOne(counts, string(n.Verdict))
			}
		}
		rows = append(rows, revisionRow{revision.Seq, stamp(revision.At), visibleCauses(sight, causes), counts})
	}
	return rows, err
}
