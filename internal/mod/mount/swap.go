package mount

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

var swaps = decl.Query[decl.NoArgs, *value.Map]{
	Name: "mount.swaps", Doc: "Return the active swap areas.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		lines, err := conffile.Read(h.Reader, "/proc/swaps")
		areas := value.NewMap()
		for _, line := range lines {
			if f := strings.Fields(line); len(f) == 5 && f[0] != "Filename" {
				areas.Set(unescape(f[0]), value.MapOf("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
			}
		}
		return areas, err
	},
}

type areaArg struct {
	Name conffile.Line `arg:"name,required" doc:"The swap file or device."`
}

// stats returns nil for an area that is not active.
func (a areaArg) stats(ctx context.Context, h decl.Reader) (*value.Map, error) {
	device, deviceErr := deviceFile(ctx, h, string(a.Name))
	areas, err := swaps.Run(ctx, h, decl.NoArgs{})
	return areas.Map(device), cmp.Or(deviceErr, err)
}

type swaponArgs struct {
	areaArg
	Priority decl.Opt[int] `arg:"priority" doc:"Areas with a higher one are used first."`
}

var swapon = decl.Action[swaponArgs, *value.Map]{
	Name: "mount.swapon", Doc: "Activate a swap area.",
	Run: func(ctx context.Context, w decl.Writer, a swaponArgs) (*value.Map, error) {
		if stats, err := a.stats(ctx, w.Reader()); stats != nil || err != nil {
			return value.MapOf("stats", stats, "new", false), err
		}
		args := append([]string{"swapon"}, program.If(a.Priority.Set, "-p", strconv.Itoa(a.Priority.Value))...)
		if _, err := program.Run(ctx, w, append(args, "--", string(a.Name))...); err != nil {
			return nil, err
		}
		stats, err := a.stats(ctx, w.Reader())
		return value.MapOf("stats", stats, "new", true), err
	},
}

var swapoff = decl.Action[areaArg, value.Value]{
	Name: "mount.swapoff", Doc: "Deactivate a swap area. Return None if it was not active.",
	Run: func(ctx context.Context, w decl.Writer, a areaArg) (value.Value, error) {
		if stats, err := a.stats(ctx, w.Reader()); stats == nil || err != nil {
			return nil, err
		}
		_, err := program.Run(ctx, w, "swapoff", "--", string(a.Name))
		return value.Bool(true), err
	},
}

type swapArgs struct {
	areaArg
	Persist bool `arg:"persist" default:"true" doc:"Keep it in fstab."`
	configArg
}

var swap = decl.State[swapArgs]{
	Name: "mount.swap", Doc: "Ensure that a swap area is active, and is in fstab.",
	Plan: func(ctx context.Context, h decl.Reader, a swapArgs) (decl.Plan, error) {
		r := record{entry: entry{"none", string(a.Name), "swap", nil, "0", "0"}, file: a.Config, keep: true}
		stats, swapErr := a.stats(ctx, h)
		_, result, err := r.try(h)
		subject, unrecorded := "Swap "+r.Device, a.Persist && result == added
		var plan phased.Plan
		would := subject + " is set to be added to the fstab and to be activated"
		switch changes := value.NewMap(); {
		case stats == nil:
			would = ""
			plan.Add(subject+" is set to be activated", subject+" activated", changes, func(ctx context.Context, w decl.Writer) error {
				result, err := swapon.Run(ctx, w, swaponArgs{areaArg: a.areaArg})
				changes.Update(result.Map("stats"))
				return err
			})
		case unrecorded:
			plan.Add("", subject+" already active", nil, nil)
		default:
			plan.Note(subject + " already active")
		}
		if unrecorded {
			plan.Add(would, "Added new entry to the fstab.", value.MapOf("persist", "new"), r.write)
		}
		return plan.Join(". "), cmp.Or(swapErr, err)
	},
}
