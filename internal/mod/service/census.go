package service

import (
	"context"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// census is systemd's active units. One listing serves every state until one of them changes something.
type census struct {
	mu     sync.Mutex
	steps  uint64
	active map[string]bool
}

func (c *census) isActive(ctx context.Context, h decl.Reader, name serviceName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if steps := h.StepsTaken(); c.active == nil || c.steps != steps {
		c.steps, c.active = steps, map[string]bool{}
		// After a failure each unit is asked about, which gives the reason.
		output, _ := succeed(ctx, h.Probe, systemctl("list-units", "--full", "--plain", "--no-legend", "--state=active"))
		for line := range strings.Lines(output) {
			if words := strings.Fields(line); len(words) > 2 && words[2] == "active" {
				c.active[words[0]] = true
			}
		}
	}
	return c.active[name.unit()]
}

// activityOf asks about a unit only if the census lacks it, as it does an alias.
func activityOf(ctx context.Context, h decl.Reader, m manager, name serviceName, signature string) (activity, error) {
	if _, isSystemd := m.(systemd); isSystemd && decl.Shared[census](h.Env).isActive(ctx, h, name) {
		return active, nil
	}
	return m.activity(ctx, h.Reader, name, signature)
}

// isWanted finds the usual link of an enabled unit, which needs no process.
func isWanted(h host.Reader, name serviceName) bool {
	return h.Exists("/etc/systemd/system/multi-user.target.wants/"+name.unit()) &&
		!unitMask{Name: name}.isSet(h) && !unitMask{Name: name, Runtime: true}.isSet(h)
}
