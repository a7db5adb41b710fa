package schedule

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// recurrence says which days a moment falls on.
type recurrence int

const (
	daily recurrence = iota
	weekly
	yearly
	fixed
)

// moment is a time as people write it. What it leaves out recurs: "5pm" is daily, and "Friday 5pm" weekly.
type moment struct {
	recurs  recurrence
	weekday time.Weekday
	date    time.Time
	clock   time.Time
	zone    *time.Location // nil is the zone of whoever asks
}

// A leap day may be eight years off.
const longestRecurrence = 8 * 366

var (
	clockPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|\s|\dt)(?:(\d{1,2}(?::\d\d){0,2}) ?([ap])\.?m\.?|(\d{1,2}(?::\d\d){1,2})(?:\.\d+)?) ?(z|utc|gmt|[+-]\d\d:?\d\d)?(?:\s|$)`)
	})
	ordinalPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`) })
)

func parseMoment(v value.Value) (m moment, _ error) {
	if _, isNumber := v.(value.Int); isNumber {
		return m, fmt.Errorf("%s is a number; put quotes round a time such as '17:30'", value.Repr(v))
	}
	text := strings.ToLower(strings.ReplaceAll(value.Str(v), ",", " "))
	rest, ok := m.takeClock(text)
	if !ok || strings.TrimSpace(text) == "" || !m.readDay(rest) {
		return m, fmt.Errorf("%s is not a time such as '5:00pm', 'Friday 17:00' or '2031-12-31 11:59pm'", value.Repr(v))
	}
	return m, nil
}

// takeClock reads the time of day and the zone, and returns the rest of the text.
func (m *moment) takeClock(text string) (rest string, ok bool) {
	at := clockPattern().FindStringSubmatchIndex(text)
	if at == nil {
		return text, true
	}
	group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
	if half := group(2); half != "" {
		m.clock, ok = parseAny(group(1)+half+"m", "3pm", "3:04pm", "3:04:05pm")
	} else {
		m.clock, ok = parseAny(group(3), "15:04", "15:04:05")
	}
	if zone := group(4); strings.ContainsAny(zone, "+-") {
		shifted, valid := parseAny(zone, "-07:00", "-0700")
		_, offset := shifted.Zone()
		m.zone, ok = time.FixedZone(zone, offset), ok && valid
	} else if zone != "" {
		m.zone = time.UTC
	}
	return strings.TrimSuffix(text[:max(at[2], at[6])], "t") + " " + text[at[1]:], ok
}

func (m *moment) readDay(text string) (ok bool) {
	var words []string
	for _, word := range strings.Fields(ordinalPattern().ReplaceAllString(text, "$1")) {
		if day, isDay := weekdayNamed(word); isDay && m.recurs != weekly {
			m.recurs, m.weekday = weekly, day
		} else if word != "at" && word != "on" && word != "of" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return true
	}
	text = strings.Join(words, " ")
	// The month comes first where that is possible, as in Salt.
	if m.date, ok = parseAny(text, "2006-1-2", "2006/1/2", "1/2/2006", "2/1/2006", "1-2-2006", "1/2/06",
		"Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006"); ok {
		m.recurs = fixed
		return true
	}
	m.recurs = yearly
	m.date, ok = parseAny(text, "1/2", "Jan 2", "January 2", "2 Jan", "2 January")
	return ok
}

func weekdayNamed(word string) (time.Weekday, bool) {
	for day := range time.Saturday + 1 {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), word) {
			return day, true
		}
	}
	return 0, false
}

func parseAny(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func (m moment) inZone(t time.Time) time.Time {
	if m.zone == nil {
		return t
	}
	return t.In(m.zone)
}

func (m moment) at(year int, month time.Month, day int, zone *time.Location) time.Time {
	return time.Date(year, month, day, m.clock.Hour(), m.clock.Minute(), m.clock.Second(), 0, zone)
}

// asOf is the moment as someone means it on the day of t: today's, the coming weekday's, or this year's.
func (m moment) asOf(t time.Time) time.Time {
	t = m.inZone(t)
	year, month, day := t.Date()
	switch m.recurs {
	case weekly:
		day += int(m.weekday-t.Weekday()+7) % 7
	case yearly:
		_, month, day = m.date.Date()
	case fixed:
		year, month, day = m.date.Date()
	}
	return m.at(year, month, day, t.Location())
}

// Next returns the moment's first time after t, or zero if there is none.
func (m moment) Next(t time.Time) time.Time {
	t = m.inZone(t)
	for days := range longestRecurrence {
		// Noon, because a day's first hour may not exist.
		next := m.asOf(time.Date(t.Year(), t.Month(), t.Day()+days, 12, 0, 0, 0, t.Location()))
		if next.After(t) && (m.recurs != yearly || next.Day() == m.date.Day()) {
			return next
		}
		if m.recurs == fixed {
			break
		}
	}
	return time.Time{}
}

// moments is a list of times, due at each.
type moments []moment

func (ms moments) Next(t time.Time) (first time.Time) {
	for _, m := range ms {
		first = earlier(first, m.Next(t))
	}
	return first
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// window is the time from a start up to an end. One that recurs may run past midnight or the weekend.
type window struct {
	start, end moment
	invert     bool
}

func (w *window) holds(t time.Time) bool {
	start, end := w.start.Next(t), w.end.Next(t)
	inside := !end.IsZero() && (start.IsZero() || end.Before(start))
	return inside != w.invert
}
