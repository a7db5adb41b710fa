package file

import (
	"testing"
)

func TestAppend(t *testing.T) {
	edits(t, "append",
		[3]string{"text: [a=1, 'b =  2', c]", "a=1\nb = 2", "a=1\nb = 2\nc\n"},
		[3]string{"text: 'b =  2', ignore_whitespace: False", "b = 2\n", "b = 2\nb =  2\n"},
		[3]string{`text: "a\nb"`, "#a\nb\n", "#a\nb\na\nb\n"},
		[3]string{"source: 'salt://snippet'", "a\n", "a\nfrom solo\n"})
	s := newScene(t, tree{"binary": "\x00"}, nil)
	s.refuses("append", "name: $/binary, text: x", "binary")
	s.refuses("append", "name: $/f, text: [a: b]", "quote a line")
}
