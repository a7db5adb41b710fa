package file

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
)

func TestExistsAndMissing(t *testing.T) {
	s := newScene(t, tree{"f": ""}, nil)
	s.refuses("exists", "name: $/none", "does not exist")
	s.refuses("missing", "name: $/f", "exists")
	if s.run("exists", "name: $/f").Verdict != decl.Succeeded || s.run("missing", "name: $/none").Verdict != decl.Succeeded {
		t.Error("a true statement failed")
	}
}
