package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
)

const (
	detailsPerLabel = 4
	wavesShown      = 5
	barWidth        = 30
)

// labelOrder puts what needs attention first.
func labelOrder() []string {
	return []string{"failed", "interrupted", "lost", "cancelled", "stuck", "running", "pending", "held", "applied", "superseded", "unchanged", "unmanaged"}
}

// standing is one minion in a status or in a revision's history.
type standing struct {
	minion string
	*value.Map
}

func (s standing) verdict() ledger.Verdict { return ledger.Verdict(s.Text("verdict")) }
func (s standing) is(flag string) bool     { return value.Truthy(s.Get(flag)) }

// label is the verdict, made more exact by what became of the job.
func (s standing) label() string {
	switch state := job.State(s.Text("job_state")); {
	case s.verdict() == ledger.Pending && s.is("running") && s.is("connected"):
		return "running"
	case s.verdict() != ledger.Failed:
	case state.Open():
		return "stuck"
	case state == job.Interrupted || state == job.Lost || state == job.Cancelled:
		return string(state)
	}
	return string(s.verdict())
}

func (s standing) ink() ink {
	return map[ledger.Verdict]ink{ledger.Failed: red, ledger.Pending: yellow, ledger.Held: yellow, ledger.Applied: green}[s.verdict()]
}

func (s standing) wave() string {
	if s.is("canary") {
		return "wave " + s.Text("wave") + ", canary"
	} else if s.is("wave") {
		return "wave " + s.Text("wave")
	}
	return ""
}

func (s standing) detail() string {
	detail := strings.TrimPrefix(s.Text("detail"), s.label()+": ")
	switch verdict := s.verdict(); {
	case verdict == ledger.Failed && s.is("running") && s.label() != "stuck":
		return "(running again) " + detail
	case verdict == ledger.Pending && s.is("running") && !s.is("connected"):
		return "it went offline before its job ended"
	case verdict == ledger.Held && s.is("held"):
		return "waits for a highstate: " + some(textsIn(s.Get("held")), false)
	case verdict == ledger.Applied && s.is("sls"):
		return some(textsIn(s.Get("sls")), false)
	case verdict == ledger.Unmanaged:
		return cmp.Or(detail, "it has never run a highstate")
	}
	return detail
}

// standings is sorted by label, and then by minion.
type standings []standing

func standingsIn(minions *value.Map) (all standings) {
	for minion := range minions.Fields() {
		all = append(all, standing{minion, minions.Map(minion)})
	}
	order := labelOrder()
	slices.SortStableFunc(all, func(a, b standing) int {
		return cmp.Compare(slices.Index(order, a.label()), slices.Index(order, b.label()))
	})
	return all
}

func (all standings) names() string {
	var names []string
	for _, s := range all {
		names = append(names, s.minion)
	}
	return some(names, false)
}

func (all standings) counts() string {
	var parts []string
	for _, group := range grouped(all, standing.label) {
		parts = append(parts, fmt.Sprint(len(group), " ", group[0].label()))
	}
	return strings.Join(parts, ", ")
}

func (all standings) has(verdict ledger.Verdict) bool {
	return slices.ContainsFunc(all, func(s standing) bool { return s.verdict() == verdict })
}

// write gives each minion a row, or in a large fleet each group that has the same to say.
func (all standings) write(p *page, everyMinion, withJobs bool) {
	var rows []row
	if everyMinion || len(all) <= maxBoardRows {
		for _, s := range all {
			jid := ""
			if withJobs {
				jid = s.Text("jid")
			}
			rows = append(rows, row{s.ink(), []string{s.label(), s.minion, s.wave(), jid, s.detail()}})
		}
		p.table(rows)
		return
	}
	for _, labelled := range grouped(all, standing.label) {
		groups := grouped(labelled, standing.detail)
		slices.SortStableFunc(groups, func(a, b standings) int { return cmp.Compare(len(b), len(a)) })
		if len(groups) > detailsPerLabel {
			groups = append(groups[:detailsPerLabel], slices.Concat(groups[detailsPerLabel:]...))
		}
		for i, group := range groups {
			detail := group[0].detail()
			if i == detailsPerLabel && len(group) > 1 {
				detail = "the rest; --all lists each"
			}
			p.line(group[0].ink(), "  %-11s %5d  %s", group[0].label(), len(group), group.names())
			if detail != "" {
				p.line(plain, "%21s%s", "", detail)
			}
		}
	}
}

// writeProgress draws how many of the nominated minions are done, and in a large fleet the newest waves.
func (all standings) writeProgress(p *page) {
	waves, nominated, done := map[value.Int]standings{}, 0, 0
	for _, s := range all {
		if wave, ok := s.Get("wave").(value.Int); ok {
			waves[wave] = append(waves[wave], s)
		}
		if s.is("reason") {
			if nominated++; !s.verdict().Behind() {
				done++
			}
		}
	}
	if nominated == 0 {
		return
	}
	filled := barWidth * done / nominated
	p.line(plain, "  [%s%s]  %d of %s done", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), done, counted(nominated, "nominated minion"))
	if len(all) <= maxBoardRows {
		return
	}
	numbers := slices.Sorted(maps.Keys(waves))
	var rows []row
	for _, number := range numbers[max(0, len(numbers)-wavesShown):] {
		rows = append(rows, row{plain, []string{fmt.Sprint("wave ", int64(number)), waves[number].counts()}})
	}
	p.table(rows)
}
