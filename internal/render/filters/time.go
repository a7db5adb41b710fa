package filters

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

func timeFilters() []filter {
	format := optional("format", "%Y-%m-%d")
	return []filter{def("strftime", strftime, format), def("date_format", strftime, format)}
}

func strftime(c *call) (value.Value, error) {
	moment, isTime := c.subject.(value.Time)
	if !isTime {
		var err error
		if moment.Time, err = c.moment(); err != nil {
			return nil, err
		}
	}
	return value.String(jinja.Strftime(moment, c.text(c.arg("format")))), nil
}

// moment reads the subject as a local time: None for now, seconds since 1970, or a date in words or figures.
func (c *call) moment() (time.Time, error) {
	text := "now"
	if c.subject != nil {
		text = strings.TrimSpace(c.str(c.subject))
	}
	const lastSecond = 253402300799 // of the year 9999
	switch n, _ := number(text); n := n.(type) {
	case value.Int:
		if math.Abs(float64(n)) <= lastSecond {
			return time.Unix(int64(n), 0), nil
		}
	case value.Float:
		if math.Abs(float64(n)) <= lastSecond {
			return time.UnixMicro(int64(math.RoundToEven(float64(n) * 1e6))), nil
		}
	}
	if days, ok := map[string]int{"now": 0, "today": 0, "tomorrow": 1, "yesterday": -1}[text]; ok {
		c.opaque()
		now := time.Now()
		if text == "now" {
			return now, nil
		}
		return time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, time.Local), nil
	}
	for _, day := range []string{"2006-1-2", "2006/1/2", "1/2/2006", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", "T15:04:05", "T15:04:05Z07:00"} {
			if moment, err := time.ParseInLocation(day+clock, text, time.Local); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date, such as 2024-12-25 10:30, or a number of seconds since 1970", text)
}
