package file

import (
	"testing"
)

func TestHardlink(t *testing.T) {
	s := newScene(t, tree{"a": "one\n", "b": "other"}, nil)
	s.refuses("hardlink", "name: $/b, target: $/a", "set force")
	s.converge("hardlink", "name: $/b, target: $/a, force: True")
	s.converge("append", "name: $/a, text: two")
	s.holds(tree{"a": "one\ntwo\n", "b": "one\ntwo\n"})
}
