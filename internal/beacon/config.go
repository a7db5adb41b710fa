// Package beacon watches a machine, and turns what it sees into events for the master.
package beacon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

const (
	defaultInterval  = time.Second
	shortestInterval = 100 * time.Millisecond
)

// Event is one thing that a beacon saw. Its tag is only the part after the beacon's name.
type Event struct {
	Tag  string
	Data *value.Map
	// Key is given by the minion, so that masters which share a ledger store the event once.
	Key string
}

// watcher is one kind of beacon, with its settings.
type watcher interface {
	// watch returns when ctx ends, or with the reason that it cannot go on.
	watch(ctx context.Context, r *running) error
}

// Beacon is one entry of a minion's beacons.
type Beacon struct {
	enabled bool
	// interval is zero if none was given.
	interval    time.Duration
	yieldToRuns bool
	watcher     watcher
}

type kind struct {
	name  string
	parse func(settings *value.Map) (watcher, error)
}

func kinds() []kind {
	return []kind{
		{"diskusage", parseDiskUsage}, {"inotify", parseInotify}, {"load", parseLoad},
		{"memusage", parseMemUsage}, {"service", parseService}, {"status", parseStatus},
	}
}

// Available lists the kinds of beacon, with the tree's own unless c is nil.
func Available(c *config.Minion) []string {
	names := custom(c)
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Settings joins the list of mappings that configures a beacon into one mapping.
func Settings(entry value.Value) (*value.Map, error) {
	settings := value.NewMap()
	for _, item := range value.Listed(entry) {
		m, ok := item.(*value.Map)
		if !ok {
			return settings, errors.New("its configuration must be a list of mappings")
		}
		settings.Update(m)
	}
	return settings, nil
}

// UnavailableError says that there is no such kind of beacon.
type UnavailableError struct{ Kind string }

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("Beacon %q is not available%s", e.Kind, cmp.Or(diag.DidYouMean(e.Kind, Available(nil)), "."))
}

// Parse reads one entry of a minion's beacons.
func Parse(c *config.Minion, name string, entry value.Value) (b Beacon, _ error) {
	settings, err := Settings(entry)
	if err != nil {
		return b, err
	}
	if module, ok := settings.Delete("beacon_module"); ok {
		name = value.Str(module)
	}
	i, isCustom := slices.IndexFunc(kinds(), func(k kind) bool { return k.name == name }), slices.Contains(custom(c), name)
	if i < 0 && !isCustom {
		return b, &UnavailableError{name}
	}
	enabled, given := settings.Delete("enabled")
	yield, _ := settings.Delete("disable_during_state_run")
	b.enabled, b.yieldToRuns = !given || value.Truthy(enabled), value.Truthy(yield)
	if interval, _ := settings.Delete("interval"); interval != nil {
		if b.interval, err = config.Seconds(interval); err != nil {
			return b, fmt.Errorf("interval %w", err)
		}
		b.interval = max(b.interval, shortestInterval)
	}
	if isCustom {
		b.watcher = newPythonBeacon(name, entry)
		return b, nil
	}
	b.watcher, err = kinds()[i].parse(settings)
	return b, err
}

// bind reads a mapping of settings, for which None will do, into a struct.
func bind[A any](settings value.Value) (none A, _ error) {
	named, ok := settings.(*value.Map)
	if !ok && settings != nil {
		return none, fmt.Errorf("must be a mapping, not a %s", settings.Type())
	}
	return decl.Bind[A](value.Args{Named: named})
}
