package output

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

func (s state) outcome() string {
	switch {
	case s.failed():
		return "Failed"
	case s.pending():
		return "Differs"
	case s.changed():
		return "Changed"
	}
	return "Clean"
}

// terse writes a state on one line.
func (p *printer) terse(s state) {
	if _, byID := p.mode(); byID || s.count > 1 {
		s.name = s.id
	}
	if format, ok := p.Opts.Get("state_tabular").(value.String); ok && strings.Contains(string(format), "{") {
		p.line(0, fillIn(string(format), p.code(s.color()), p.safe(s.name), p.safe(s.module), p.safe(s.function), s.outcome(), p.code(plain)))
		return
	}
	warnings := ""
	if texts := s.warnings(); len(texts) > 0 {
		warnings = p.paint(lightRed, "Warnings:\n"+strings.Join(texts, "\n"))
	}
	started, timed := s.fields.Text("start_time"), p.profiling() && s.fields.Has("start_time")
	if p.enabled("state_tabular", false) {
		if warnings != "" {
			p.line(0, warnings)
		}
		text := fmt.Sprintf("%10s.%-10s %-7s   Name: %s", s.module, s.function, s.outcome(), s.name)
		if timed {
			text = fmt.Sprintf("%s [%10s] %s", started, s.durationText(), text)
		}
		p.line(0, p.paint(s.color(), text))
		return
	}
	text := fmt.Sprintf(" Name: %s - Function: %s.%s - Result: %s", s.name, s.module, s.function, s.outcome())
	if timed {
		text += fmt.Sprintf(" - Started: %s - Duration: %s", started, s.durationText())
	}
	p.line(0, warnings, " ", p.paint(s.color(), text))
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{([0-5])(?::(?:(.)?([<>^]))?(\d{0,3})s?)?\}`)
})

// fillIn is Python's str.format for numbered fields with a fill, an alignment and a width.
func fillIn(format string, fields ...string) string {
	return placeholder().ReplaceAllStringFunc(format, func(found string) string {
		parts := placeholder().FindStringSubmatch(found)
		text, fill, align := fields[parts[1][0]-'0'], cmp.Or(parts[2], " "), parts[3]
		width, _ := strconv.Atoi(parts[4])
		missing, before := max(width-utf8.RuneCountInString(text), 0), 0
		switch align {
		case ">":
			before = missing
		case "^":
			before = missing / 2
		}
		return strings.Repeat(fill, before) + text + strings.Repeat(fill, missing-before)
	})
}
