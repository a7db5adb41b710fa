package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
	"github.com/robfig/cron/v3"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Options are a job's settings as users write them. value.Of gives the form in which they are saved.
type Options struct {
	Function     string      `arg:"function" value:"function" doc:"The function to run."`
	Args         value.Value `arg:"job_args,alias=args" value:"args,omitempty" doc:"A list of its positional arguments."`
	Kwargs       value.Value `arg:"job_kwargs,alias=kwargs" value:"kwargs,omitempty" doc:"A mapping of its named arguments."`
	Seconds      value.Value `arg:"seconds" value:"seconds,omitempty" doc:"Seconds between runs, added to the other units."`
	Minutes      value.Value `arg:"minutes" value:"minutes,omitempty" doc:"Minutes between runs."`
	Hours        value.Value `arg:"hours" value:"hours,omitempty" doc:"Hours between runs."`
	Days         value.Value `arg:"days" value:"days,omitempty" doc:"Days between runs."`
	Cron         string      `arg:"cron" value:"cron,omitempty" doc:"When to run, as the five time fields of a crontab."`
	When         value.Value `arg:"when" value:"when,omitempty" doc:"A time such as 'Friday 5pm', a name from whens, or a list of these."`
	Once         string      `arg:"once" value:"once,omitempty" doc:"The date and time of a single run."`
	OnceFormat   string      `arg:"once_fmt" value:"once_fmt,omitempty" doc:"The strptime format of once."`
	Splay        value.Value `arg:"splay" value:"splay,omitempty" doc:"A random delay: at most these seconds, or from start to end."`
	Range        value.Value `arg:"range" value:"range,omitempty" doc:"Run only from start to end, or with invert only outside that."`
	Skip         value.Value `arg:"skip_during_range" value:"skip_during_range,omitempty" doc:"Do not run from start to end."`
	AfterSkip    value.Value `arg:"run_after_skip_range" value:"run_after_skip_range,omitempty" doc:"Make up for a skipped run when that range ends."`
	After        value.Value `arg:"after" value:"after,omitempty" doc:"Do not run before this time."`
	Until        value.Value `arg:"until" value:"until,omitempty" doc:"Do not run after this time."`
	RunOnStart   value.Value `arg:"run_on_start" value:"run_on_start,omitempty" doc:"Also run when the job is first loaded."`
	MaxRunning   int         `arg:"maxrunning" default:"1" value:"maxrunning" doc:"Skip a run while this many are going."`
	Enabled      bool        `arg:"enabled" default:"true" value:"enabled" doc:"Whether the job runs."`
	ReturnJob    value.Value `arg:"return_job" value:"return_job,omitempty" doc:"With False, the master does not get the result."`
	Returner     value.Value `arg:"returner" value:"returner,omitempty" doc:"A returner, or a list of them, for the results."`
	ReturnConfig string      `arg:"return_config" value:"return_config,omitempty" doc:"The prefix of the returners' alternative settings."`
	ReturnKwargs value.Value `arg:"return_kwargs" value:"return_kwargs,omitempty" doc:"A mapping of settings for the returners."`
	Metadata     value.Value `arg:"metadata" value:"metadata,omitempty" doc:"A mapping to keep with each run in the job cache."`
	JIDInclude   bool        `arg:"jid_include" default:"true" value:"jid_include" doc:"Accepted for Salt's sake: every run has a job id."`
}

// entryOptions are the keys of an entry in a schedule.
type entryOptions struct {
	Options
	Name    string      `arg:"name"`
	Saved   value.Value `arg:"saved"`
	Persist value.Value `arg:"persist"`
	// Running without these would be running at a time that was ruled out.
	DryRun       value.Value `arg:"dry_run,unsupported"`
	SkipExplicit value.Value `arg:"skip_explicit,unsupported"`
	Other        *value.Map  `arg:"**"`
}

// IsSetting reports whether a key of a schedule is a setting for all its jobs, rather than a job.
func IsSetting(key string) bool {
	return key == "enabled" || key == "splay" || key == "skip_during_range" || key == "skip_function"
}

// Whens returns the named times that a job's when may use. The pillar's win.
func Whens(pillar, grains *value.Map) *value.Map {
	whens := grains.Map("whens").Clone()
	whens.Update(pillar.Map("whens"))
	return whens
}

// Parse reads one entry of a schedule.
func Parse(name string, entry value.Value, whens *value.Map) (Job, error) {
	named, ok := entry.(*value.Map)
	if !ok {
		return Job{}, fmt.Errorf("must be a mapping, not a %s", value.TypeOf(entry))
	}
	o, err := decl.Bind[entryOptions](value.Args{Named: named})
	if err != nil {
		return Job{}, err
	}
	j := Job{
		Name: name, Function: o.Function, ReturnJob: o.ReturnJob == nil || value.Truthy(o.ReturnJob),
		enabled: o.Enabled, runOnStart: value.Truthy(o.RunOnStart), maxRunning: max(o.MaxRunning, 1),
	}
	j.Args.Positional = value.Listed(o.Args)
	j.Args.Named, ok = o.Kwargs.(*value.Map)
	switch {
	case o.Function == "":
		return Job{}, errors.New("function is missing")
	case !ok && value.Truthy(o.Kwargs):
		return Job{}, fmt.Errorf("kwargs must be a mapping, not a %s", o.Kwargs.Type())
	}
	if j.Metadata, ok = o.Metadata.(*value.Map); !ok && o.Metadata != nil {
		j.Ignored = append(j.Ignored, errors.New("metadata must be a mapping"))
	}
	kwargs, ok := o.ReturnKwargs.(*value.Map)
	if !ok && value.Truthy(o.ReturnKwargs) {
		return Job{}, fmt.Errorf("return_kwargs must be a mapping, not a %s", o.ReturnKwargs.Type())
	} else if j.Returners, err = wire.NewReturners(o.Returner, o.ReturnConfig, kwargs); err != nil {
		return Job{}, err
	}
	for key := range o.Other.Fields() {
		j.Ignored = append(j.Ignored, fmt.Errorf("Brine does not support '%s'%s", key, diag.DidYouMean(key, optionNames())))
	}
	j.timing, err = o.timing(whens)
	return j, err
}

func optionNames() (names []string) {
	for _, param := range decl.Describe[Options]() {
		names = append(names, strings.TrimPrefix(param.Name, "job_"))
	}
	return names
}

func (o Options) timing(whens *value.Map) (t timing, _ error) {
	var errs [6]error
	t.trigger, errs[0] = o.trigger(whens)
	t.minSplay, t.maxSplay, errs[1] = parseSplay(o.Splay)
	t.after, errs[2] = parseLimit(o.After)
	t.until, errs[3] = parseLimit(o.Until)
	t.only, errs[4] = parseWindow(o.Range)
	t.skip, errs[5] = parseWindow(o.Skip)
	t.runAfterSkip = value.Truthy(o.AfterSkip)
	return t, cmp.Or(errs[0], about("splay", errs[1]), about("after", errs[2]), about("until", errs[3]),
		about("range", errs[4]), about("skip_during_range", errs[5]))
}

func about(option string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", option, err)
}

func (o Options) trigger(whens *value.Map) (trigger, error) {
	every, err := o.interval()
	when := value.Listed(o.When)
	switch {
	case err != nil:
		return nil, err
	case every > 0 && (len(when) > 0 || o.Cron != ""):
		return nil, errors.New(`Unable to use "seconds", "minutes", "hours", or "days" with "when" or "cron" options.`)
	case len(when) > 0 && o.Cron != "":
		return nil, errors.New(`Unable to use "when" and "cron" options together.  Ignoring.`)
	case o.Once != "" && (every > 0 || len(when) > 0 || o.Cron != ""):
		return nil, errors.New(`Unable to use "once" with an interval, "when" or "cron".`)
	case every > 0:
		return interval(max(every, time.Second)), nil
	case o.Cron != "":
		t, err := parseCron(o.Cron)
		return t, about("cron", err)
	case o.Once != "":
		t, err := parseOnce(o.Once, o.OnceFormat)
		return t, about("once", err)
	case len(when) > 0:
		t, err := parseWhen(when, whens)
		return t, about("when", err)
	}
	return nil, nil
}

func (o Options) interval() (time.Duration, error) {
	var total float64
	for _, part := range []struct {
		name    string
		count   value.Value
		seconds float64
	}{{"seconds", o.Seconds, 1}, {"minutes", o.Minutes, 60}, {"hours", o.Hours, 3600}, {"days", o.Days, 86400}} {
		if part.count == nil {
			continue
		}
		count, err := config.Seconds(part.count)
		if err != nil {
			return 0, fmt.Errorf("%s must be a number that is not negative, not %s", part.name, value.Repr(part.count))
		}
		total += count.Seconds() * part.seconds
	}
	every, err := config.Seconds(value.Float(total))
	if err != nil {
		return 0, errors.New("the interval is longer than a century")
	}
	return every, nil
}

func parseCron(text string) (trigger, error) {
	fields := strings.Fields(text)
	if strings.Contains(text, "=") || strings.Contains(text, "@every") {
		return nil, fmt.Errorf("'%s' is not the five time fields of a crontab", text)
	}
	seconds := "0"
	if len(fields) == 6 { // Salt takes a sixth field for the second
		seconds, fields = fields[5], fields[:5]
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
		text = seconds + " " + strings.Join(fields, " ")
	} else if text = strings.TrimSpace(text); !strings.HasPrefix(text, "@") {
		return nil, fmt.Errorf("'%s' has %d fields, and a crontab has five", text, len(fields))
	}
	return cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor).Parse(text)
}

// sundayAsZero rewrites a crontab's 7 for Sunday, which the library does not take.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if part == "7" {
			parts[i] = "0"
		} else if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

func parseOnce(text, format string) (trigger, error) {
	if format != "" {
		at, err := strftime.Parse(format, text)
		if err != nil {
			return nil, fmt.Errorf("'%s' does not have the format '%s'", text, format)
		}
		if text = at.Format(time.DateTime); strings.Contains(format, "%z") {
			text = at.Format(time.RFC3339)
		}
	}
	m, err := parseMoment(value.String(text))
	if err == nil && m.recurs != fixed {
		err = fmt.Errorf("'%s' lacks a full date", text)
	}
	return m, err
}

func parseWhen(times []value.Value, whens *value.Map) (trigger, error) {
	all := make(moments, len(times))
	for i, v := range times {
		if named, ok := whens.Lookup(value.Str(v)); ok {
			v = named
		}
		var err error
		if all[i], err = parseMoment(v); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func parseSplay(v value.Value) (least, most time.Duration, err error) {
	if !value.Truthy(v) {
		return 0, 0, nil
	}
	bounds, isRange := v.(*value.Map)
	if !isRange {
		most, err = config.Seconds(v)
		return 0, most, err
	}
	least, err1 := config.Seconds(bounds.Get("start"))
	most, err2 := config.Seconds(bounds.Get("end"))
	if err = cmp.Or(about("start", err1), about("end", err2)); err == nil && most < least {
		err = errors.New("end must not be less than start")
	}
	return least, most, err
}

func parseLimit(v value.Value) (*moment, error) {
	if v == nil {
		return nil, nil
	}
	m, err := parseMoment(v)
	return &m, err
}

func parseWindow(v value.Value) (*window, error) {
	if v == nil {
		return nil, nil
	}
	bounds, _ := v.(*value.Map)
	if !bounds.Has("start") || !bounds.Has("end") {
		return nil, errors.New("must be a mapping with start and end")
	}
	start, err1 := parseMoment(bounds.Get("start"))
	end, err2 := parseMoment(bounds.Get("end"))
	switch now := time.Now(); {
	case err1 != nil || err2 != nil:
		return nil, cmp.Or(err1, err2)
	case start.recurs != end.recurs:
		return nil, errors.New("start and end must be of one kind: both times of day, weekdays or dates")
	case start.recurs == fixed && !end.asOf(now).After(start.asOf(now)):
		return nil, errors.New("end must come after start")
	}
	return &window{start, end, value.Truthy(bounds.Get("invert"))}, nil
}
