package file

import (
	"testing"
)

func TestSymlink(t *testing.T) {
	s := newScene(t, tree{"moved": "-> old", "dir/f": "x", "saved": "x"}, nil)
	s.refuses("symlink", "name: $/dir, target: t", "Directory exists where the symlink")
	s.refuses("symlink", "name: $/dir/f, target: t, backupname: $/dir, force: True", "would replace")
	for _, args := range []string{"$/a/new, makedirs: True", "$/moved", "$/dir, force: True", "$/saved, backupname: saved.old"} {
		s.converge("symlink", "target: t, name: "+args)
	}
	s.holds(tree{"a/new": "-> t", "moved": "-> t", "dir": "-> t", "saved": "-> t", "saved.old": "x"})
}
