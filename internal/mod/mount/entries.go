package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type specArgs struct {
	Name    conffile.Line `arg:"name,required" doc:"The device."`
	File    conffile.Line `arg:"fs_file,required" doc:"The mount point."`
	MountBy string        `arg:"mount_by" doc:"How fstab names the device: device, label, uuid, partlabel or partuuid."`
	configArg
}

// spec returns the device as fstab should name it.
func (a specArgs) spec(ctx context.Context, h decl.Reader) (string, error) {
	if a.MountBy == "" {
		return string(a.Name), nil
	}
	if !among(a.MountBy, "device label uuid partlabel partuuid") {
		return "", fmt.Errorf("mount_by must be device, label, uuid, partlabel or partuuid, but it is '%s'", a.MountBy)
	}
	device, err := deviceFile(ctx, h, string(a.Name))
	if err != nil || a.MountBy == "device" {
		return device, err
	}
	tag := strings.ToUpper(a.MountBy)
	text, err := program.Ask(ctx, h, "blkid", "-o", "value", "-s", tag, "--", device)
	if text == "" {
		return "", decl.Missing("cannot find the %s of %s: %v", tag, a.Name, cmp.Or(err, errors.New("it has none")))
	}
	return tag + "=" + text, err
}

type fstabPresentArgs struct {
	specArgs
	Type    conffile.Word `arg:"fs_vfstype,required" doc:"The type of file system."`
	Options options       `arg:"fs_mntops" doc:"The mount options."`
	Dump    int           `arg:"fs_freq" doc:"fstab's fifth field."`
	Pass    int           `arg:"fs_passno" doc:"The order in which fsck checks it."`
	Mount   bool          `arg:"mount" default:"true" doc:"Mount it when its entry is written."`
	matchArg
	keepArg
	AIXMount bool `arg:"fs_mount" doc:"Only AIX uses this."`
}

var fstabPresent = decl.State[fstabPresentArgs]{
	Name: "mount.fstab_present", Doc: "Ensure that fstab has an entry.",
	Plan: func(ctx context.Context, h decl.Reader, a fstabPresentArgs) (decl.Plan, error) {
		device, err := a.spec(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		e := entryArgs{pairArgs{a.File, conffile.Line(device)}, a.Type, a.Options, a.Dump, a.Pass, a.configArg}
		r := e.record(a.MatchOn, a.NotChange)
		_, result, fstabErr := r.try(h)
		m, err := mountAt(h, r.Name)
		about := func(words string) string { return fmt.Sprintf("%s entry %s in %s.", a.File, words, a.Config) }
		var plan phased.Plan
		switch result {
		case present:
			plan.Add(about("is already"), about("was already"), nil, nil)
		case added:
			plan.Add(about("will be written"), about("added"), value.MapOf("persist", result), r.write)
		case changed:
			plan.Add(about("will be updated"), about("updated"), value.MapOf("persist", result), r.write)
		}
		if where := device + " on " + r.Name; a.Mount && m == nil && plan.Pending() && a.Type != "swap" {
			plan.Add("Will mount "+where, "Mounted "+where, nil, mountedArgs{entryArgs: e}.command().mount)
		}
		return plan.Join("\n"), cmp.Or(fstabErr, err)
	},
}

var fstabAbsent = decl.State[specArgs]{
	Name: "mount.fstab_absent", Doc: "Ensure that fstab lacks an entry.",
	Plan: func(ctx context.Context, h decl.Reader, a specArgs) (decl.Plan, error) {
		device, err := a.spec(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		r := removal{string(a.File), device, a.Config}
		if recorded, err := r.pending(h); !recorded {
			return decl.Satisfied("%s entry is already missing in %s.", a.File, a.Config), err
		}
		var plan phased.Plan
		plan.Add(r.name+" entry will be removed from "+r.file+".", r.name+" entry removed from "+r.file+".", value.MapOf("persist", "removed"), r.write)
		return plan.Join(""), nil
	},
}
