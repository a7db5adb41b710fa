package file

import (
	"testing"
)

func TestLine(t *testing.T) {
	const text = "a {\n  b\n}\n"
	edits(t, "line",
		[3]string{"mode: ensure, content: c, after: b", text, "a {\n  b\n  c\n}\n"},
		[3]string{"mode: ensure, content: c, after: ^a, before: '}'", text, "a {\n  c\n}\n"},
		[3]string{`mode: insert, content: "c\nd", before: b, indent: False`, text, "a {\nc\nd\n  b\n}\n"},
		[3]string{"mode: insert, content: c, location: end", text, text + "c\n"},
		[3]string{"mode: replace, content: c, match: b", text, "a {\n  c\n}\n"},
		[3]string{"mode: delete, match: b", text, "a {\n}\n"})
	s := newScene(t, tree{"f": text}, nil)
	s.refuses("line", "name: $/f, mode: ensure, content: c, after: .", "matches 3")
	s.refuses("line", "name: $/f, mode: ensure, content: c, after: '}', before: a", "must come before")
}
