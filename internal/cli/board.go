package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

const (
	// A job with more targets than this gets a line for each state, and not for each target.
	maxBoardRows = 20
	namesPerRow  = 5
	maxCell      = 40
)

// board is where each target of one job stands.
type board struct {
	job      *value.Map
	minions  []string // sorted
	outcomes []job.Outcome
}

// newBoard takes the result of the runner jobs.states.
func newBoard(described *value.Map) *board {
	b, targets := &board{job: described}, described.Map("targets")
	for minion := range targets.Fields() {
		b.minions, b.outcomes = append(b.minions, minion), append(b.outcomes, job.OutcomeOf(targets.Map(minion)))
	}
	return b
}

func (b *board) set(minion string, outcome job.Outcome) {
	if i, found := slices.BinarySearch(b.minions, minion); found {
		b.outcomes[i] = outcome
	}
}

func (b *board) open() bool {
	return slices.ContainsFunc(b.outcomes, func(o job.Outcome) bool { return o.State.Open() })
}

func (b *board) tally() *value.Map {
	tally := map[job.State]int{}
	for _, outcome := range b.outcomes {
		tally[outcome.State]++
	}
	return job.Counts(tally)
}

func (b *board) counts() string { return describeCounts(b.tally()) }

func (b *board) value() *value.Map {
	targets := value.NewMap()
	for i, minion := range b.minions {
		targets.Set(minion, b.outcomes[i].Value())
	}
	shown := b.job.Clone()
	shown.Update(value.MapOf("counts", b.tally(), "targets", targets))
	return shown
}

func (b *board) text(everyTarget bool) string {
	var text strings.Builder
	jid := job.ID(b.job.Text("jid"))
	fmt.Fprintf(&text, "Job %s: %s on %s, sent by %s at %s\n\n", jid, cell(b.job.Get("fun")), cell(b.job.Get("tgt")), cell(b.job.Get("user")), startedAt(jid))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if everyTarget || len(b.minions) <= maxBoardRows {
		b.writeTargets(table)
	} else {
		b.writeStates(table)
	}
	table.Flush()
	fmt.Fprintf(&text, "\n%s\n", b.counts())
	return text.String()
}

func (b *board) writeTargets(table io.Writer) {
	for i, outcome := range b.outcomes {
		detail := ""
		if outcome.State == job.Failed {
			detail = fmt.Sprintf(" (return code %d)", outcome.Retcode)
		}
		fmt.Fprintf(table, "  %s\t%s%s\n", b.minions[i], outcome.State, detail)
	}
}

func (b *board) writeStates(table io.Writer) {
	byState := map[job.State][]string{}
	for i, outcome := range b.outcomes {
		byState[outcome.State] = append(byState[outcome.State], b.minions[i])
	}
	for _, state := range job.States() {
		if minions := byState[state]; len(minions) > 0 {
			fmt.Fprintf(table, "  %s\t%d\t%s\n", state, len(minions), some(minions, false))
		}
	}
}

// writeJobList takes the result of the runner jobs.recent.
func writeJobList(w io.Writer, jobs []value.Value) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JID\tSTARTED\tUSER\tFUNCTION\tTARGET\tSTATES")
	for _, item := range jobs {
		entry, _ := item.(*value.Map)
		jid := job.ID(entry.Text("jid"))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			jid, startedAt(jid), cell(entry.Get("user")), cell(entry.Get("fun")), cell(entry.Get("tgt")), describeCounts(entry.Map("counts")))
	}
	return table.Flush()
}

func describeCounts(counts *value.Map) string {
	var parts []string
	for state, count := range counts.Fields() {
		parts = append(parts, value.Str(count)+" "+state)
	}
	return strings.Join(parts, ", ")
}

func startedAt(jid job.ID) string { return jid.Time().Local().Format(time.DateTime) }

// cell is short and holds no control characters, because a minion may have written it.
func cell(v value.Value) string {
	runes := slices.DeleteFunc([]rune(strings.Join(textsIn(v), ",")), func(r rune) bool { return !unicode.IsPrint(r) })
	if len(runes) > maxCell {
		return string(runes[:maxCell-3]) + "..."
	}
	return string(runes)
}
