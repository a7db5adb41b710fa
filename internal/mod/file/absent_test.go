package file

import (
	"testing"
)

func TestAbsent(t *testing.T) {
	s := newScene(t, tree{"kept/f": "x", "dir/out": "-> ../kept", "link": "-> kept"}, nil)
	s.converge("absent", "name: $/dir")
	s.converge("absent", "name: $/link/")
	s.holds(tree{"kept/f": "x"})
	s.refuses("absent", "name: relative", "not an absolute path")
}

func TestTheRootDirectoryIsNeverRemoved(t *testing.T) {
	h := newScene(t, nil, nil).env.Host()
	for _, path := range []string{"/", "//", "/etc/.."} {
		if refuseRoot(h, path) == nil {
			t.Errorf("%s was allowed", path)
		}
	}
}
