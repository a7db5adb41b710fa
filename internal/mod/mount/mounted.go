package mount

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/phased"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

type mountedArgs struct {
	entryArgs
	MkMnt   bool `arg:"mkmnt" doc:"Create the mount point."`
	Persist bool `arg:"persist" default:"true" doc:"Keep it in fstab."`
	Mount   bool `arg:"mount" default:"true" doc:"Mount it now."`
	userArg
	matchArg
	DeviceRegex      []string   `arg:"device_name_regex" doc:"Patterns for mounted devices that count as this one."`
	InvisibleOptions options    `arg:"extra_mount_invisible_options" doc:"Options that never cause a remount."`
	InvisibleKeys    options    `arg:"extra_mount_invisible_keys" doc:"Keys of options that never cause a remount."`
	IgnoredKeys      *value.Map `arg:"extra_mount_ignore_fs_keys" doc:"Such keys for each type of file system."`
	Translations     *value.Map `arg:"extra_mount_translate_options" doc:"What the kernel shows for an option."`
	Hidden           options    `arg:"hidden_opts" doc:"More options that never cause a remount."`
	CopyActive       bool       `arg:"bind_mount_copy_active_opts" default:"true" doc:"A bind keeps its restrictions when it is remounted."`
}

var mountedState = decl.State[mountedArgs]{
	Name: "mount.mounted", Doc: "Ensure that a file system is mounted, and is in fstab.",
	Plan: planMounted,
	Watch: func(_ context.Context, h decl.Reader, a mountedArgs) (decl.Plan, error) {
		m, err := mountAt(h, string(a.Name))
		if m == nil {
			return decl.Satisfied("%s is not mounted", a.Name), err
		}
		var plan phased.Plan
		plan.Add(string(a.Name)+" would be remounted", string(a.Name)+" remounted", value.MapOf("remount", true), a.again(m).remount)
		return plan.Join(""), err
	},
}

func planMounted(ctx context.Context, h decl.Reader, a mountedArgs) (decl.Plan, error) {
	if !filepath.IsAbs(string(a.Name)) {
		return decl.Plan{}, fmt.Errorf("the mount point '%s' is not an absolute path", a.Name)
	}
	a.Name = conffile.Line(filepath.Clean(string(a.Name)))
	r := a.record(a.MatchOn, false)
	old, result, fstabErr := r.try(h)
	m, err := mountAt(h, r.Name)
	var plan phased.Plan
	switch err = cmp.Or(fstabErr, err); {
	case err != nil:
	case m == nil:
		a.planFirstMount(h, &plan)
	case a.Mount:
		err = a.planRemount(ctx, h, &plan, m, old.Options)
	default:
		plan.Note("Target was already mounted")
	}
	if a.Persist {
		a.planFstab(&plan, r, result)
	}
	return plan.Join(". "), err
}

func (a mountedArgs) command() remountArgs {
	return remountArgs{nameArg{a.Name}, a.Device, a.MkMnt, conffile.Line(a.Type), a.Options, a.userArg}
}

// again returns the command for a remount, which clears each flag that it does not name.
func (a mountedArgs) again(m *mounted) remountArgs {
	command := a.command()
	for _, flag := range []string{"nosuid", "nodev", "noexec", "ro"} {
		if a.CopyActive && a.Options.binds() && m.Options.has(flag) {
			command.Options = slices.Concat(options{flag}, command.Options) // a later option outranks it
		}
	}
	return command
}

func (a mountedArgs) planFirstMount(h decl.Reader, plan *phased.Plan) {
	name := string(a.Name)
	switch exists := h.Exists(name); {
	case a.Mount:
		would := " does not exist and would not be created"
		if exists {
			would = " would be mounted"
		} else if a.MkMnt {
			would = " would be created and mounted"
		}
		plan.Add(name+would, "Target was successfully mounted", value.MapOf("mount", true), a.command().mount)
	case exists:
		plan.Add(name+" would not be mounted", name+" not mounted", nil, nil)
	case a.MkMnt:
		plan.Add(name+" would be created, but not mounted", name+" was created, not mounted", nil,
			func(_ context.Context, w decl.Writer) error { return w.MkdirAll(name, 0o755) })
	default:
		plan.Add(name+" does not exist and would neither be created nor mounted", name+" not present and not mounted", nil, nil)
	}
}

func (a mountedArgs) planRemount(ctx context.Context, h decl.Reader, plan *phased.Plan, m *mounted, recorded options) error {
	same, err := a.hasDevice(ctx, h, m)
	replace := func(would, why string) {
		plan.Add(would, "", value.MapOf("umount", why), umountArgs{nameArg{a.Name}, "", a.userArg}.umount)
		plan.Add("", "Target was successfully mounted", value.MapOf("mount", true), a.command().mount)
	}
	lacking := a.lacking(m, recorded)
	because := " because options (" + lacking.String() + ") changed"
	switch {
	case !same:
		devices := fmt.Sprintf(" Wanted: %s, current: %s", a.Device, m.Device)
		replace("An umount would have been forced because devices do not match."+devices, "Forced unmount because devices don't match."+devices)
	case lacking == nil || m.Type == "autofs":
		plan.Note("Target was already mounted")
	case !a.Options.binds() && (strings.HasPrefix(m.Type, "nfs") || strings.HasPrefix(m.Type, "fuse")): // these cannot be remounted
		replace("Remount would be forced"+because, "Forced unmount and mount"+because)
	default:
		plan.Add("Remount would be forced"+because, "Target was remounted", value.MapOf("umount", "Forced remount"+because), a.again(m).remount)
	}
	return err
}

func (a mountedArgs) hasDevice(ctx context.Context, h decl.Reader, m *mounted) (bool, error) {
	for _, pattern := range a.DeviceRegex {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("device_name_regex: %w", err)
		}
		if match, err := re.Match(m.Device); match != nil || err != nil {
			return true, err
		}
	}
	return m.isOf(ctx, h, a.record(nil, false).entry)
}

// lacking lists the options that a remount would add. One that the kernel does not show counts while it is new to fstab.
func (a mountedArgs) lacking(m *mounted, recorded options) (lacking options) {
	ignored := slices.Concat(a.InvisibleOptions, a.InvisibleKeys, a.Hidden, value.CommaList(a.IgnoredKeys.Get(string(a.Type))))
	for _, option := range a.Options {
		if key, _, _ := strings.Cut(option, "="); forUserspace(option) || ignored.has(option) || ignored.has(key) {
			continue
		}
		has, known := m.inForce(cmp.Or(a.Translations.Text(option), option))
		if known && !has || !known && a.Persist && recorded != nil && !recorded.has(option) {
			lacking = append(lacking, option)
		}
	}
	return lacking
}

func (a mountedArgs) planFstab(plan *phased.Plan, r record, result outcome) {
	would, did, change := "Entry already exists in the fstab.", "Entry already exists in the fstab.", ""
	const unwritten = " needs to be written to the fstab in order to be made persistent."
	switch result {
	case present:
	case added:
		if would, did, change = r.Name+unwritten, "Added new entry to the fstab.", "new"; a.Mount {
			would = r.Name + " is mounted, but" + unwritten
		}
	case changed:
		if would, did, change = "The "+r.Name+" fstab entry must be updated.", "Updated the entry in the fstab.", "update"; a.Mount {
			would = r.Name + " is mounted, but its fstab entry must be updated."
		}
	}
	if a.Mount && plan.Pending() {
		would = ""
	}
	if result == present {
		plan.Add(would, did, nil, nil)
	} else {
		plan.Add(would, did, value.MapOf("persist", change), r.write)
	}
}

type unmountedArgs struct {
	umountArgs
	configArg
	Persist bool `arg:"persist" doc:"Remove it from fstab too."`
}

var unmounted = decl.State[unmountedArgs]{
	Name: "mount.unmounted", Doc: "Ensure that nothing is mounted on a path.",
	Plan: func(ctx context.Context, h decl.Reader, a unmountedArgs) (decl.Plan, error) {
		r := removal{string(a.Name), string(a.Device), a.Config}
		is, mountErr := a.isMounted(ctx, h)
		recorded, err := r.pending(h)
		var plan phased.Plan
		would := fmt.Sprintf("Mount point %s is unmounted but needs to be purged from %s to be made persistent", a.Name, a.Config)
		switch {
		case is:
			plan.Add("Mount point "+r.name+" is mounted but should not be", "Target was successfully unmounted", value.MapOf("umount", true), a.umount)
			would = ""
		case a.Persist && recorded:
			plan.Add("", "Target was already unmounted", nil, nil)
		default:
			plan.Note("Target was already unmounted")
		}
		switch {
		case a.Persist && recorded:
			plan.Add(would, "Removed target from fstab", value.MapOf("persist", "purged"), r.write)
		case a.Persist && is:
			plan.Add("", "fstab entry not found", nil, nil)
		case a.Persist:
			plan.Note("fstab entry not found")
		}
		return plan.Join(". "), cmp.Or(mountErr, err)
	},
}
