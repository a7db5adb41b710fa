package aliases

import (
	"fmt"
	"slices"
	"strings"
)

// entry is an alias with its continuation lines, or else one other line.
type entry struct {
	text                  string // as in the file
	name, target, comment string
}

// table is the content of an aliases file.
type table []entry

func parse(text string) (t table) {
	open := -1 // the alias that an indented line continues, also across comments
	for line := range strings.Lines(text) {
		content, comment := cutComment(strings.TrimPrefix(line, "\ufeff"))
		name, target, isAlias := strings.Cut(content, ":")
		switch indented := line[0] == ' ' || line[0] == '\t'; {
		case content != "" && indented && open >= 0:
			for _, between := range t[open+1:] {
				t[open].text += between.text
			}
			t = t[:open+1]
			t[open].text += line
			t[open].target = strings.TrimSpace(t[open].target + " " + content)
		case isAlias:
			open = len(t)
			t = append(t, entry{line, strings.TrimSpace(name), strings.TrimSpace(target), comment})
		default:
			t = append(t, entry{text: line})
		}
	}
	return t
}

// cutComment splits a line at a # that starts a word outside quotes.
func cutComment(line string) (content, comment string) {
	quoted := false
	for i, c := range line {
		quoted = quoted != (c == '"')
		if c == '#' && !quoted && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i]), " " + strings.TrimSpace(line[i:])
		}
	}
	return strings.TrimSpace(line), ""
}

func (t table) index(name string) int {
	return slices.IndexFunc(t, func(e entry) bool { return e.name == name && name != "" })
}

func (t table) target(name string) string {
	if i := t.index(name); i >= 0 {
		return t[i].target
	}
	return ""
}

func (t table) without(name string) table {
	return slices.DeleteFunc(slices.Clone(t), func(e entry) bool { return e.name == name && name != "" })
}

// with sets an alias in the place of its first entry, or else at the end.
func (t table) with(name, target string) (table, error) {
	line := name + ": " + target
	if read := parse(line); len(read) != 1 || name == "" || target == "" || read[0].name != name || read[0].target != target {
		return nil, fmt.Errorf("%q is not an alias with a target on one line", line)
	}
	if i := t.index(name); i >= 0 {
		return slices.Insert(t.without(name), i, entry{line + t[i].comment + "\n", name, target, t[i].comment}), nil
	}
	return append(slices.Clone(t), entry{line + "\n", name, target, ""}), nil
}

func (t table) String() string {
	var text strings.Builder
	for _, e := range t {
		text.WriteString(strings.TrimSuffix(e.text, "\n") + "\n")
	}
	return text.String()
}
