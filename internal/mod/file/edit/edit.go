// Package edit changes the text of configuration files. Its functions are pure,
// and work on text with plain newlines: see Cleanly.
package edit

import (
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

// Change returns a text as it should be.
type Change func(text string) (string, error)

// Cleanly hides a byte order mark and CRLF line ends from change, and restores them afterwards.
func Cleanly(change Change) Change {
	return func(text string) (string, error) {
		body := strings.TrimPrefix(text, byteOrderMark)
		mark := text[:len(text)-len(body)]
		crlf := strings.Contains(body, "\n") && strings.Count(body, "\r\n") == strings.Count(body, "\n")
		if crlf {
			body = strings.ReplaceAll(body, "\r\n", "\n")
		}
		changed, err := change(body)
		if err != nil || changed == body {
			return text, err
		}
		if crlf {
			changed = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(changed)
		}
		return mark + changed, nil
	}
}

// Lines splits a text into lines without their ends.
func Lines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, bare(line))
	}
	return lines
}

// Join is the reverse of Lines.
func Join(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Ended returns text with its last line ended, if it has one.
func Ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func split(text string) []string { return slices.Collect(strings.Lines(text)) }

func bare(line string) string { return strings.TrimRight(line, "\r\n") }

func ending(line string) string { return line[len(bare(line)):] }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// HoldsWords reports whether whole lines of text hold the words of chunk, however they are spaced.
func HoldsWords(text, chunk string) bool {
	words := strings.Fields(chunk)
	for len(words) > 0 && !startsWithWords(text, words) {
		var more bool
		if _, text, more = strings.Cut(text, "\n"); !more {
			return false
		}
	}
	return true
}

func startsWithWords(text string, words []string) bool {
	space := " \t\r"
	for _, word := range words {
		var ok bool
		if text, ok = strings.CutPrefix(strings.TrimLeft(text, space), word); !ok {
			return false
		}
		space = " \t\r\n"
	}
	rest, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(rest) == ""
}
