package schedule

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/table"
	"github.com/brine-cm/brine/internal/value"
)

// put plans to set the job, or with None to remove it. Each comment has a place for its name.
func (a nameArgs) put(job value.Value, changes *value.Map, did, would string) decl.Plan {
	step := decl.Step{Did: fmt.Sprintf(did, a.Name), Would: fmt.Sprintf(would, a.Name), Changes: changes, Forecast: value.NewMap()}
	return decl.Steps(store().Step(step, a.Name, job, a.Persist))
}

var present = decl.State[jobArgs]{
	Name: "schedule.present",
	Doc:  "Ensure that a job is in the schedule.",
	Plan: func(ctx context.Context, h decl.Reader, a jobArgs) (decl.Plan, error) {
		v, err1 := store().Read(ctx, h)
		item, err2 := a.item(ctx, h)
		if err := cmp.Or(err1, err2); err != nil {
			return decl.Plan{}, err
		}
		switch old := shown(v.All(), a.Name); {
		case old == nil:
			return a.put(item, value.MapOf(a.Name, "added"), "Adding new job %s to schedule", "Job: %s would be added to schedule."), nil
		case value.Equal(old, item):
			return decl.Satisfied("Job %s in correct state", a.Name), nil
		default:
			_, err := ownJob(v, a.Name)
			return a.put(item, difference(a.Name, old, item), "Modifying job %s in schedule", "Job: %s would be modified in schedule."), err
		}
	},
}

// planExisting gives plan the job, unless there is none.
func (a nameArgs) planExisting(ctx context.Context, h decl.Reader, plan func(v table.View, job *value.Map) (decl.Plan, error)) (decl.Plan, error) {
	v, err := store().Read(ctx, h)
	job := shown(v.All(), a.Name)
	if err != nil || job == nil {
		return decl.Satisfied("Job %s not present in schedule", a.Name), err
	}
	return plan(v, job)
}

var absent = decl.State[nameArgs]{
	Name: "schedule.absent",
	Doc:  "Ensure that a job is not in the schedule.",
	Plan: func(ctx context.Context, h decl.Reader, a nameArgs) (decl.Plan, error) {
		return a.planExisting(ctx, h, func(v table.View, _ *value.Map) (decl.Plan, error) {
			_, err := ownJob(v, a.Name)
			return a.put(nil, value.MapOf(a.Name, "removed"), "Removed job %s from schedule", "Job: %s would be deleted from schedule."), err
		})
	},
}

func switchState(to position) decl.Def {
	return &decl.State[nameArgs]{
		Name: "schedule." + to.past,
		Doc:  "Ensure that a job in the schedule is " + to.past + ".",
		Plan: func(ctx context.Context, h decl.Reader, a nameArgs) (decl.Plan, error) {
			return a.planExisting(ctx, h, func(v table.View, job *value.Map) (decl.Plan, error) {
				done := to.title + " job %s from schedule"
				if isOn(job) == to.enabled {
					return decl.Satisfied(done, a.Name), nil
				}
				_, err := ownJob(v, a.Name)
				job.Set("enabled", value.Bool(to.enabled))
				return a.put(job, nil, done, "Job: %s would be "+to.past+" in schedule."), err
			})
		},
	}
}
