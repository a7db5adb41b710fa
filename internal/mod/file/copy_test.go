package file

import (
	"testing"
)

func TestCopy(t *testing.T) {
	s := newScene(t, tree{"t/f": "x", "t/link": "-> f", "old/f": "old"}, nil)
	s.refuses("copy", "name: $/t, source: $/t/f, force: True", "which is in it")
	s.refuses("copy", "name: $/t/in, source: $/t", "into itself")
	s.converge("copy", "name: $/a/f, source: $/t/f, makedirs: True, mode: 600")
	s.converge("copy", "name: $/a, source: $/t, subdir: True, preserve: True")
	s.run("copy", "name: $/old, source: $/t/f, force: True")
	s.holds(tree{"t/f": "x", "t/link": "-> f", "a/f": "x", "a/t/f": "x", "a/t/link": "-> f", "old": "x"})
	s.hasMode("a/f", 0o600)
}
