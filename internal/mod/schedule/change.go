package schedule

import (
	"cmp"
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/schedule"
	"github.com/brine-cm/brine/internal/table"
	"github.com/brine-cm/brine/internal/value"
)

type dryArgs struct {
	Test bool `arg:"test" doc:"Only say what would change."`
}

type (
	changeJobArgs struct {
		jobArgs
		dryArgs
	}
	changeNamedArgs struct {
		nameArgs
		dryArgs
	}
	changeAllArgs struct {
		saveArgs
		dryArgs
	}
)

// answer makes a change. As in Salt, its reply always has changes, which a dry run leaves empty.
func (d dryArgs) answer(ctx context.Context, w decl.Writer, change func(table.View) (table.Reply, error)) (table.Reply, error) {
	reply, err := store().Answer(ctx, w, d.Test, change)
	if reply.Changes == nil || d.Test {
		reply.Changes = value.NewMap()
	}
	return reply, err
}

func (d dryArgs) tense(did, would string) string {
	if d.Test {
		return would
	}
	return did
}

// ownJob finds a job that the minion may change. The pillar's jobs are changed in the pillar.
func ownJob(v table.View, name string) (*value.Map, error) {
	if job := shown(v.Own, name); job != nil {
		return job, nil
	}
	if shown(v.Pillar, name) != nil {
		return nil, table.Refuse("Job %s is in the pillar, and can only be changed there.", name)
	}
	return nil, table.Refuse("Job %s does not exist.", name)
}

func difference(name string, old, item *value.Map) *value.Map {
	return value.MapOf(name, value.MapOf("old", old, "new", item))
}

var add = decl.Action[changeJobArgs, table.Reply]{
	Name: "schedule.add",
	Doc:  "Add a job to the schedule.",
	Run: func(ctx context.Context, w decl.Writer, a changeJobArgs) (table.Reply, error) {
		return a.answer(ctx, w, func(v table.View) (table.Reply, error) {
			if shown(v.All(), a.Name) != nil {
				return table.Reply{}, table.Refuse("Job %s already exists in schedule.", a.Name)
			}
			item, err := a.item(ctx, w.Reader())
			v.Put(a.Name, item, a.Persist)
			return table.Done(value.MapOf(a.Name, "added"), a.tense("Added job: %s to schedule.", "Job: %s would be added to schedule."), a.Name), err
		})
	},
}

var modify = decl.Action[changeJobArgs, table.Reply]{
	Name: "schedule.modify",
	Doc:  "Replace a job's options. Only its function is kept if it is not given.",
	Run: func(ctx context.Context, w decl.Writer, a changeJobArgs) (table.Reply, error) {
		return a.answer(ctx, w, func(v table.View) (table.Reply, error) {
			if shown(v.All(), a.Name) == nil {
				return table.Reply{}, table.Refuse("Job %s does not exist in schedule.", a.Name)
			}
			old, err := ownJob(v, a.Name)
			if err != nil {
				return table.Reply{}, err
			}
			a.Function = cmp.Or(a.Function, old.Text("function"))
			item, err := a.item(ctx, w.Reader())
			if err != nil || value.Equal(old, item) {
				return table.Done(nil, "Job %s in correct state", a.Name), err
			}
			v.Put(a.Name, item, a.Persist)
			return table.Done(difference(a.Name, old, item), a.tense("Modified job: %s in schedule.", "Job: %s would be modified in schedule."), a.Name), nil
		})
	},
}

var remove = decl.Action[changeNamedArgs, table.Reply]{
	Name: "schedule.delete",
	Doc:  "Delete a job from the schedule.",
	Run: func(ctx context.Context, w decl.Writer, a changeNamedArgs) (table.Reply, error) {
		return a.answer(ctx, w, func(v table.View) (table.Reply, error) {
			_, err := ownJob(v, a.Name)
			v.Put(a.Name, nil, a.Persist)
			return table.Done(value.MapOf(a.Name, "removed"), a.tense("Deleted Job %s from schedule.", "Job: %s would be deleted from schedule."), a.Name), err
		})
	},
}

var purge = decl.Action[changeAllArgs, *value.Map]{
	Name: "schedule.purge",
	Doc:  "Delete every job but the pillar's.",
	Run: func(ctx context.Context, w decl.Writer, a changeAllArgs) (*value.Map, error) {
		var comments []string
		reply, err := a.answer(ctx, w, func(v table.View) (table.Reply, error) {
			changes := value.NewMap()
			for name := range v.All().Fields() {
				switch {
				case schedule.IsSetting(name):
				case !v.Own.Has(name):
					comments = append(comments, "Failed to delete job "+name+" from schedule.")
				default:
					v.Put(name, nil, a.Persist)
					changes.Set(name, value.String("removed"))
					comments = append(comments, a.tense("Deleted job: "+name+" from schedule.", "Job: "+name+" would be deleted from schedule."))
				}
			}
			return table.Done(changes, ""), nil
		})
		return value.MapOf("result", true, "comment", value.Strings(comments), "changes", reply.Changes), err
	},
}

// position is one of the two that a job's switch has, with the words for it.
type position struct {
	enabled    bool
	verb, past string
	title      string
}

func on() position  { return position{true, "enable", "enabled", "Enabled"} }
func off() position { return position{false, "disable", "disabled", "Disabled"} }

func switchJob(to position) decl.Def {
	return &decl.Action[changeNamedArgs, table.Reply]{
		Name: "schedule." + to.verb + "_job",
		Doc:  "Mark one job as " + to.past + ".",
		Run: func(ctx context.Context, w decl.Writer, a changeNamedArgs) (table.Reply, error) {
			return a.answer(ctx, w, func(v table.View) (table.Reply, error) {
				job, err := ownJob(v, a.Name)
				if err != nil {
					return table.Reply{}, err
				}
				job.Set("enabled", value.Bool(to.enabled))
				v.Put(a.Name, job, a.Persist)
				comment := a.tense(to.title+" Job %s in schedule.", "Job: %s would be "+to.past+" in schedule.")
				return table.Done(value.MapOf(a.Name, to.past), comment, a.Name), nil
			})
		},
	}
}

func switchAll(to position) decl.Def {
	return &decl.Action[changeAllArgs, table.Reply]{
		Name: "schedule." + to.verb,
		Doc:  "Mark the whole schedule as " + to.past + ".",
		Run: func(ctx context.Context, w decl.Writer, a changeAllArgs) (table.Reply, error) {
			return a.answer(ctx, w, func(v table.View) (table.Reply, error) {
				v.Put("enabled", value.Bool(to.enabled), a.Persist)
				comment := a.tense(to.title+" schedule on minion.", "Schedule would be "+to.past+".")
				return table.Done(value.MapOf("schedule", to.past), "%s", comment), nil
			})
		},
	}
}

var save = decl.Action[dryArgs, table.Reply]{
	Name: "schedule.save",
	Doc:  "Save every job but the pillar's in minion.d/_schedule.conf.",
	Run: func(ctx context.Context, w decl.Writer, a dryArgs) (table.Reply, error) {
		return store().Answer(ctx, w, a.Test, func(v table.View) (table.Reply, error) {
			v.Saved.Clear()
			v.Saved.Update(v.Own)
			return table.Done(nil, "%s", a.tense("Schedule (non-pillar items) saved.", "Schedule would be saved.")), nil
		})
	},
}

var reload = decl.Action[decl.NoArgs, *value.Map]{
	Name: "schedule.reload",
	Doc:  "Load the jobs of the pillar and of the configuration's files again. Jobs that were never saved stay.",
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (*value.Map, error) {
		if err := w.Node.Refresh(ctx, decl.RefreshPillar); err != nil {
			return nil, err
		}
		err := store().Edit(ctx, w, func(v table.View) error {
			configured, err := store().Configured(w.Reader())
			v.Own.Update(configured)
			return err
		})
		return value.MapOf("result", true, "comment", []string{"Reloaded schedule from pillar on minion."}), err
	},
}

type runArgs struct {
	Name  string `arg:"name,required" doc:"The job."`
	Force bool   `arg:"force" doc:"Run it even if it is disabled."`
}

var runJob = decl.Action[runArgs, table.Reply]{
	Name: "schedule.run_job",
	Doc:  "Have the daemon start a scheduled job now.",
	Run: func(ctx context.Context, w decl.Writer, a runArgs) (table.Reply, error) {
		v, err := store().Read(ctx, w.Reader())
		switch job := shown(v.All(), a.Name); {
		case err != nil:
			return table.Reply{}, err
		case job == nil:
			err = table.Refuse("Job %s does not exist.", a.Name)
		case !isOn(job) && !a.Force:
			return table.Done(nil, "Job %s is disabled.", a.Name), nil
		default:
			if err = w.Daemon.RunScheduled(ctx, a.Name); err != nil {
				err = table.Refuse("Failed to run job %s on minion: %v", a.Name, err)
			}
		}
		return table.Done(nil, "Scheduling Job %s on minion.", a.Name).Unless(err)
	},
}
