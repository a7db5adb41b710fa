package autoapply

import (
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/target"
)

// route nominates by the map. An entry whose target is wrong is reported, and blocks no other.
func (n *nominator) route() map[string]rollout.Nominee {
	nominees := map[string]rollout.Nominee{}
	done := map[[2]string]bool{}
	var faults error
	for _, cause := range n.routed {
		if done[[2]string{cause.App, cause.Node}] {
			continue
		}
		done[[2]string{cause.App, cause.Node}] = true
		for _, r := range n.settings.routes[cause.App] {
			minions, err := n.resolve(r)
			if err != nil {
				faults = errors.Join(faults, fmt.Errorf("an entry of '%s' is left out: %w", cause.App, err))
			}
			for _, minion := range minions {
				if cause.Node == "" || cause.Node == minion {
					nominees[minion] = rollout.Nominee{
						Reason: fmt.Sprintf("the map sends '%s' to it", cause.App), Work: rollout.Merge(nominees[minion].Work, r.work()),
					}
				}
			}
		}
	}
	if len(n.routed) > 0 {
		n.report("map targets", faults)
	}
	return nominees
}

func (n *nominator) resolve(r route) ([]string, error) {
	parsed, err := n.Roster.Parse(r.Target, target.Kind(r.TargetType), "")
	if err != nil {
		return nil, err
	}
	return n.Roster.ResolveOwn(parsed)
}
