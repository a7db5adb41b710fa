package beacon

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

// custom lists the tree's own kinds of beacon.
func custom(c *config.Minion) []string {
	if c == nil {
		return nil
	}
	return python.Names(c, python.Beacons)
}

// pythonBeacon is a module in _beacons.
type pythonBeacon struct {
	kind     string
	settings *value.List
}

// newPythonBeacon leaves out the settings that are not the module's.
func newPythonBeacon(kind string, entry value.Value) pythonBeacon {
	b := pythonBeacon{kind, value.ListOf()}
	for _, item := range value.Listed(entry) {
		m, _ := item.(*value.Map)
		m = m.Clone()
		for _, name := range []string{"enabled", "interval", "disable_during_state_run"} {
			m.Delete(name)
		}
		if m.Len() > 0 {
			b.settings.Append(m)
		}
	}
	return b
}

// watch keeps one Env, and so the module's globals and __context__, until a sync changes the code.
func (b pythonBeacon) watch(ctx context.Context, r *running) error {
	env, release := r.Python(ctx)
	defer release()
	loaded := ""
	return poller(func(ctx context.Context, _ Minion) ([]Event, error) {
		env.SetGrains(nil)
		env.SetPillar(nil)
		if stamp := python.Stamp(env.Config, python.Beacons, python.Modules, python.Utils); stamp != loaded {
			env.Registry.Reload()
			loaded = stamp
		}
		if err := b.validate(ctx, env); err != nil {
			return nil, err
		}
		return b.look(ctx, env)
	}).watch(ctx, r)
}

func (b pythonBeacon) validate(ctx context.Context, env *decl.Env) error {
	verdict, err := python.Call(ctx, env, python.Beacons, b.kind+".validate", value.Positional(b.settings))
	if _, optional := errors.AsType[*decl.UnknownError](err); optional {
		return nil
	}
	if pair, _ := value.Items(verdict); len(pair) == 2 && !value.Truthy(pair[0]) {
		return fmt.Errorf("its configuration is invalid: %s", value.Str(pair[1]))
	}
	return err
}

func (b pythonBeacon) look(ctx context.Context, env *decl.Env) (events []Event, _ error) {
	seen, err := python.Call(ctx, env, python.Beacons, b.kind+".beacon", value.Positional(b.settings))
	for _, item := range value.Listed(seen) {
		data, ok := item.(*value.Map)
		if !ok {
			return events, fmt.Errorf("beacon() must return a list of dictionaries, but one item is a %s", value.TypeOf(item))
		}
		tag := data.Text("tag")
		data.Delete("tag")
		if !data.Has("id") {
			data.Set("id", value.String(env.Config.ID))
		}
		events = append(events, Event{Tag: tag, Data: data})
	}
	return events, err
}
