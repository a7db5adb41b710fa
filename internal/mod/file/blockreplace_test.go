package file

import (
	"testing"
)

func TestBlockreplace(t *testing.T) {
	const markers = "marker_start: <, marker_end: '>', "
	edits(t, "blockreplace",
		[3]string{markers + "content: x", "a\n< mine\nold\n>\nb\n", "a\n< mine\nx\n>\nb\n"},
		[3]string{markers + "source: 'salt://snippet', append_if_not_found: True", "a\nb", "a\nb\n<\nfrom solo\n>\n"},
		[3]string{markers + "content: x, insert_before_match: ^b, append_newline: False", "a\nb\n", "a\n<\nx>\nb\n"})
	s := newScene(t, tree{"open": "<\nrest\n", "plain": "a\n"}, nil)
	s.refuses("blockreplace", markers+"name: $/open", "Unterminated")
	s.refuses("blockreplace", markers+"name: $/plain", "not found")
}
