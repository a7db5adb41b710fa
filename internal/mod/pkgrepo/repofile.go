package pkgrepo

import (
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// section is a repository in a .repo file: its heading, its options, and the comments that directly follow them.
// One without an id is the text between repositories.
type section struct {
	id string
	// items are lines, except that an option includes the lines that continue it.
	items []string
}

func isRemark(item string) bool { return strings.IndexAny(strings.TrimSpace(item), "#;") == 0 }

func parseOption(item string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(item, "=")
	return strings.TrimSpace(name), strings.TrimSpace(text), ok && !isRemark(item)
}

func parseSections(text string) []*section {
	current, gap := &section{}, &section{}
	sections := []*section{current}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch last := len(current.items) - 1; {
		case trimmed == "" || isRemark(line) && len(gap.items) > 0:
			gap.items = append(gap.items, line)
		case trimmed[0] == '[':
			id, _, _ := strings.Cut(trimmed[1:], "]")
			current = &section{id, []string{line}}
			sections, gap = append(sections, gap, current), &section{}
		case strings.ContainsAny(line[:1], " \t") && len(gap.items) == 0 && last > 0 && !isRemark(current.items[last]):
			current.items[last] += line
		default:
			current.items, gap.items = append(append(current.items, gap.items...), line), nil
		}
	}
	return append(sections, gap)
}

func formatSections(sections []*section) string {
	var text strings.Builder
	for _, s := range sections {
		text.WriteString(strings.Join(s.items, ""))
	}
	return text.String()
}

func (s *section) describe() *value.Map {
	options, comments := value.NewMap(), value.ListOf()
	for _, item := range s.items[1:] {
		if name, text, ok := parseOption(item); ok {
			options.Set(name, value.String(text))
		} else if isRemark(item) {
			comments.Append(value.String(strings.TrimSpace(strings.TrimSpace(item)[1:])))
		}
	}
	if len(comments.Items) > 0 {
		options.Set("comments", comments)
	}
	return options
}

// set changes an option in place, adds it after the others, or removes it if text is empty.
func (s *section) set(name, text string) {
	if strings.Join(strings.Fields(s.describe().Text(name)), " ") == strings.Join(strings.Fields(text), " ") {
		return
	}
	named := func(item string) bool {
		found, _, ok := parseOption(item)
		return ok && found == name
	}
	at := slices.IndexFunc(s.items, named)
	if at < 0 {
		for at = len(s.items); isRemark(s.items[at-1]); {
			at--
		}
	}
	if s.items = slices.DeleteFunc(s.items, named); text != "" {
		// Every further line is indented, so that it cannot be another option.
		lines := strings.FieldsFunc(strings.TrimSpace(text), func(c rune) bool { return c == '\n' || c == '\r' })
		s.items = slices.Insert(s.items, at, name+"="+strings.Join(lines, "\n  ")+"\n")
	}
}

func (s *section) setComments(comments []string) {
	plain := make([]string, len(comments))
	for i, comment := range comments {
		plain[i] = strings.TrimSpace(strings.TrimLeft(comment, "# "))
	}
	if value.Equal(s.describe().Get("comments"), value.Strings(plain)) {
		return
	}
	s.items = slices.DeleteFunc(s.items, isRemark)
	for _, comment := range plain {
		s.items = append(s.items, "# "+comment+"\n")
	}
}
