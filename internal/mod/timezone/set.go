package timezone

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

const adjtime = "/etc/adjtime"

// zoneFile returns the file that defines a zone.
func zoneFile(h decl.Reader, name string) (string, error) {
	if !filepath.IsLocal(name) || name[0] == '-' {
		return "", fmt.Errorf("'%s' is not the name of a time zone", name)
	}
	path := "/usr/share/zoneinfo/" + name
	if content, _ := h.ReadFile(path); !bytes.HasPrefix(content, []byte("TZif")) {
		return "", decl.Missing("Zone does not exist: %s", path)
	}
	return path, nil
}

// isZone also looks at the rules in /etc/localtime, which may be a stale copy.
func isZone(h decl.Reader, name string) (bool, error) {
	path, err := zoneFile(h, name)
	if err != nil {
		return false, err
	}
	wanted, err := h.ReadFile(path)
	current, _ := h.ReadFile("/etc/localtime")
	currentName, _ := zoneIn(h.Reader, "/etc")
	return currentName == name && bytes.Equal(current, wanted), err
}

// hasTimedated reports whether systemd wants to be told, so that it can tell the kernel and its timers.
func hasTimedated(h decl.Reader) bool {
	_, err := h.LookPath("timedatectl")
	return err == nil && h.SystemdBooted()
}

func changeZone(ctx context.Context, w decl.Writer, name string) error {
	path, err := zoneFile(w.Reader(), name)
	switch {
	case err != nil:
	case hasTimedated(w.Reader()):
		_, err = program.Run(ctx, w, "timedatectl", "set-timezone", name)
	default:
		err = w.ReplaceSymlink(path, "/etc/localtime")
	}
	if err != nil || !w.Exists("/etc/timezone") {
		return err
	}
	return conffile.Edit(w, "/etc/timezone", func([]string) []string { return []string{name} })
}

// clockIsUTC reads adjtime_config(5), which hwclock and systemd both go by.
func clockIsUTC(h decl.Reader) (bool, error) {
	lines, err := conffile.Read(h.Reader, adjtime)
	return len(lines) < 3 || strings.TrimSpace(lines[2]) != "LOCAL", err
}

func changeClock(ctx context.Context, w decl.Writer, utc bool) error {
	if hasTimedated(w.Reader()) {
		_, err := program.Run(ctx, w, "timedatectl", "set-local-rtc", strconv.FormatBool(!utc))
		return err
	}
	return conffile.Edit(w, adjtime, func(lines []string) []string {
		lines = append(lines, []string{"0.0 0 0.0", "0", ""}[min(len(lines), 3):]...)
		if lines[2] = "LOCAL"; utc {
			lines[2] = "UTC"
		}
		return lines
	})
}

type zoneArgs struct {
	Zone string `arg:"timezone,required" doc:"A time zone, such as Europe/Paris."`
}

var setZone = decl.Action[zoneArgs, bool]{
	Name: "timezone.set_zone", Doc: "Set the machine's time zone.",
	Run: func(ctx context.Context, w decl.Writer, a zoneArgs) (bool, error) {
		return true, changeZone(ctx, w, a.Zone)
	},
}

var compare = decl.Query[zoneArgs, bool]{
	Name: "timezone.zone_compare", Doc: "Return whether this is the machine's time zone.",
	Run: func(_ context.Context, h decl.Reader, a zoneArgs) (bool, error) { return isZone(h, a.Zone) },
}

var getClock = decl.Query[decl.NoArgs, string]{
	Name: "timezone.get_hwclock", Doc: "Return what the hardware clock keeps: UTC or localtime.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) {
		if utc, err := clockIsUTC(h); utc {
			return "UTC", err
		}
		return "localtime", nil
	},
}

type clockArgs struct {
	Clock string `arg:"clock,required" doc:"UTC or localtime."`
}

var setClock = decl.Action[clockArgs, bool]{
	Name: "timezone.set_hwclock", Doc: "Say what the hardware clock keeps.",
	Run: func(ctx context.Context, w decl.Writer, a clockArgs) (bool, error) {
		utc := strings.EqualFold(a.Clock, "UTC")
		if !utc && !strings.EqualFold(a.Clock, "localtime") {
			return false, fmt.Errorf("clock must be UTC or localtime, but it is '%s'", a.Clock)
		}
		return true, changeClock(ctx, w, utc)
	},
}

type systemArgs struct {
	Name string `arg:"name,required" doc:"A time zone, such as Europe/Paris."`
	UTC  bool   `arg:"utc" default:"true" doc:"Whether the hardware clock keeps UTC."`
}

var system = decl.State[systemArgs]{
	Name: "timezone.system", Doc: "Ensure the machine's time zone.",
	Plan: func(_ context.Context, h decl.Reader, a systemArgs) (decl.Plan, error) {
		rightZone, zoneErr := isZone(h, a.Name)
		utc, err := clockIsUTC(h)
		if err := cmp.Or(zoneErr, err); err != nil || rightZone && utc == a.UTC {
			return decl.Satisfied("Timezone %[1]s already set, UTC already set to %[1]s", a.Name), err
		}
		var parts phased.Plan
		if !rightZone {
			parts.Add("Timezone "+a.Name+" needs to be set", "Set timezone "+a.Name, value.MapOf("timezone", a.Name),
				func(ctx context.Context, w decl.Writer) error { return changeZone(ctx, w, a.Name) })
		}
		if wanted := value.Str(value.Bool(a.UTC)); utc != a.UTC {
			parts.Add("UTC needs to be set to "+wanted, "Set UTC to "+wanted, value.MapOf("utc", a.UTC),
				func(ctx context.Context, w decl.Writer) error { return changeClock(ctx, w, a.UTC) })
		}
		return parts.Join(", "), nil
	},
}
