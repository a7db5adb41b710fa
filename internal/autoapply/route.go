package autoapply

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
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

// route is one entry of the map.
type route struct {
	State      []string          `arg:"state"`
	Highstate  flag              `arg:"highstate"`
	Target     value.Value       `arg:"tgt,required"`
	TargetType string            `arg:"tgt_type" default:"compound"`
	Batch      batchSize         `arg:"batch"`
	BatchWait  decl.Opt[seconds] `arg:"batch_wait"`
}

func (r route) work() ledger.Work {
	work := ledger.Work{SLS: r.State, Highstate: bool(r.Highstate), Batch: string(r.Batch)}
	if r.BatchWait.Set {
		work.BatchWait = &r.BatchWait.Value.Duration
	}
	return work
}

// parseMap leaves out each entry that is wrong, so that it blocks no other.
func parseMap(given value.Value, dir string) (routes map[string][]route, faults error) {
	if path, ok := given.(value.String); ok {
		if given, faults = loadMap(string(path), dir); faults != nil {
			return nil, faults
		}
	}
	apps, ok := given.(*value.Map)
	if !ok && given != nil {
		return nil, errors.New("the map must be a mapping of apps, or the name of a file that holds one")
	}
	routes = map[string][]route{}
	for app, entries := range apps.Fields() {
		for i, entry := range value.Listed(entries) {
			fields, _ := entry.(*value.Map)
			r, err := decl.Bind[route](value.Args{Named: fields})
			if err == nil && bool(r.Highstate) == (len(r.State) > 0) {
				err = errors.New("give either state or highstate: True")
			}
			if err != nil {
				faults = errors.Join(faults, fmt.Errorf("entry %d of '%s' is left out: %w", i+1, app, err))
				continue
			}
			routes[app] = append(routes[app], r)
		}
	}
	return routes, faults
}

func loadMap(path, dir string) (value.Value, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	apps, err := yaml.Load(string(text))
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.At.File = path
	}
	return apps, err
}
