package schedule

import (
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func parse(t *testing.T, options string) (Job, error) {
	t.Helper()
	return Parse("job", testenv.Must(yaml.Load("{function: f, "+options+"}"))(t), value.MapOf("tea time", "1:40pm"))
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	if text == "never" {
		return time.Time{}
	}
	return testenv.Must(time.Parse(time.DateTime, text))(t)
}

func TestNext(t *testing.T) {
	wednesday := at(t, "2031-01-01 12:00:00")
	for options, want := range map[string]string{
		"":                                        "never",
		"hours: 1, minutes: 1.5, seconds: '2'":    "2031-01-01 13:01:32",
		"days: 2":                                 "2031-01-03 12:00:00",
		"days: 2, until: '1/2/2031 11:59pm'":      "never",
		"cron: '*/15 * * * *'":                    "2031-01-01 12:15:00",
		"cron: '0 3 * * 7'":                       "2031-01-05 03:00:00",
		"cron: '0 3 * * 6-7'":                     "2031-01-04 03:00:00",
		"cron: '* * * * * 30'":                    "2031-01-01 12:00:30",
		"cron: '@daily'":                          "2031-01-02 00:00:00",
		"cron: '0 0 30 2 *'":                      "never",
		"when: 5:00pm":                            "2031-01-01 17:00:00",
		"when: 12 PM":                             "2031-01-02 12:00:00",
		"when: 12:30am":                           "2031-01-02 00:30:00",
		"when: [Monday 5:00pm, 'Fri at 09:15']":   "2031-01-03 09:15:00",
		"when: Wednesday 8am":                     "2031-01-08 08:00:00",
		"when: 5pm Sat":                           "2031-01-04 17:00:00",
		"when: tea time":                          "2031-01-01 13:40:00",
		"when: 'March 3rd, 2031 4pm'":             "2031-03-03 16:00:00",
		"when: Feb 29":                            "2032-02-29 00:00:00",
		"when: '2031-01-01T15:00:00+02:00'":       "2031-01-01 13:00:00",
		"when: 12/31/2015 11:59pm":                "never",
		"once: '2031-01-07T14:30:00'":             "2031-01-07 14:30:00",
		"once: '7.2.2031', once_fmt: '%e.%-m.%Y'": "2031-02-07 00:00:00",
		"hours: 1, skip_during_range: {start: 11am, end: 3pm}, run_after_skip_range: True": "2031-01-01 15:00:00",
	} {
		job, err := parse(t, options)
		if got := job.Next(wednesday); err != nil || !got.Equal(at(t, want)) {
			t.Errorf("%s: next is %v (%v), want %s", options, got, err, want)
		}
	}
}

func TestWhenKeepsItsHourAcrossSummerTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		testenv.Lacks(t, "needs the time zone database: %v", err)
	}
	saturday := time.Date(2031, 3, 29, 17, 0, 0, 0, berlin)
	if got := testenv.Must(parse(t, "when: 5pm"))(t).Next(saturday).Sub(saturday); got != 23*time.Hour {
		t.Errorf("the next run is after %v, want 23h", got)
	}
}

func TestAllows(t *testing.T) {
	for options, want := range map[string]bool{
		"range: {start: 8:00am, end: 5:00pm}":               true,
		"range: {start: 8:00am, end: 5:00pm, invert: True}": false,
		"range: {start: 1pm, end: 5pm}":                     false,
		"range: {start: 10pm, end: 1pm}":                    true,
		"range: {start: Friday 5pm, end: Monday 8am}":       false,
		"range: {start: 1/1/2031, end: 1/2/2031}":           true,
		"range: {start: 1/1/2030, end: 1/2/2030}":           false,
		"skip_during_range: {start: 11am, end: 1pm}":        false,
		"after: 11am, until: 1/1/2031 1pm":                  true,
		"after: 1/2/2031":                                   false,
		"until: 11am":                                       false,
	} {
		if got := testenv.Must(parse(t, options))(t).Allows(at(t, "2031-01-01 12:00:00")); got != want {
			t.Errorf("%s: allows noon on a Wednesday is %v", options, got)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		"seconds: soon":               "seconds must be a number",
		"minutes: -1":                 "minutes must be a number",
		"days: 99999999":              "century",
		"hours: 1, cron: '* * * * *'": "Unable to use",
		"cron: '* * *'":               "3 fields",
		"cron: TZ=x":                  "five time fields",
		"cron: '61 * * * *'":          "cron:",
		"when: 17:30":                 "put quotes",
		"when: 25:00pm":               "is not a time",
		"when: lunch":                 "is not a time",
		"when: 2/30/2031":             "is not a time",
		"once: 5pm":                   "full date",
		"splay: {start: 5, end: 1}":   "splay: end",
		"range: 5":                    "start and end",
		"range: {start: 1/2/2031, end: 1/1/2031}": "after start",
		"kwargs: [a]":   "kwargs must be a mapping",
		"dry_run: True": "dry_run",
	} {
		t.Run(options, func(t *testing.T) {
			_, err := parse(t, options)
			testenv.WantError(t, err, want)
		})
	}
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"Friday 5:00pm", "2031-01-01T15:00:00Z", "*/5 1-3 * jan 7", "Feb 29", "@hourly"} {
		f.Add(seed)
	}
	now := time.Date(2031, 1, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		for _, option := range []string{"when", "cron", "once"} {
			job, err := Parse("job", value.MapOf("function", "f", option, text), nil)
			if err != nil {
				continue
			}
			if next := job.Next(now); !next.IsZero() && !next.After(now) {
				t.Errorf("%s: %q is next due in the past, at %v", option, text, next)
			}
		}
	})
}
