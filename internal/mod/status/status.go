// Package status is Salt's status module: the machine's clock, load and counters.
package status

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions.
func Module() decl.Module {
	return decl.Module{Name: "status", Defs: []decl.Def{
		&now, &uptime, &nproc, &diskusage, &procs, &pid, &who, &allStatus, &master, &pingMaster,
		report("status.netstats", "Return the network stack's counters.", "/proc/net/netstat", netstats),
		report("status.loadavg", "Return the load averages.", "/proc/loadavg", loadavg),
		report("status.meminfo", "Return the kernel's memory counters.", "/proc/meminfo", meminfo),
		report("status.vmstats", "Return the kernel's virtual memory counters.", "/proc/vmstat", vmstats),
		report("status.cpuinfo", "Describe the last processor.", "/proc/cpuinfo", cpuinfo),
		report("status.cpustats", "Return the processors' counters.", "/proc/stat", cpustats),
		report("status.diskstats", "Return each block device's counters.", "/proc/diskstats", diskstats),
		report("status.netdev", "Return each network interface's counters.", "/proc/net/dev", netdev),
		report("status.version", "Return the kernel's version line.", "/proc/version", strings.TrimSpace),
	}}
}

type timeArgs struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" doc:"A strftime format."`
}

var now = decl.Query[timeArgs, string]{
	Name: "status.time",
	Doc:  "Return the local time.",
	Run: func(_ context.Context, _ decl.Reader, a timeArgs) (string, error) {
		return jinja.Strftime(value.Time{Time: time.Now()}, a.Format), nil
	},
}

var uptime = decl.Query[decl.NoArgs, *value.Map]{
	Name: "status.uptime",
	Doc:  "Return how long the machine has been up, and how many users are logged in.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		content, err := h.ReadFile("/proc/uptime")
		if err != nil {
			return nil, err
		}
		var seconds int64
		if _, err := fmt.Sscanf(string(content), "%d", &seconds); err != nil {
			return nil, fmt.Errorf("/proc/uptime: %w", err)
		}
		since := value.Time{Time: time.Now().UTC().Add(-time.Duration(seconds) * time.Second)}
		sessions, _ := h.ReadFile("/run/utmp")
		return value.MapOf(
			"seconds", seconds, "since_iso", since.ISO("T"), "since_t", since.Unix(), "days", seconds/86400,
			"time", fmt.Sprintf("%d:%d", seconds%86400/3600, seconds%3600/60), "users", countLogins(sessions),
		), nil
	},
}

// countLogins reads the records of utmp(5).
func countLogins(sessions []byte) (count int) {
	const recordSize, userProcess = 384, 7
	for record := range slices.Chunk(sessions, recordSize) {
		if len(record) == recordSize && binary.NativeEndian.Uint16(record) == userProcess {
			count++
		}
	}
	return count
}

var nproc = decl.Query[decl.NoArgs, value.Value]{
	Name:   "status.nproc",
	Doc:    "Return the number of processors.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
		grains, err := h.Grains(ctx)
		return grains.Get("num_cpus"), err
	},
}

type diskusageArgs struct {
	Which []value.Value `arg:"*" doc:"Paths, and globs for types of file system. By default, everything that is mounted."`
}

var diskusage = decl.Query[diskusageArgs, *value.Map]{
	Name: "status.diskusage",
	Doc:  "Return the available and total bytes of file systems.",
	Run: func(_ context.Context, h decl.Reader, a diskusageArgs) (*value.Map, error) {
		paths, err := a.paths(h)
		usage := value.NewMap()
		for _, path := range paths {
			fs, err := h.Statfs(path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
			}
			usage.Set(path, value.MapOf("available", fs.Bavail*uint64(fs.Bsize), "total", fs.Blocks*uint64(fs.Bsize)))
		}
		return usage, err
	},
}

func (a diskusageArgs) paths(h decl.Reader) (paths []string, err error) {
	var types []string
	for _, which := range a.Which {
		if text := value.Str(which); strings.HasPrefix(text, "/") {
			paths = append(paths, text)
		} else {
			types = append(types, text)
		}
	}
	mounts, err := h.ReadFile("/proc/mounts")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for _, mount := range rows(string(mounts), 3) {
		if len(a.Which) == 0 || slices.ContainsFunc(types, func(pattern string) bool { return glob.Match(pattern, mount[2]) }) {
			paths = append(paths, unescape.Replace(mount[1]))
		}
	}
	return paths, err
}

var allStatus = decl.Query[decl.NoArgs, *value.Map]{
	Name: "status.all_status",
	Doc:  "Return the results of most status functions together.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		results := value.NewMap()
		for name := range strings.FieldsSeq("cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w") {
			result, err := h.Call(ctx, h.From, "status."+name, value.Args{})
			if err != nil {
				return nil, fmt.Errorf("status.%s: %w", name, err)
			}
			results.Set(name, result.Value)
		}
		return results, nil
	},
}
