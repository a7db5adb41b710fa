package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

func boardOf(minions int) *board {
	targets := value.NewMap()
	for i := range minions {
		targets.Set(fmt.Sprintf("m%04d", i), job.Returned(0).Value())
	}
	b := newBoard(value.MapOf("jid", "20260102030405060708", "fun", "state.\x1b[2Japply", "tgt", "*", "user", "root", "targets", targets))
	b.set("m0001", job.Returned(2))
	b.set("m0002", job.Outcome{State: job.Running})
	return b
}

func TestBoardStaysShort(t *testing.T) {
	for minions, want := range map[int]string{
		3: `
  m0000  succeeded
  m0001  failed (return code 2)
  m0002  running

1 running, 1 succeeded, 1 failed
`,
		10000: `
  running    1     m0002
  succeeded  9998  m0000, m0003, m0004, m0005, m0006 and 9993 more
  failed     1     m0001

1 running, 9998 succeeded, 1 failed
`,
	} {
		heading, got, _ := strings.Cut(boardOf(minions).text(false), "\n")
		if got != want || strings.Contains(heading, "\x1b") {
			t.Errorf("%d minions give %q and:%s", minions, heading, got)
		}
	}
}
