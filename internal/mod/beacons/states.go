package beacons

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/beacon"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type stateArgs struct {
	Name string `arg:"name,required" doc:"The beacon."`
	Save bool   `arg:"save" doc:"Also make the change in minion.d/beacons.conf."`
}

// put plans to set the beacon, or with None to remove it. Each comment has a place for its name.
func (a stateArgs) put(entry value.Value, changes *value.Map, did, would string) decl.Plan {
	step := decl.Step{Did: fmt.Sprintf(did, a.Name), Would: fmt.Sprintf(would, a.Name), Changes: changes}
	if a.Save {
		step.Did += "\nBeacon " + a.Name + " saved"
	}
	return decl.Steps(store().Step(step, a.Name, entry, a.Save))
}

type presentArgs struct {
	stateArgs
	Enable   decl.Opt[bool] `arg:"enable" doc:"With False, the beacon is configured but does not run."`
	Settings *value.Map     `arg:"**" doc:"The beacon's configuration."`
}

func (a presentArgs) entry() value.Value {
	entry := value.ListOf()
	for key, v := range a.Settings.Fields() {
		entry.Append(value.MapOf(key, v))
	}
	if !a.Enable.Or(true) {
		return switched(entry, false)
	}
	return entry
}

// effective returns a beacon's settings in a form that is the same for all ways to write them.
func effective(entry value.Value) *value.Map {
	settings, _ := beacon.Settings(entry)
	enabled, given := settings.Lookup("enabled")
	settings.Set("enabled", value.Bool(!given || value.Truthy(enabled)))
	return settings
}

func holds(entries *value.Map, name string, entry value.Value) bool {
	return entries.Has(name) && value.Equal(effective(entries.Get(name)), effective(entry))
}

var present = decl.State[presentArgs]{
	Name: "beacon.present",
	Doc:  "Ensure that a beacon is configured as given.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		entry := a.entry()
		v, err := store().Read(ctx, h)
		if err = cmp.Or(err, check(h.Env, a.Name, entry)); err != nil {
			return decl.Plan{}, err
		}
		switch all := v.All(); {
		case !all.Has(a.Name):
			return a.put(entry, nil, "Adding %s to beacons", "Beacon: %s would be added."), nil
		case !holds(all, a.Name, entry):
			changes := difference(all.Get(a.Name), entry)
			return a.put(entry, changes, "Modifying %s in beacons", "Beacon: %s would be modified."), notPillars(v, a.Name)
		case a.Save && v.Own.Has(a.Name) && !holds(v.Saved, a.Name, entry):
			return a.put(entry, nil, "Job %s in correct state", "Beacon %s would be saved"), nil
		}
		return decl.Satisfied("Job %s in correct state", a.Name), nil
	},
}

var absent = decl.State[stateArgs]{
	Name: "beacon.absent",
	Doc:  "Ensure that a beacon is not configured.",
	Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
		v, err := store().Read(ctx, h)
		if there := v.All().Has(a.Name) || a.Save && v.Saved.Has(a.Name); err != nil || !there {
			return decl.Satisfied("%s not configured in beacons", a.Name), err
		}
		return a.put(nil, nil, "Removed %s from beacons", "Beacon: %s would be deleted."), notPillars(v, a.Name)
	},
}

func switchState(word, did string, enabled bool) decl.Def {
	return &decl.State[stateArgs]{
		Name: "beacon." + word,
		Doc:  "Ensure that a beacon is " + word + ".",
		Plan: func(ctx context.Context, h decl.Reader, a stateArgs) (decl.Plan, error) {
			v, err := store().Read(ctx, h)
			old, there := v.All().Lookup(a.Name)
			if err != nil || !there {
				return decl.Satisfied("%s not a configured beacon", a.Name), err
			}
			entry := switched(old, enabled)
			if holds(v.All(), a.Name, entry) && (!a.Save || holds(v.Saved, a.Name, entry)) {
				return decl.Satisfied(did, a.Name), nil
			}
			return a.put(entry, nil, did, "Beacon %s would be "+word+"."), notPillars(v, a.Name)
		},
	}
}
