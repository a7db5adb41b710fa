package file

import (
	"testing"
)

func TestPruned(t *testing.T) {
	s := newScene(t, tree{"a/b/c/": "", "full/empty/": "", "full/f": ""}, nil)
	s.refuses("pruned", "name: $/a", "not empty")
	s.converge("pruned", "name: $/a, recurse: True")
	s.converge("pruned", "name: $/full, ignore_errors: True")
	s.holds(tree{"full/f": ""})
}
