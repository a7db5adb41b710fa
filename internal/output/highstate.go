package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

const (
	// fieldColumn is where the value of a state's field starts.
	fieldColumn = 14
	lineWidth   = 80
	// Orchestrations that nest deeper than this are shown as plain data.
	maxOrchestrationDepth = 10
)

func (p *printer) highstate(data value.Value) {
	returns, ok := data.(*value.Map)
	if !ok {
		p.nested(data)
	}
	if inner := returns.Map("data"); inner != nil && returns.Has("outputter") {
		returns = inner // as a runner wraps it
	}
	p.minions(returns, 0)
}

func (p *printer) minions(returns *value.Map, depth int) {
	for minion, returned := range returns.Fields() {
		if states, ok := parseStates(returned); ok && depth <= maxOrchestrationDepth {
			p.stateRun(minion, states, depth)
		} else if errors, ok := errorList(returned); ok {
			p.line(0, p.paint(lightRed, minion+":"))
			p.line(4, p.paint(lightRed, "Data failed to compile:"))
			for _, text := range errors {
				p.line(0, p.paint(lightRed, rule+"\n    "+value.Str(text)))
			}
		} else if text, ok := asText(returned); ok {
			p.line(0, p.paint(cyan, minion+":"))
			for _, line := range lines(text) {
				p.line(0, p.paint(green, spaces(4)+line))
			}
		} else {
			p.line(0, p.paint(cyan, minion+":"))
			p.tree(returned, 4, "")
		}
	}
}

func errorList(v value.Value) ([]value.Value, bool) {
	items, _ := value.Items(v)
	return items, len(items) > 0 && !slices.ContainsFunc(items, func(item value.Value) bool {
		_, isText := asText(item)
		return !isText
	})
}

func (p *printer) stateRun(minion string, states []state, depth int) {
	if p.enabled("state_compress_ids", false) {
		states = compress(states)
	}
	heading := green
	for _, s := range states {
		if s.failed() || s.pending() {
			heading = s.color()
		}
	}
	p.line(0, p.paint(heading, minion+":"))
	var totals summary
	for _, s := range states {
		totals.add(s)
		switch p.detailOf(s) {
		case terse:
			p.terse(s)
		case full:
			p.full(s, depth)
			totals.warned += min(len(s.warnings()), 1)
		}
	}
	p.summary(minion, totals)
}

func (s state) color() color {
	switch {
	case s.failed():
		return red
	case s.pending():
		return lightYellow
	case s.changed():
		return cyan
	}
	return green
}

type detail int

const (
	hidden detail = iota
	terse
	full
)

// mode reads state_output. Its "_id" forms show a state's ID where they would show its name.
func (p *printer) mode() (mode string, byID bool) {
	return strings.CutSuffix(strings.ToLower(p.Opts.Text("state_output")), "_id")
}

func (p *printer) detailOf(s state) detail {
	mode, _ := p.mode()
	switch {
	case s.clean() && (!p.enabled("state_verbose", true) || p.enabled("state_output_diff", false)):
		return hidden
	case mode == "filter" && p.lists("state_output_terse", s.result):
		return terse
	case mode == "filter" && p.lists("state_output_exclude", s.result):
		return hidden
	case mode == "terse", mode == "mixed" && !s.failed(), mode == "changes" && s.clean():
		return terse
	}
	return full
}

// lists reports whether a setting such as "True,None" names a result.
func (p *printer) lists(setting string, result value.Value) bool {
	return strings.Contains(p.Opts.Text(setting), value.Str(result))
}

func (p *printer) profiling() bool { return p.enabled("state_output_profile", true) }

func (p *printer) full(s state, depth int) {
	c := s.color()
	field := func(label, text string) { p.line(4, p.paint(c, fmt.Sprintf("%8s: %s", label, text))) }
	p.line(0, p.paint(c, rule))
	field("ID", s.id)
	field("Function", s.module+"."+s.function)
	if _, byID := p.mode(); s.name != s.id && !byID {
		field("Name", s.name)
	}
	field("Result", value.Str(s.result))
	field("Comment", hanging(strings.TrimSpace(s.fields.Text("comment"))))
	if p.profiling() {
		field("Started", s.fields.Text("start_time"))
		field("Duration", s.durationText())
	}
	p.line(0, p.code(c), "     Changes:   ", p.changes(s, depth), p.code(plain))
	if warnings := s.warnings(); len(warnings) > 0 {
		p.line(3, p.paint(lightRed, " Warnings: "+hanging(wrap(strings.Join(warnings, " "), lineWidth-fieldColumn))))
	}
}

func (s state) durationText() string {
	if s.duration == nil {
		return ""
	}
	return strings.TrimSuffix(value.Str(s.duration), " ms") + " ms"
}

func hanging(text string) string { return strings.ReplaceAll(text, "\n", "\n"+spaces(fieldColumn)) }

// changes returns what follows "Changes:", already safe.
func (p *printer) changes(s state, depth int) string {
	if !value.Truthy(s.changes) || !p.fits(0) {
		return ""
	}
	if _, ok := s.changes.(*value.Map); !ok {
		return p.safe("Invalid Changes data: " + value.Str(s.changes))
	}
	inner := printer{Options: p.Options}
	if returns := s.minionReturns(); returns != nil {
		inner.minions(returns, depth+1)
	} else {
		inner.tree(s.changes, fieldColumn, "")
	}
	p.err = cmp.Or(p.err, inner.err)
	text := "\n" + strings.TrimSuffix(inner.String(), "\n")
	if s.minionReturns() != nil {
		return hanging(text)
	}
	return text
}

// wrap fills lines with words, and keeps the spaces between those on one line.
func wrap(text string, width int) string {
	var b strings.Builder
	column := 0
	for i, word := range strings.Split(strings.ReplaceAll(text, "\n", " "), " ") {
		size := utf8.RuneCountInString(word)
		if size > 0 && column > 0 && column+1+size > width {
			b.WriteByte('\n')
			column = 0
		} else if i > 0 && column < width {
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += size
	}
	return b.String()
}
