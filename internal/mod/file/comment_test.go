package file

import (
	"testing"
)

func TestComment(t *testing.T) {
	edits(t, "comment", [3]string{"regex: '^a=1$', char: ;", "a=1\na=10\n", ";a=1\na=10\n"}, [3]string{"regex: a", " a\n#a\n", "# a\n#a\n"})
	newScene(t, tree{"f": "a\n"}, nil).refuses("comment", "name: $/f, regex: ^b", "Pattern not found")
}

func TestUncomment(t *testing.T) {
	edits(t, "uncomment", [3]string{"regex: ^a=", "#a=1\n  #a=2\n#b=3\n", "a=1\n  a=2\n#b=3\n"})
}
