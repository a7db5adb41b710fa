// Package cron is Salt's cron module: users' crontabs.
package cron

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "cron", Defs: []decl.Def{
		&present, &absent, &envPresent, &envAbsent, &file,
		&rawCron, &listTab, &getEntry, &writeFile, &writeFileVerbose,
		action[setJobArgs]("cron.set_job", "Add or update a job."),
		action[setSpecialArgs]("cron.set_special", "Add or update a job with a time such as @reboot."),
		action[rmJobArgs]("cron.rm_job", "Remove a job.", "cron.rm"),
		action[rmSpecialArgs]("cron.rm_special", "Remove a job with a time such as @reboot."),
		action[setEnvArgs]("cron.set_env", "Set a variable in a crontab."),
		action[rmEnvArgs]("cron.rm_env", "Remove a variable from a crontab."),
	}}
}

type userArg struct {
	User conffile.Word `arg:"user,required" doc:"Whose crontab it is."`
}

func (a userArg) user() conffile.Word { return a.User }

type changeArgs interface {
	user() conffile.Word
	change() (change, error)
}

func action[A changeArgs](name, doc string, aliases ...string) decl.Def {
	return &decl.Action[A, outcome]{
		Name: name, Doc: doc, Traits: decl.Traits{Aliases: aliases},
		Run: func(ctx context.Context, w decl.Writer, a A) (outcome, error) {
			c, err := a.change()
			if err != nil {
				return "", err
			}
			return c.apply(ctx, w, a.user())
		},
	}
}

type timeArgs struct {
	Minute   conffile.Word `arg:"minute" default:"*" doc:"The minute, or random."`
	Hour     conffile.Word `arg:"hour" default:"*" doc:"The hour, or random."`
	DayMonth conffile.Word `arg:"daymonth" default:"*" doc:"The day of the month, or random."`
	Month    conffile.Word `arg:"month" default:"*" doc:"The month, or random."`
	DayWeek  conffile.Word `arg:"dayweek" default:"*" doc:"The day of the week, or random."`
}

func (a timeArgs) when() []conffile.Word {
	return []conffile.Word{a.Minute, a.Hour, a.DayMonth, a.Month, a.DayWeek}
}

type jobArgs struct {
	Command    conffile.Line    `arg:"cmd,required" doc:"The command."`
	Commented  bool             `arg:"commented" doc:"Disable the job."`
	Comment    decl.Opt[string] `arg:"comment" doc:"A comment above the job."`
	Identifier conffile.Line    `arg:"identifier" doc:"What the job is found by, instead of its command."`
}

func (a jobArgs) at(when ...conffile.Word) (change, error) {
	return job{when, a.Command, a.Identifier, a.Comment, a.Commented}.set()
}

type setJobArgs struct {
	userArg
	timeArgs
	jobArgs
}

func (a setJobArgs) change() (change, error) { return a.at(a.when()...) }

type setSpecialArgs struct {
	userArg
	Special conffile.Word `arg:"special,required" doc:"A time such as @reboot."`
	jobArgs
}

func (a setSpecialArgs) change() (change, error) { return a.at(a.Special) }

type rmJobArgs struct {
	userArg
	Command    conffile.Line `arg:"cmd,required" doc:"The command."`
	Minute     conffile.Word `arg:"minute" doc:"Only if it has this minute."`
	Hour       conffile.Word `arg:"hour" doc:"Only if it has this hour."`
	DayMonth   conffile.Word `arg:"daymonth" doc:"Only if it has this day of the month."`
	Month      conffile.Word `arg:"month" doc:"Only if it has this month."`
	DayWeek    conffile.Word `arg:"dayweek" doc:"Only if it has this day of the week."`
	Identifier conffile.Line `arg:"identifier" doc:"What the job is found by, instead of its command."`
}

func (a rmJobArgs) change() (change, error) {
	when := []conffile.Word{a.Minute, a.Hour, a.DayMonth, a.Month, a.DayWeek}
	return job{when: when, command: a.Command, identifier: a.Identifier}.remove, nil
}

type rmSpecialArgs struct {
	userArg
	Command    conffile.Line `arg:"cmd,required" doc:"The command."`
	Special    conffile.Word `arg:"special" doc:"Only if it has this time."`
	Identifier conffile.Line `arg:"identifier" doc:"What the job is found by, instead of its command."`
}

func (a rmSpecialArgs) change() (change, error) {
	return job{when: []conffile.Word{a.Special}, command: a.Command, identifier: a.Identifier}.remove, nil
}

type rmEnvArgs struct {
	userArg
	Name conffile.Word `arg:"name,required" doc:"The variable."`
}

func (a rmEnvArgs) change() (change, error) { return removeVariable(a.Name), nil }

type setEnvArgs struct {
	rmEnvArgs
	Value conffile.Line `arg:"value" doc:"Its value."`
}

func (a setEnvArgs) change() (change, error) { return setVariable(a.Name, a.Value) }

var rawCron = decl.Query[userArg, string]{
	Name: "cron.raw_cron", Doc: "Return a user's crontab as text.",
	Run: func(ctx context.Context, h decl.Reader, a userArg) (string, error) { return read(ctx, h, a.User) },
}

func (e *entry) value() *value.Map {
	if e.kind == variable {
		return value.MapOf("name", e.name, "value", e.text)
	}
	m := value.MapOf("spec", e.when[0])
	if e.kind == timed {
		m = value.MapOf("minute", e.when[0], "hour", e.when[1], "daymonth", e.when[2], "month", e.when[3], "dayweek", e.when[4])
	}
	m.Update(value.MapOf("identifier", value.TextOrNone(e.identifier), "cmd", e.command, "comment", value.TextOrNone(e.comment), "commented", e.disabled))
	return m
}

var listTab = decl.Query[userArg, *value.Map]{
	Name: "cron.list_tab", Doc: "Return a user's jobs and variables, and the lines above the marker.", Traits: decl.Traits{Aliases: []string{"cron.ls"}},
	Run: func(ctx context.Context, h decl.Reader, a userArg) (*value.Map, error) {
		text, err := read(ctx, h, a.User)
		t := parse(text)
		var byKind [special + 1][]value.Value
		for _, e := range t.entries {
			if e.kind != unknown {
				byKind[e.kind] = append(byKind[e.kind], e.value())
			}
		}
		return value.MapOf("pre", t.above, "crons", byKind[timed], "special", byKind[special], "env", byKind[variable]), err
	},
}

type getEntryArgs struct {
	userArg
	Identifier string `arg:"identifier" doc:"The job's identifier."`
	Command    string `arg:"cmd" doc:"The job's command, if no identifier is given."`
}

var getEntry = decl.Query[getEntryArgs, value.Value]{
	Name: "cron.get_entry", Doc: "Return one job, or False.",
	Run: func(ctx context.Context, h decl.Reader, a getEntryArgs) (value.Value, error) {
		text, err := read(ctx, h, a.User)
		for _, e := range parse(text).entries {
			if e.isJob() && (a.Identifier != "" && e.identifier == a.Identifier || a.Identifier == "" && e.command == a.Command) {
				return e.value(), err
			}
		}
		return value.Bool(false), err
	},
}

type writeArgs struct {
	userArg
	Path string `arg:"path,required" doc:"A file on this machine."`
}

func (a writeArgs) write(ctx context.Context, w decl.Writer) error {
	content, err := w.ReadFile(a.Path)
	if err != nil {
		return err
	}
	return write(ctx, w, a.User, string(content))
}

var writeFile = decl.Action[writeArgs, bool]{
	Name: "cron.write_cron_file", Doc: "Replace a user's crontab with a file.",
	Run: func(ctx context.Context, w decl.Writer, a writeArgs) (bool, error) { return true, a.write(ctx, w) },
}

var writeFileVerbose = decl.Action[writeArgs, *value.Map]{
	Name: "cron.write_cron_file_verbose", Doc: "Replace a user's crontab with a file, and return a failure as retcode and stderr.",
	Run: func(ctx context.Context, w decl.Writer, a writeArgs) (*value.Map, error) {
		code, reason := 0, ""
		if err := a.write(ctx, w); err != nil {
			code, reason = 1, err.Error()
		}
		return value.MapOf("retcode", code, "stdout", "", "stderr", reason), nil
	},
}
