package reference

import (
	"fmt"
	"regexp"
	"strings"
)

type page struct{ blocks []string }

func (p *page) String() string { return strings.Join(p.blocks, "\n\n") + "\n" }

func (p *page) paragraph(format string, args ...any) {
	p.blocks = append(p.blocks, fmt.Sprintf(format, args...))
}

// table takes cells of Markdown. A bar ends a cell even inside code, unless it is escaped.
func table(head []string, rows [][]string) string {
	lines := []string{"| " + strings.Join(head, " | ") + " |", strings.Repeat("| --- ", len(head)) + "|"}
	for _, row := range rows {
		line := "|"
		for _, cell := range row {
			line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// text keeps Markdown from reading plain text as markup. An underscore inside a word is safe as it is.
func text(plain string) string {
	markup := regexp.MustCompile("[\\\\`*<>\\[\\]~&$]|\\b_+|_+\\b")
	return markup.ReplaceAllStringFunc(strings.Join(strings.Fields(plain), " "), func(found string) string {
		return `\` + strings.Join(strings.Split(found, ""), `\`)
	})
}

func code(plain string) string {
	switch {
	case plain == "":
		return ""
	case strings.Contains(plain, "`"):
		return "`` " + plain + " ``"
	}
	return "`" + plain + "`"
}

func codes(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
