// Package beacons holds the functions and states that manage a minion's beacons.
package beacons

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/beacon"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/table"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "beacons", Defs: []decl.Def{
		&list, &listAvailable, &add, &modify, &remove, &save, &reset,
		switchAll("enable", "Enabled", true), switchAll("disable", "Disabled", false),
		switchOne("enable", "Enabled", true), switchOne("disable", "Disabled", false),
		&present, &absent,
		switchState("enabled", "Enabled %s from beacons", true), switchState("disabled", "Disabled beacon %s.", false),
	}}
}

func store() table.Store { return table.Store{Table: decl.BeaconTable, File: "beacons.conf"} }

type timeoutArgs struct {
	Timeout value.Value `arg:"timeout" doc:"Accepted for Salt's sake: the daemon answers at once."`
}

type formatArgs struct {
	ReturnYAML bool `arg:"return_yaml" default:"true" doc:"Return YAML text."`
}

func (a formatArgs) format(listed value.Value) (value.Value, error) {
	if !a.ReturnYAML {
		return listed, nil
	}
	text, err := table.Dump(value.MapOf("beacons", listed))
	return value.String(text), err
}

type listArgs struct {
	formatArgs
	IncludePillar bool `arg:"include_pillar" default:"true" doc:"List the pillar's beacons."`
	IncludeOpts   bool `arg:"include_opts" default:"true" doc:"List the minion's own beacons."`
	timeoutArgs
}

var list = decl.Query[listArgs, value.Value]{
	Name: "beacons.list",
	Doc:  "List the beacons that are configured.",
	Run: func(ctx context.Context, h decl.Reader, a listArgs) (value.Value, error) {
		v, err := store().Read(ctx, h)
		if err != nil {
			return nil, err
		}
		if !a.IncludePillar {
			v.Pillar = nil
		}
		if !a.IncludeOpts {
			v.Own = nil
		}
		return a.format(v.All())
	},
}

var listAvailable = decl.Query[formatArgs, value.Value]{
	Name: "beacons.list_available",
	Doc:  "List the kinds of beacon.",
	Run: func(_ context.Context, h decl.Reader, a formatArgs) (value.Value, error) {
		return a.format(value.Strings(beacon.Available(h.Config)))
	},
}

type changeArgs struct {
	Test bool `arg:"test" doc:"Only say what would change."`
	timeoutArgs
}

// done words a success. Each comment has places for the same arguments.
func (a changeArgs) done(did, would string, args ...any) table.Reply {
	if a.Test {
		did = would
	}
	return table.Done(nil, did, args...)
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The beacon."`
	changeArgs
}

type dataArgs struct {
	Name string      `arg:"name,required" doc:"The beacon."`
	Data value.Value `arg:"beacon_data,required" doc:"Its configuration, as a list of mappings."`
	changeArgs
}

func check(env *decl.Env, name string, entry value.Value) error {
	_, err := beacon.Parse(env.Config, name, entry)
	if _, unavailable := errors.AsType[*beacon.UnavailableError](err); unavailable {
		return table.Refuse("%v", err)
	} else if err != nil {
		return table.Refuse("Beacon %s configuration invalid: %v", name, err)
	}
	if name == "enabled" || entry == nil {
		return table.Refuse("A beacon needs a configuration, and a name other than 'enabled'.")
	}
	return nil
}

// notPillars refuses to change a beacon that comes from the pillar.
func notPillars(v table.View, name string) error {
	if v.Pillar.Has(name) && !v.Own.Has(name) {
		return table.Refuse("Beacon %s is in the pillar, and can only be changed there.", name)
	}
	return nil
}

func existing(v table.View, name string) (value.Value, error) {
	if !v.All().Has(name) || name == "enabled" {
		return nil, table.Refuse("Beacon %s is not currently configured.", name)
	}
	return v.Own.Get(name), notPillars(v, name)
}

// lines shows each setting of a beacon.
func lines(entry value.Value) (shown []string) {
	settings, _ := beacon.Settings(entry)
	for key, v := range settings.Fields() {
		shown = append(shown, key+":"+value.Str(v)+"\n")
	}
	return shown
}

// difference is a unified diff of two configurations, whole, as one hunk.
func difference(old, entry value.Value) *value.Map {
	before, after := lines(old), lines(entry)
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- \n+++ \n@@ -1,%d +1,%d @@\n", len(before), len(after))
	for len(before)+len(after) > 0 {
		switch {
		case len(before) > 0 && len(after) > 0 && before[0] == after[0]:
			diff.WriteString(" " + before[0])
			before, after = before[1:], after[1:]
		case len(before) > 0 && !slices.Contains(after, before[0]):
			diff.WriteString("-" + before[0])
			before = before[1:]
		default:
			diff.WriteString("+" + after[0])
			after = after[1:]
		}
	}
	return value.MapOf("diff", diff.String())
}

// switched returns a beacon's configuration with enabled set.
func switched(entry value.Value, enabled bool) value.Value {
	items := value.ListOf()
	for _, item := range value.Listed(entry) {
		if m, ok := item.(*value.Map); ok && m.Has("enabled") {
			m = m.Clone()
			if m.Delete("enabled"); m.Len() == 0 {
				continue
			}
			item = m
		}
		items.Append(item)
	}
	items.Append(value.MapOf("enabled", enabled))
	return items
}

var add = decl.Action[dataArgs, table.Reply]{
	Name: "beacons.add",
	Doc:  "Start a beacon. It lasts until the daemon stops, unless beacons.save follows.",
	Run: func(ctx context.Context, w decl.Writer, a dataArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			if v.All().Has(a.Name) {
				return table.Done(nil, "Beacon %s is already configured.", a.Name), nil
			}
			v.Put(a.Name, a.Data, false)
			return a.done("Added beacon: %s.", "Beacon: %s would be added.", a.Name), check(w.Env, a.Name, a.Data)
		})
	},
}

var modify = decl.Action[dataArgs, table.Reply]{
	Name: "beacons.modify",
	Doc:  "Replace a beacon's configuration.",
	Run: func(ctx context.Context, w decl.Writer, a dataArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			old, err := existing(v, a.Name)
			if err != nil || value.Equal(old, a.Data) {
				return table.Done(nil, "Job %s in correct state", a.Name), err
			}
			v.Put(a.Name, a.Data, false)
			reply := a.done("Modified beacon: %s.", "Beacon: %s would be modified.", a.Name)
			reply.Changes = difference(old, a.Data)
			return reply, check(w.Env, a.Name, a.Data)
		})
	},
}

var remove = decl.Action[nameArgs, table.Reply]{
	Name: "beacons.delete",
	Doc:  "Stop a beacon and forget it.",
	Run: func(ctx context.Context, w decl.Writer, a nameArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			err := notPillars(v, a.Name)
			v.Put(a.Name, nil, false)
			return a.done("Deleted beacon: %s.", "Beacon: %s would be deleted.", a.Name), err
		})
	},
}

var save = decl.Action[changeArgs, table.Reply]{
	Name: "beacons.save",
	Doc:  "Save every beacon but the pillar's in minion.d/beacons.conf.",
	Run: func(ctx context.Context, w decl.Writer, a changeArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			v.Saved.Clear()
			v.Saved.Update(v.Own)
			return a.done("Beacons saved to %s.", "Beacons would be saved to %s.", store().Path(w.Config)), nil
		})
	},
}

var reset = decl.Action[changeArgs, table.Reply]{
	Name: "beacons.reset",
	Doc:  "Stop and forget every beacon but the pillar's.",
	Run: func(ctx context.Context, w decl.Writer, a changeArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			v.Own.Clear()
			return a.done("Beacon configuration reset.", "Beacons would be reset."), nil
		})
	},
}

func switchAll(verb, title string, enabled bool) decl.Def {
	return &decl.Action[changeArgs, table.Reply]{
		Name: "beacons." + verb,
		Doc:  "Mark all beacons as " + verb + "d.",
		Run: func(ctx context.Context, w decl.Writer, a changeArgs) (table.Reply, error) {
			return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
				v.Put("enabled", value.Bool(enabled), false)
				return a.done(title+" beacons on minion.", "Beacons would be "+verb+"d."), nil
			})
		},
	}
}

func switchOne(verb, title string, enabled bool) decl.Def {
	return &decl.Action[nameArgs, table.Reply]{
		Name: "beacons." + verb + "_beacon",
		Doc:  "Mark one beacon as " + verb + "d.",
		Run: func(ctx context.Context, w decl.Writer, a nameArgs) (table.Reply, error) {
			return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
				entry, err := existing(v, a.Name)
				v.Put(a.Name, switched(entry, enabled), false)
				return a.done(title+" beacon %s on minion.", "Beacon %s would be "+verb+"d.", a.Name), err
			})
		},
	}
}
