package file

import (
	"testing"
)

func TestRename(t *testing.T) {
	s := newScene(t, tree{"a": "a", "d/f": "f", "alias": "-> d"}, nil)
	s.refuses("rename", "name: $/d, source: $/alias/f, force: True", "which is in it")
	s.refuses("rename", "name: $/d/in, source: $/d", "rename")
	s.converge("rename", "name: $/d, source: $/a, force: True")
	s.holds(tree{"d": "a", "alias": "-> d"})
}

func TestRenameOntoItselfLosesNothing(t *testing.T) {
	s := newScene(t, tree{"p/d/f": "f", "alias": "-> p"}, nil)
	s.refuses("rename", "name: $/alias/d, source: $/p/d, force: True", "which is in it")
}
