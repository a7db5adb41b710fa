package profile

import (
	"fmt"
	"testing"
	"time"
)

func TestSlowestAddsUpRunsAndKeepsKindsApart(t *testing.T) {
	var p Profile
	for i := range 2 * Shown {
		p.Add(Timing{Subject{Template, fmt.Sprint(i)}, time.Duration(i), 1})
		p.Add(Timing{Subject{Template, "often"}, 2, 1})
	}
	p.Add(Timing{Subject{State, "often"}, time.Hour, 1})
	got := p.Slowest(Template)
	if len(got) != Shown || got[0] != (Timing{Subject{Template, "often"}, 4 * Shown, 2 * Shown}) || got[1].Total != 2*Shown-1 {
		t.Errorf("got %v", got)
	}
}
