package output

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

type summary struct {
	succeeded, failed, pending int
	changed, warned            int
	milliseconds               float64
}

func (t *summary) add(s state) {
	switch {
	case s.failed():
		t.failed += s.count
	case s.pending():
		t.pending += s.count
	default:
		t.succeeded += s.count
	}
	if changes, ok := s.changes.(*value.Map); ok && s.count > 1 {
		t.changed += changes.Map("compressed changes").Len()
	} else if s.changed() {
		t.changed++
	}
	if !value.Truthy(s.fields.Get("__parallel__")) {
		t.milliseconds += number(s.duration)
	}
}

func (p *printer) summary(minion string, t summary) {
	total, width := t.succeeded+t.pending+t.failed, len("Succeeded: ")
	if total > 0 {
		width += len(strconv.Itoa(max(t.succeeded, t.pending, t.failed, t.warned)))
	}
	row := func(c color, label string, count any) string {
		return p.paint(c, fmt.Sprintf("%s: %*v", label, width-len(label)-2, count))
	}
	failure, dashes := cyan, strings.Repeat("-", width)
	if t.failed > 0 {
		failure = red
	}
	p.line(0, p.paint(cyan, "\nSummary for "+minion+"\n"+dashes))
	p.line(0, row(green, "Succeeded", t.succeeded+t.pending), p.changeCounts(t))
	p.line(0, row(failure, "Failed", t.failed))
	if p.enabled("state_output_pct", false) && total > 0 {
		percent := func(n int) string { return value.Str(value.Float(round(float64(n)/float64(total)*100, 2))) }
		p.line(0, row(green, "Success %", percent(total-t.failed)))
		p.line(0, row(failure, "Failure %", percent(t.failed)))
	}
	if t.warned > 0 {
		p.line(0, row(lightRed, "Warnings", t.warned))
	}
	p.line(0, p.paint(cyan, fmt.Sprintf("%s\nTotal states run: %*d", dashes, width-7, total)))
	if p.profiling() {
		elapsed, unit := t.milliseconds, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		p.line(0, p.paint(cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit)))
	}
}

func (p *printer) changeCounts(t summary) string {
	var counts []string
	if t.pending > 0 {
		counts = append(counts, p.paint(lightYellow, fmt.Sprintf("unchanged=%d", t.pending)))
	}
	if t.changed > 0 {
		counts = append(counts, p.paint(green, fmt.Sprintf("changed=%d", t.changed)))
	}
	if counts == nil {
		return ""
	}
	return " (" + strings.Join(counts, ", ") + ")"
}
