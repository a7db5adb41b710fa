package postgres

import (
	"strings"
)

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// literal means the same whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// clause is empty if text is.
func clause(keyword, text string, quote func(string) string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + quote(text)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
