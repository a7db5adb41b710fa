// Package schedule holds the functions and states that manage a minion's scheduled jobs.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/schedule"
	"github.com/brine-cm/brine/internal/table"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "schedule", Defs: []decl.Def{
		&list, &isEnabled, &showNextFireTime, &jobStatus, &buildItem,
		&add, &modify, &remove, &purge, &save, &reload, &runJob,
		switchJob(on()), switchJob(off()), switchAll(on()), switchAll(off()),
		&present, &absent, switchState(on()), switchState(off()),
	}}
}

func store() table.Store { return table.Store{Table: decl.ScheduleTable, File: "_schedule.conf"} }

// shown returns a job as Salt lists it, or nil if there is none by that name.
func shown(jobs *value.Map, name string) *value.Map {
	job := jobs.Map(name)
	if job == nil || schedule.IsSetting(name) {
		return nil
	}
	job = job.Clone()
	if job.Set("name", value.String(name)); !job.Has("enabled") {
		job.Set("enabled", value.Bool(true))
	}
	return job
}

func isOn(job *value.Map) bool { return value.Truthy(job.Get("enabled")) }

type listArgs struct {
	ShowAll      bool   `arg:"show_all" doc:"Also list the jobs whose names start with two underscores."`
	ShowDisabled bool   `arg:"show_disabled" default:"true" doc:"Also list the jobs that are disabled."`
	Where        string `arg:"where" doc:"List only the jobs from 'pillar' or from 'opts'."`
	ReturnYAML   bool   `arg:"return_yaml" default:"true" doc:"Return YAML text."`
	Offline      bool   `arg:"offline" doc:"Accepted for Salt's sake: no daemon need be running."`
}

var list = decl.Query[listArgs, value.Value]{
	Name: "schedule.list",
	Doc:  "List the scheduled jobs.",
	Run: func(ctx context.Context, h decl.Reader, a listArgs) (value.Value, error) {
		v, err := store().Read(ctx, h)
		if err != nil {
			return nil, err
		}
		jobs, known := map[string]*value.Map{"": v.All(), "pillar": v.Pillar, "opts": v.Own}[a.Where]
		if !known {
			return nil, fmt.Errorf("where must be pillar or opts, not '%s'", a.Where)
		}
		listed := a.pick(jobs, v.Saved)
		if !a.ReturnYAML {
			return listed, nil
		}
		text, err := table.Dump(value.MapOf("schedule", listed))
		return value.String(text), err
	},
}

func (a listArgs) pick(jobs, saved *value.Map) *value.Map {
	listed := value.NewMap()
	for name, entry := range jobs.Fields() {
		switch job := shown(jobs, name); {
		case job == nil:
			listed.Set(name, entry)
		case (a.ShowAll || !strings.HasPrefix(name, "__")) && (a.ShowDisabled || isOn(job)):
			if a.ReturnYAML {
				job.Set("saved", value.Bool(saved.Has(name)))
			}
			listed.Set(name, job)
		}
	}
	return listed
}

type isEnabledArgs struct {
	Name string `arg:"name" doc:"The job. Without it, the answer is about the whole schedule."`
}

var isEnabled = decl.Query[isEnabledArgs, value.Value]{
	Name: "schedule.is_enabled",
	Doc:  "Return a job if it is enabled, or whether the schedule is.",
	Run: func(ctx context.Context, h decl.Reader, a isEnabledArgs) (value.Value, error) {
		v, err := store().Read(ctx, h)
		jobs := v.All()
		if a.Name == "" {
			return value.Bool(!jobs.Has("enabled") || isOn(jobs)), err
		}
		if job := shown(jobs, a.Name); isOn(job) {
			return job, err
		}
		return value.NewMap(), err
	},
}

type timeArgs struct {
	Name   string `arg:"name,required" doc:"The job."`
	Format string `arg:"time_fmt" default:"%Y-%m-%dT%H:%M:%S" doc:"The strftime format of times."`
}

func (a timeArgs) show(t time.Time) value.Value {
	if t.IsZero() {
		return nil
	}
	return value.String(jinja.Strftime(value.Time{Time: t.Local()}, a.Format))
}

var showNextFireTime = decl.Query[timeArgs, value.Value]{
	Name: "schedule.show_next_fire_time",
	Doc:  "Return when a job is next due.",
	Run: func(ctx context.Context, h decl.Reader, a timeArgs) (value.Value, error) {
		if h.Daemon == nil {
			return nil, decl.ErrNoDaemon
		}
		times, err := h.Daemon.ScheduledTimes(ctx, a.Name)
		if err != nil {
			return value.Of(table.Reply{Comment: err.Error()}), nil
		}
		return value.MapOf("result", true, "next_fire_time", a.show(times.Next)), nil
	},
}

var jobStatus = decl.Query[timeArgs, *value.Map]{
	Name: "schedule.job_status",
	Doc:  "Return a job with the times of its last and next runs, or with the reason that it cannot run.",
	Run: func(ctx context.Context, h decl.Reader, a timeArgs) (*value.Map, error) {
		v, err := store().Read(ctx, h)
		job := shown(v.All(), a.Name)
		if err != nil || job == nil || !v.Live {
			return job.Clone(), err
		}
		times, err := h.Daemon.ScheduledTimes(ctx, a.Name)
		if job.Set("_next_fire_time", a.show(times.Next)); err != nil {
			job.Set("_error", value.String(err.Error()))
		}
		if !times.Last.IsZero() {
			job.Set("_last_run", a.show(times.Last))
		}
		return job, nil
	},
}

// nameArgs are the arguments of a change to one job.
type nameArgs struct {
	Name string `arg:"name,required" doc:"The job."`
	saveArgs
}

type saveArgs struct {
	Persist bool `arg:"persist" default:"true" doc:"Save the change, so that it outlasts the daemon."`
	Offline bool `arg:"offline" doc:"Accepted for Salt's sake: no daemon need be running."`
}

type jobArgs struct {
	nameArgs
	schedule.Options
}

// item returns the job as it is saved. It refuses one that the scheduler could not read.
func (a jobArgs) item(ctx context.Context, h decl.Reader) (*value.Map, error) {
	if a.Name == "" || schedule.IsSetting(a.Name) {
		return nil, table.Refuse("Error: A job cannot be named '%s'.", a.Name)
	}
	var whens *value.Map
	if a.When != nil {
		pillar, err1 := h.Pillar(ctx)
		grains, err2 := h.Grains(ctx)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		whens = schedule.Whens(pillar, grains)
	}
	item := value.Of(a.Options).(*value.Map)
	item.Set("name", value.String(a.Name))
	if _, err := schedule.Parse(a.Name, item, whens); err != nil {
		return nil, table.Refuse("Error: %v", err)
	}
	return item, nil
}

var buildItem = decl.Query[jobArgs, value.Value]{
	Name: "schedule.build_schedule_item",
	Doc:  "Return a job as schedule.add would save it.",
	Run: func(ctx context.Context, h decl.Reader, a jobArgs) (value.Value, error) {
		item, err := a.item(ctx, h)
		if refusal, ok := errors.AsType[table.Refusal](err); ok {
			return value.Of(table.Reply{Comment: string(refusal)}), nil
		}
		return item, err
	},
}
