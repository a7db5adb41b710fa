package beacon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

// percent is a threshold such as "63%".
type percent float64

func (p *percent) Parse(v value.Value) error {
	number, err := strconv.ParseFloat(strings.Trim(value.Str(v), "% "), 64)
	if inRange := number >= 0 && number <= 100; err != nil || !inRange {
		return fmt.Errorf("must be a percentage, not %s", value.Repr(v))
	}
	*p = percent(number)
	return nil
}

func share(part, whole float64) percent {
	if whole == 0 {
		return 0
	}
	return percent(math.Round(part/whole*1000) / 10)
}

func number(v value.Value) float64 {
	n, _ := strconv.ParseFloat(value.Str(v), 64)
	return n
}

type memUsage struct {
	Percent percent `arg:"percent,required"`
}

func parseMemUsage(settings *value.Map) (watcher, error) {
	m, err := bind[memUsage](settings)
	return poller(m.poll), err
}

func (m memUsage) poll(ctx context.Context, minion Minion) ([]Event, error) {
	reported, err := minion.Call(ctx, "status.meminfo")
	counters, _ := reported.(*value.Map)
	total, available := number(counters.Map("MemTotal").Get("value")), number(counters.Map("MemAvailable").Get("value"))
	used := share(total-available, total)
	if err != nil || used < m.Percent {
		return nil, err
	}
	return []Event{{Data: value.MapOf("memusage", float64(used))}}, nil
}

// diskUsage has a threshold for each pattern of mount points. Of those that match, the last holds.
type diskUsage []diskLimit

type diskLimit struct {
	mounts *pyre.Regexp
	limit  percent
}

func parseDiskUsage(settings *value.Map) (watcher, error) {
	var d diskUsage
	for pattern, threshold := range settings.Fields() {
		var limit percent
		mounts, err := pyre.Compile(pattern, 0)
		if err = cmp.Or(err, limit.Parse(threshold)); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		d = append(d, diskLimit{mounts, limit})
	}
	if len(d) == 0 {
		return nil, errors.New("it names no mount point")
	}
	return poller(d.poll), nil
}

func (d diskUsage) poll(context.Context, Minion) (events []Event, fault error) {
	table, fault := os.ReadFile("/proc/mounts")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 2 || seen[fields[1]] {
			continue
		}
		seen[fields[1]] = true
		mount := unescape.Replace(fields[1])
		limit, watched := d.limitFor(mount)
		if !watched {
			continue
		}
		var fs unix.Statfs_t
		if err := unix.Statfs(mount, &fs); err != nil {
			fault = cmp.Or(fault, fmt.Errorf("%s: %w", mount, err))
			continue
		}
		// As df does, leave out the blocks that are reserved for root.
		taken := float64(fs.Blocks - fs.Bfree)
		if used := share(taken, taken+float64(fs.Bavail)); used >= limit {
			events = append(events, Event{Data: value.MapOf("diskusage", float64(used), "mount", mount)})
		}
	}
	return events, fault
}

func (d diskUsage) limitFor(mount string) (limit percent, watched bool) {
	for _, l := range d {
		if match, _ := l.mounts.FullMatch(mount); match != nil {
			limit, watched = l.limit, true
		}
	}
	return limit, watched
}
