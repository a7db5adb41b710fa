// Package job defines a job's id, the states of its targets, and the exit codes that follow from them.
package job

import (
	"fmt"
	"strings"
	"time"
)

const idLayout = "20060102150405.000000"

// ID is a job id: a time in UTC as 20 digits, so that later ids sort after earlier ones.
type ID string

// ParseID checks text that came from outside.
func ParseID(text string) (ID, error) {
	if len(text) != 20 || strings.Trim(text, "0123456789") != "" || ID(text).Time().IsZero() {
		return "", fmt.Errorf("%q is not a job id, which is a time written as 20 digits", text)
	}
	return ID(text), nil
}

// NextID returns the id for now, or the one just after last if the clock has not passed it.
func NextID(now time.Time, last ID) ID {
	if next := last.Time().Add(time.Microsecond); now.Before(next) {
		now = next
	}
	return ID(strings.Replace(now.UTC().Format(idLayout), ".", "", 1))
}

// Time returns the moment that the id stands for.
func (id ID) Time() time.Time {
	if len(id) != 20 {
		return time.Time{}
	}
	at, _ := time.Parse(idLayout, string(id[:14]+"."+id[14:]))
	return at
}

// StartTime is the id's time as Salt's job listings print it.
func (id ID) StartTime() string { return id.Time().Format("2006, Jan 02 15:04:05.000000") }

// DescribeRun is Salt's line for a state run that is under way, which scripts match on.
func (id ID) DescribeRun(function string, pid int) string {
	return fmt.Sprintf(`The function "%s" is running as PID %d and was started at %s with jid %s`, function, pid, id.StartTime(), id)
}
