package file

import (
	"testing"
)

func TestMknod(t *testing.T) {
	s := newScene(t, tree{"f": ""}, nil)
	s.refuses("mknod", "name: $/f, ntype: p", "another type")
	s.converge("mknod", "name: $/pipe, ntype: p")
	s.converge("mknod", "name: $/pipe, ntype: p, mode: 640")
	s.hasMode("pipe", 0o640)
	s.refuses("managed", "name: $/pipe, contents: x", "not a regular file")
}
