package cron

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/file/edit"
)

// These are Salt's, so that each program reads what the other wrote.
const (
	marker        = "# Lines below here are managed by Salt, do not edit"
	identifierTag = "SALT_CRON_IDENTIFIER:"
	disabledTag   = "#DISABLED#"
)

// kind is in the order in which entries are placed below the marker.
type kind int

const (
	unknown kind = iota
	variable
	timed
	special
)

// entry is a line below the marker, with the comments above it.
type entry struct {
	kind                kind
	lines               []string // as they were read; nil in a new entry
	name, text          string   // a variable's
	when                []string // five fields, or one such as @reboot
	command             string
	comment, identifier string
	disabled            bool
}

// tab is a crontab. What is above the marker belongs to the user, and is never changed.
type tab struct {
	above   []string
	entries []entry
}

func parse(text string) *tab {
	lines := conffile.Split(text)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == marker })
	if at < 0 {
		return &tab{above: lines}
	}
	t, comments := &tab{above: lines[:at]}, []string(nil)
	for _, line := range lines[at+1:] {
		e := parseLine(line)
		if e.kind == unknown && strings.HasPrefix(line, "#") && !strings.HasPrefix(line, disabledTag) {
			comments = append(comments, line)
			continue
		}
		if e.isJob() {
			e.describe(comments)
		} else if comments != nil {
			t.entries = append(t.entries, entry{lines: comments})
		}
		t.entries, comments = append(t.entries, e), nil
	}
	if comments != nil {
		t.entries = append(t.entries, entry{lines: comments})
	}
	return t
}

func parseLine(line string) entry {
	e := entry{lines: []string{line}}
	rest, disabled := strings.CutPrefix(strings.TrimSpace(line), disabledTag)
	fields := 5
	switch rest = strings.TrimSpace(rest); {
	case rest == "" || rest[0] == '#':
		return e
	case rest[0] == '@':
		fields = 1
	case !strings.ContainsRune("0123456789*~", rune(rest[0])):
		if name, text, ok := strings.Cut(rest, "="); ok && !disabled {
			e.kind, e.name, e.text = variable, strings.TrimSpace(name), strings.TrimSpace(text)
		}
		return e
	}
	words := strings.Fields(rest)
	if len(words) <= fields {
		return e
	}
	for _, word := range words[:fields] {
		rest = strings.TrimSpace(strings.TrimPrefix(rest, word))
	}
	e.kind, e.when, e.command, e.disabled = kindOf(words[:fields]), words[:fields], rest, disabled
	return e
}

func kindOf(when []string) kind {
	if len(when) == 1 {
		return special
	}
	return timed
}

func (e *entry) isJob() bool { return e.kind >= timed }

func (e *entry) describe(comments []string) {
	e.lines = slices.Concat(comments, e.lines)
	var texts []string
	for _, line := range comments {
		text, identifier, tagged := strings.Cut(line[1:], identifierTag)
		if tagged {
			e.identifier = strings.TrimSpace(identifier)
		}
		texts = append(texts, text)
	}
	e.comment = tidy(strings.Join(texts, "\n"))
}

// tidy gives a comment the form in which it is read back.
func tidy(comment string) string {
	lines := strings.Split(strings.ReplaceAll(comment, "\r", ""), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (e *entry) render() (lines []string) {
	switch {
	case e.lines != nil:
		return e.lines
	case e.kind == variable:
		return []string{e.name + "=" + e.text}
	}
	comment := e.comment
	if e.identifier != "" {
		comment = strings.TrimSpace(comment + " " + identifierTag + e.identifier)
	}
	for _, line := range conffile.Split(comment) {
		lines = append(lines, "# "+line)
	}
	job := strings.Join(e.when, " ") + " " + e.command
	if e.disabled {
		job = disabledTag + job
	}
	return append(lines, job)
}

func (t *tab) String() string {
	lines := slices.Concat(t.above, []string{marker})
	for _, e := range t.entries {
		lines = append(lines, e.render()...)
	}
	return edit.Join(lines)
}

// outcome is what a change did, in the word that the execution functions return.
type outcome string

const (
	added          outcome = "new"
	updated        outcome = "updated"
	removed        outcome = "removed"
	alreadyPresent outcome = "present"
	alreadyAbsent  outcome = "absent"
)

type change func(*tab) outcome

// put replaces the entry at index old, or adds one if old is negative. As in Salt, it goes last of its kind.
func (t *tab) put(old int, e entry) outcome {
	result := added
	if old >= 0 {
		t.entries, result = slices.Delete(t.entries, old, old+1), updated
	}
	at := slices.IndexFunc(t.entries, func(other entry) bool { return other.kind > e.kind })
	if at < 0 {
		at = len(t.entries)
	}
	t.entries = slices.Insert(t.entries, at, e)
	return result
}

func (t *tab) remove(matches func(entry) bool) outcome {
	if !slices.ContainsFunc(t.entries, matches) {
		return alreadyAbsent
	}
	t.entries = slices.DeleteFunc(t.entries, matches)
	return removed
}

func isVariable(name conffile.Word) func(entry) bool {
	return func(e entry) bool { return e.kind == variable && e.name == string(name) }
}

func setVariable(name conffile.Word, text conffile.Line) (change, error) {
	e := entry{kind: variable, name: string(name), text: strings.TrimSpace(string(text))}
	if parseLine(e.render()[0]).name != e.name {
		return nil, fmt.Errorf("'%s' is not the name of a variable", name)
	}
	return func(t *tab) outcome {
		old := slices.IndexFunc(t.entries, isVariable(name))
		if old >= 0 && t.entries[old].text == e.text {
			return alreadyPresent
		}
		return t.put(old, e)
	}, nil
}

func removeVariable(name conffile.Word) change {
	return func(t *tab) outcome { return t.remove(isVariable(name)) }
}
