package slsutil

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
)

const maxBannerWidth = 10_000

type bannerArgs struct {
	Width      int              `arg:"width" default:"72" doc:"The width, in characters."`
	Comment    string           `arg:"commentchar" default:"#" doc:"What each line begins with."`
	Border     string           `arg:"borderchar" default:"#" doc:"The one character of the top and bottom borders."`
	BlockStart decl.Opt[string] `arg:"blockstart" doc:"A line to put first."`
	BlockEnd   decl.Opt[string] `arg:"blockend" doc:"A line to put last."`
	Title      string           `arg:"title" doc:"The centred heading; by default a warning not to edit the file."`
	Text       string           `arg:"text" doc:"The body; by default the reason for that warning."`
	Newline    bool             `arg:"newline" default:"false" doc:"End with a newline."`
}

// The default texts are Salt's, so that a file which Salt wrote does not change.
const (
	defaultTitle = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"
	defaultText  = "The contents of this file are managed by Salt. Any changes to this " +
		"file may be overwritten automatically and without warning."
)

var banner = decl.Query[bannerArgs, string]{
	Name: "slsutil.banner", Doc: "Return a boxed comment that says that a file is managed.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a bannerArgs) (string, error) {
		left, right := strings.TrimRight(a.Comment, " "), strings.TrimSpace(a.Comment)
		inner := a.Width - length(left) - length(right) - 2
		if inner <= 0 || a.Width > maxBannerWidth {
			return "", errors.New("width must leave room for the text, and be at most 10,000")
		}
		row := func(text string, indent int) string {
			return left + " " + strings.Repeat(" ", indent) + text + strings.Repeat(" ", inner-indent-length(text)) + " " + right
		}
		border := left + strings.Repeat(a.Border, inner+2) + right
		var lines []string
		if a.BlockStart.Set {
			lines = append(lines, a.BlockStart.Value)
		}
		lines = append(lines, border, row("", 0))
		for _, text := range wrap(cmp.Or(a.Title, defaultTitle), inner) {
			spare := inner - length(text)
			lines = append(lines, row(text, spare/2+spare&inner&1)) // Python's str.center rounds so
		}
		lines = append(lines, row("", 0))
		for _, text := range wrap(cmp.Or(a.Text, defaultText), inner) {
			lines = append(lines, row(text, 0))
		}
		lines = append(lines, border)
		if a.BlockEnd.Set {
			lines = append(lines, a.BlockEnd.Value)
		}
		if a.Newline {
			lines = append(lines, "")
		}
		return strings.Join(lines, "\n"), nil
	},
}

func length(text string) int { return utf8.RuneCountInString(text) }

// wrap breaks text between words, and within a word that is longer than a line.
func wrap(text string, width int) (lines []string) {
	var line []rune
	for field := range strings.FieldsSeq(text) {
		word := []rune(field)
		if len(line) > 0 && len(line)+1+len(word) > width && (len(word) <= width || len(line)+1 >= width) {
			lines, line = append(lines, string(line)), nil
		}
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for line = append(line, word...); len(line) > width; line = line[width:] {
			lines = append(lines, string(line[:width]))
		}
	}
	if len(line) > 0 {
		lines = append(lines, string(line))
	}
	return lines
}
