package reactor

import (
	"errors"
	"slices"
	"testing"
)

func TestEachFaultGetsOneLine(t *testing.T) {
	faults := errors.Join(errors.Join(errors.New("a.sls:1: bad\n  excerpt"), errors.New("b.sls:2: worse")), errors.New("c.sls: gone"))
	if got, want := firstLines(faults), []string{"a.sls:1: bad", "b.sls:2: worse", "c.sls: gone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
