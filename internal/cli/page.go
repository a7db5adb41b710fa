package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// ink is a terminal's code for a colour.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"

	causesShown = 5
)

// page is text for a person. All that is written to it is made harmless, because a minion may have chosen it.
type page struct {
	text  strings.Builder
	color bool
}

func (p *page) String() string { return p.text.String() }

func (p *page) line(in ink, format string, args ...any) {
	text := strings.TrimRight(harmless(fmt.Sprintf(format, args...)), " ")
	if p.color && in != plain {
		text = "\x1b[" + string(in) + "m" + text + "\x1b[0m"
	}
	p.text.WriteString(text + "\n")
}

// gap ends a paragraph, if there is one.
func (p *page) gap() {
	if text := p.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.text.WriteString("\n")
	}
}

type row struct {
	ink   ink
	cells []string
}

// table lines up its rows' cells, and leaves out a column that is empty.
func (p *page) table(rows []row) {
	widths := map[int]int{}
	for _, r := range rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(harmless(cell)))
		}
	}
	for _, r := range rows {
		var text strings.Builder
		for i, cell := range r.cells {
			if widths[i] > 0 {
				fmt.Fprintf(&text, "  %-*s", widths[i], harmless(cell))
			}
		}
		p.line(r.ink, "%s", text.String())
	}
}

// causes lists some causes under a heading, if there are any.
func (p *page) causes(heading string, causes value.Value, all bool) {
	described := describeCauses(causes)
	if extra := len(described) - causesShown; extra > 1 && !all {
		described = append(described[:causesShown], fmt.Sprintf("and %d more", extra))
	}
	if len(described) > 0 {
		p.line(plain, "%s", heading)
	}
	for _, cause := range described {
		p.line(plain, "  %s", cause)
	}
}

func describeCauses(causes value.Value) (described []string) {
	for _, cause := range mapsIn(causes) {
		described = append(described, describeCause(cause))
	}
	return described
}

func describeCause(cause *value.Map) string {
	kind, subject, node := cause.Text("kind"), cause.Text("subject"), cause.Text("node")
	switch {
	case kind == "start":
		return "auto-apply began"
	case kind == "file" || kind == "commit":
		return subject
	case kind == "grains":
		return "the grains of " + node
	case kind == "mine":
		return "mine data " + subject + " of " + node
	case kind == "highstate":
		return "a highstate on " + node
	case node != "":
		return kind + " " + subject + ", for " + node
	}
	return kind + " " + subject
}

func mapsIn(list value.Value) (found []*value.Map) {
	for _, item := range value.Listed(list) {
		if m, ok := item.(*value.Map); ok {
			found = append(found, m)
		}
	}
	return found
}

func textsIn(list value.Value) (texts []string) {
	for _, item := range value.Listed(list) {
		texts = append(texts, value.Str(item))
	}
	return texts
}

// grouped keeps the order in which each key first comes.
func grouped[S ~[]E, E any](items S, key func(E) string) (groups []S) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// some names the first few of a list, or all of it.
func some(names []string, all bool) string {
	if extra := len(names) - namesPerRow; extra > 0 && !all {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namesPerRow], ", "), extra)
	}
	return strings.Join(names, ", ")
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func localTime(stamp string) string {
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		return at.Local().Format(time.DateTime)
	}
	return stamp
}

// harmless spells out what a terminal would act on or hide.
func harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || r == '\t' {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
