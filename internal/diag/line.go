package diag

import "strings"

// OneLine makes text one line of valid UTF-8, with at most limit characters. One that is cut ends in three dots.
func OneLine(text string, limit int) string {
	line := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(text, "?")), " "))
	if len(line) > limit {
		return string(line[:limit-3]) + "..."
	}
	return string(line)
}
