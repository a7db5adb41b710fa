package py

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// fieldNames are the parts of a datetime in Python's order. A date has the first three.
const fieldNames = "year month day hour minute second microsecond"

func timeFields(t value.Time) []int {
	fields := []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
	if t.DateOnly {
		return fields[:3]
	}
	return fields
}

func timeField(t value.Time, name string) (value.Value, bool) {
	names := strings.Fields(fieldNames)
	for i, field := range timeFields(t) {
		if names[i] == name {
			return value.Int(field), true
		}
	}
	return nil, false
}

func timeMethods() Table {
	on := func(run func(*Call, value.Time) value.Value, params ...Param) *Builtin {
		return Def(func(c *Call) value.Value { return run(c, c.Self.(value.Time)) }, params...)
	}
	var parts []Param
	for name := range strings.FieldsSeq(fieldNames) {
		parts = append(parts, Omissible(name))
	}
	return Table{
		"strftime":   on(func(c *Call, t value.Time) value.Value { return value.String(c.strftime(t, c.Text(0))) }, Required("format")),
		"isoformat":  on(func(c *Call, t value.Time) value.Value { return value.String(t.ISO(c.Text(0))) }, Optional("sep", "T")),
		"ctime":      on(func(_ *Call, t value.Time) value.Value { return value.String(t.Format(time.ANSIC)) }),
		"weekday":    on(func(_ *Call, t value.Time) value.Value { return value.Int(isoWeekday(t) - 1) }),
		"isoweekday": on(func(_ *Call, t value.Time) value.Value { return value.Int(isoWeekday(t)) }),
		"timestamp":  on(func(_ *Call, t value.Time) value.Value { return value.Float(instant(t).UnixMicro()) / 1e6 }),
		"replace":    on(timeReplace, parts...),
		"date":       on(func(_ *Call, t value.Time) value.Value { return dateOf(t) }),
		"toordinal": on(func(_ *Call, t value.Time) value.Value {
			return value.Int((dateOf(t).Unix()-time.Time{}.Unix())/(24*60*60) + 1)
		}),
	}
}

func isoWeekday(t value.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func dateOf(t value.Time) value.Time {
	return value.Time{Time: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), DateOnly: true}
}

// instant takes a naive datetime to be in local time.
func instant(t value.Time) time.Time {
	if t.Zoned {
		return t.Time
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

func timeReplace(c *Call, t value.Time) value.Value {
	f := make([]int, len(c.Args))
	copy(f, timeFields(t))
	for i := range f {
		if c.Given(i) {
			f[i] = c.Int(i)
		}
	}
	t.Time = time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, t.Location())
	for i, field := range timeFields(t) {
		if field != f[i] || t.Year() < 1 || t.Year() > 9999 {
			Raise("replace(): a field of the %s is out of range", t.Type())
		}
	}
	return t
}

func (t *Thread) strftime(moment value.Time, format string) string {
	const longestField = len(time.ANSIC)
	t.SpendText(len(format) + longestField*strings.Count(format, "%"))
	return Strftime(moment, format)
}

// Strftime is Python's strftime with glibc in the C locale.
func Strftime(t value.Time, format string) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(format, "%")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		flags := rest[:len(rest)-len(strings.TrimLeft(rest, "-_0^"))]
		verb := Head(rest[len(flags):], 1)
		format = rest[len(flags)+len(verb):]
		text, known := timeText(t, verb)
		if n, width, pad := timeNumber(t, verb); width > 0 {
			text, known = padNumber(n, width, pad+strings.ReplaceAll(flags, "^", "")), true
		}
		if !known {
			text = "%" + flags + verb
		} else if strings.Contains(flags, "^") {
			text = strings.ToUpper(text)
		}
		b.WriteString(text)
	}
}

// padNumber obeys the last of the flags.
func padNumber(n, width int, flags string) string {
	switch flags[len(flags)-1] {
	case '-':
		return strconv.Itoa(n)
	case '_':
		return fmt.Sprintf("%*d", width, n)
	}
	return fmt.Sprintf("%0*d", width, n)
}

// timeNumber returns a numeric field with its usual width and padding flag. The width is 0 for other verbs.
func timeNumber(t value.Time, verb string) (n, width int, pad string) {
	isoYear, isoWeek := t.ISOWeek()
	hour12 := (t.Hour()+11)%12 + 1
	field := map[string][2]int{
		"Y": {t.Year(), 1}, "C": {t.Year() / 100, 2}, "y": {t.Year() % 100, 2},
		"G": {isoYear, 1}, "g": {isoYear % 100, 2}, "V": {isoWeek, 2},
		"m": {int(t.Month()), 2}, "d": {t.Day(), 2}, "e": {t.Day(), 2}, "j": {t.YearDay(), 3},
		"u": {isoWeekday(t), 1}, "w": {int(t.Weekday()), 1},
		"U": {(t.YearDay() + 6 - int(t.Weekday())) / 7, 2}, "W": {(t.YearDay() + 7 - isoWeekday(t)) / 7, 2},
		"H": {t.Hour(), 2}, "k": {t.Hour(), 2}, "I": {hour12, 2}, "l": {hour12, 2},
		"M": {t.Minute(), 2}, "S": {t.Second(), 2}, "f": {t.Nanosecond() / 1000, 6},
		"s": {int(instant(t).Unix()), 1},
	}[verb]
	if pad = "0"; verb == "e" || verb == "k" || verb == "l" {
		pad = "_"
	}
	return field[0], field[1], pad
}

func timeText(t value.Time, verb string) (string, bool) {
	if (verb == "z" || verb == "Z") && !t.Zoned {
		return "", true
	}
	layout, known := map[string]string{
		"a": "Mon", "A": "Monday", "b": "Jan", "h": "Jan", "B": "January", "p": "PM", "P": "pm",
		"c": time.ANSIC, "D": "01/02/06", "x": "01/02/06", "F": time.DateOnly,
		"T": time.TimeOnly, "X": time.TimeOnly, "R": "15:04", "r": "03:04:05 PM",
		"z": "-0700", "Z": "MST", "n": "\n", "t": "\t", "%": "%",
	}[verb]
	return t.Format(layout), known
}
