package file

import (
	"testing"
)

func TestDirectory(t *testing.T) {
	s := newScene(t, tree{"forced": "x", "saved": "x"}, nil)
	s.refuses("directory", "name: $/a/b", "Parent directory not present")
	s.refuses("directory", "name: $/forced", "set force or backupname")
	s.converge("directory", "name: $/a/b/, makedirs: True, mode: 710")
	s.converge("directory", "name: $/forced, force: True")
	s.converge("directory", "name: $/saved, backupname: saved.old")
	s.holds(tree{"a/b/": "", "forced/": "", "saved/": "", "saved.old": "x"})
	s.hasMode("a", 0o710)
}

func TestDirectoryRecursionStaysInTheTree(t *testing.T) {
	s := newScene(t, tree{"d/sub/f": "x", "d/file": "-> ../out/f", "d/dir": "-> ../out", "out/f": "x"}, nil)
	s.converge("managed", "name: $/out/f, mode: 604")
	s.converge("directory", "name: $/d, dir_mode: 700, file_mode: 600, recurse: [mode]")
	s.hasMode("d/sub", 0o700)
	s.hasMode("d/sub/f", 0o600)
	s.hasMode("out/f", 0o604)
}
