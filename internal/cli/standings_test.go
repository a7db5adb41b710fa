package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/value"
)

func statusFrom(state string, minions *value.Map, more ...any) rolloutStatus {
	answer := value.MapOf(append([]any{"state", state, "revision", 7, "wave", 9, "minions", minions}, more...)...)
	return rolloutStatus{answer, standingsIn(minions)}
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	t.Log("\n" + text)
	for _, part := range parts {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			t.Fatalf("%q is missing, or comes too early", part)
		}
	}
}

func TestALargeRolloutFitsAScreenWithFailuresFirst(t *testing.T) {
	minions := value.NewMap()
	for i := range 3000 {
		one := value.MapOf("verdict", "applied", "connected", true, "reason", "it read it", "wave", 1+i/250, "sls", []string{"nginx"})
		switch {
		case i == 2100:
			one.Update(value.MapOf("verdict", "failed", "job_state", "interrupted", "detail", "interrupted: its process ended"))
		case i >= 2000 && i < 2100:
			one.Update(value.MapOf("verdict", "failed", "job_state", "failed", "detail", fmt.Sprint("\x1b[2J\u009b\u202e\nno room on disk ", i)))
		case i > 2100 && i < 2250:
			one.Update(value.MapOf("verdict", "pending", "running", true))
		case i >= 2250:
			one = value.MapOf("verdict", "pending", "connected", true, "reason", "it read it", "detail", "it waits for its wave")
		}
		minions.Set(fmt.Sprintf("web%04d", i), one)
	}
	p := &page{}
	statusFrom("rolling", minions).write(p, false)
	wantInOrder(t, p.String(), "2000 of 3000", "wave 9", "web2000", "96  web2004", "web2100", "149  web2101", "750  web2250", "2000  web0000",
		"100 failed, 1 interrupted, 149 running, 750 pending, 2000 applied")
	if lines := strings.Count(p.String(), "\n"); lines > 40 || strings.ContainsAny(p.String(), "\x1b\u009b\u202e") {
		t.Errorf("it has %d lines, or a control character", lines)
	}
}

func TestWatchExitsWithZeroOnlyIfNothingIsBehind(t *testing.T) {
	one := func(verdict string) *value.Map { return value.MapOf("web1", value.MapOf("verdict", verdict)) }
	for name, c := range map[string]struct {
		status rolloutStatus
		want   int
	}{
		"applied":               {statusFrom("idle", one("applied")), 0},
		"held":                  {statusFrom("idle", one("held")), 0},
		"a tolerated failure":   {statusFrom("idle", one("failed")), 1},
		"unreadable roots":      {statusFrom("idle", one("unchanged"), "errors", value.MapOf("roots", "denied")), 1},
		"offline":               {statusFrom("idle", one("pending")), exitUnfinished},
		"saved while disabled":  {statusFrom("disabled", one("unchanged"), "waiting", []string{"a file"}), exitUnfinished},
		"without an auto_apply": {statusFrom("disabled", one("unchanged"), "revision", 0), exitUnfinished},
	} {
		if got := c.status.exitCode(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAPlanFoldsMinionsThatDifferOnlyInDetails(t *testing.T) {
	groups := value.ListOf()
	for i := range 3000 {
		state := value.MapOf("id", "site", "sls", "web", "function", "file.managed", "changes", value.MapOf("diff", fmt.Sprintf("-old\n+web%d\n", i)))
		groups.Append(value.MapOf("outcome", "change", "minions", []string{fmt.Sprint("web", i)}, "states", value.ListOf(state)))
	}
	p := &page{}
	writePlan(p, value.MapOf("groups", groups, "counts", value.MapOf("change", 3000)), false)
	wantInOrder(t, p.String(), "+web0", "+web2", "web7 and 2992 more: would change likewise", "3000 would change")
}
