// Package diff writes unified diffs with the hunks that Python's difflib chooses.
package diff

import (
	"fmt"
	"slices"
	"strings"
)

const contextLines = 3

// Text returns the unified diff of two texts, without file names.
func Text(before, after string) string {
	return strings.Join(Lines(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))), "")
}

// Lines returns the lines of a unified diff. Its headers end in a newline, and the others are as given.
func Lines(before, after []string) []string {
	changes := changesBetween(commonRuns(before, after), len(before), len(after))
	if len(changes) == 0 {
		return nil
	}
	out := []string{"--- \n", "+++ \n"}
	mark := func(sign string, lines []string) {
		for _, line := range lines {
			out = append(out, sign+line)
		}
	}
	for len(changes) > 0 {
		count := 1
		for count < len(changes) && changes[count].a.from-changes[count-1].a.to <= 2*contextLines {
			count++
		}
		first, last := changes[0], changes[count-1]
		lead, trail := min(contextLines, first.a.from), min(contextLines, len(before)-last.a.to)
		out = append(out, fmt.Sprintf("@@ -%s +%s @@\n",
			span{first.a.from - lead, last.a.to + trail}, span{first.b.from - lead, last.b.to + trail}))
		at := first.a.from - lead
		for _, change := range changes[:count] {
			mark(" ", before[at:change.a.from])
			mark("-", before[change.a.from:change.a.to])
			mark("+", after[change.b.from:change.b.to])
			at = change.a.to
		}
		mark(" ", before[at:at+trail])
		changes = changes[count:]
	}
	return out
}

// span is a half-open range of lines.
type span struct{ from, to int }

func (s span) String() string {
	switch s.to - s.from {
	case 0:
		return fmt.Sprintf("%d,0", s.from)
	case 1:
		return fmt.Sprint(s.to)
	}
	return fmt.Sprintf("%d,%d", s.from+1, s.to-s.from)
}

// region pairs lines of the old text, a, with lines of the new one, b.
type region struct{ a, b span }

func changesBetween(runs []run, lenA, lenB int) (changes []region) {
	var a, b int
	for _, r := range append(runs, run{lenA, lenB, 0}) {
		if a < r.a || b < r.b {
			changes = append(changes, region{span{a, r.a}, span{b, r.b}})
		}
		a, b = r.a+r.length, r.b+r.length
	}
	return changes
}
