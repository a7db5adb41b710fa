package pkgrepo

import (
	"slices"
	"strings"
)

// stanza is a paragraph of a .sources file. It stands for every combination of its types, addresses and suites.
type stanza string

// optionFields yields the options of the one-line form, each with its field.
func optionFields(yield func(option, field string) bool) {
	for _, pair := range [][2]string{{"arch", "Architectures"}, {"lang", "Languages"}, {"target", "Targets"}} {
		if !yield(pair[0], pair[1]) || !yield(pair[0]+"+", pair[1]+"-Add") || !yield(pair[0]+"-", pair[1]+"-Remove") {
			return
		}
	}
	for field := range strings.FieldsSeq(`Signed-By Trusted PDiffs By-Hash Allow-Insecure Allow-Weak Allow-Downgrade-To-Insecure
		Check-Valid-Until Valid-Until-Min Valid-Until-Max Check-Date Date-Max-Future InRelease-Path Snapshot`) {
		if !yield(strings.ToLower(field), field) {
			return
		}
	}
}

// locate returns the stanza's lines, and the range of them that holds a field. A field that is absent would follow the others.
func (s stanza) locate(field string) (lines []string, from, to int) {
	lines = slices.Collect(strings.Lines(string(s)))
	from = slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.ToLower(line), strings.ToLower(field)+":") })
	if from < 0 {
		return lines, len(lines), len(lines)
	}
	to = from + 1
	for i := to; i < len(lines) && strings.ContainsAny(lines[i][:1], " \t#"); i++ {
		if lines[i][0] != '#' {
			to = i + 1
		}
	}
	return lines, from, to
}

func (s stanza) words(field string) []string {
	lines, from, to := s.locate(field)
	_, text, _ := strings.Cut(strings.Join(slices.DeleteFunc(lines[from:to], isComment), ""), ":")
	return strings.Fields(text)
}

func isComment(line string) bool { return strings.HasPrefix(line, "#") }

// with sets a field, or removes it if there are no words.
func (s stanza) with(field string, words ...string) stanza {
	if slices.Equal(s.words(field), words) {
		return s
	}
	lines, from, to := s.locate(field)
	lines = slices.Delete(lines, from, to)
	if len(words) > 0 {
		lines = slices.Insert(lines, from, field+": "+strings.Join(words, " ")+"\n")
	}
	return stanza(strings.Join(lines, ""))
}

func (s stanza) holdsKey() bool { return slices.Contains(s.words("Signed-By"), "-----BEGIN") }

func (s stanza) entries() (entries []entry) {
	common := entry{components: s.words("Components")}
	common.disabled = slices.Contains([]string{"no", "false", "off", "0", "disable", "without"}, strings.ToLower(strings.Join(s.words("Enabled"), "")))
	for option, field := range optionFields {
		if option != "signed-by" || !s.holdsKey() {
			common.setOption(option, strings.Join(s.words(field), ","))
		}
	}
	for _, common.kind = range s.words("Types") {
		for _, common.uri = range s.words("URIs") {
			for _, common.dist = range s.words("Suites") {
				entries = append(entries, common)
			}
		}
	}
	return entries
}

// holding returns the stanza with e as its only source. Comments and unknown fields stay.
func (s stanza) holding(e entry) stanza {
	s = s.with("Types", e.kind).with("URIs", e.uri).with("Suites", e.dist).with("Components", e.components...)
	for option, field := range optionFields {
		if text := e.option(option); text != "" || option != "signed-by" {
			s = s.with(field, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		}
	}
	if e.disabled {
		return s.with("Enabled", "no")
	} else if s.words("Enabled") != nil && s.entries()[0].disabled {
		return s.with("Enabled")
	}
	return s
}
