// Package mount is Salt's mount module: file systems, swap areas and fstab.
package mount

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "mount", Defs: []decl.Def{
		&mountedState, &unmounted, &swap, &fstabPresent, &fstabAbsent,
		&active, &isMounted, &fstab, &setFstab, &rmFstab, &mount, &remount, &umount, &swaps, &swapon, &swapoff,
		fromPath("mount.get_mount_from_path", "Return the mount point that holds a path.", func(m *mounted) string { return m.Name }),
		fromPath("mount.get_device_from_path", "Return the device that holds a path.", func(m *mounted) string { return m.Device }),
		fromPath("disk.get_fstype_from_path", "Return the type of the file system that holds a path.", func(m *mounted) string { return m.Type }),
	}}
}

type userArg struct {
	User string `arg:"user" doc:"The account that runs the command."`
}

func (a userArg) run(ctx context.Context, w decl.Writer, args ...string) error {
	if a.User != "" {
		account, err := w.LookupUser(a.User)
		if err != nil {
			return err
		}
		ctx = host.WithRunAs(ctx, account)
	}
	_, err := program.Run(ctx, w, args...)
	return err
}

type utilArg struct {
	Util string `arg:"util" default:"mount" doc:"Only mount is supported."`
}

func (a utilArg) check() error {
	if a.Util != "mount" {
		return fmt.Errorf("util '%s' is not supported", a.Util)
	}
	return nil
}

type remountArgs struct {
	nameArg
	Device  conffile.Line `arg:"device" doc:"What to mount. By default, what fstab says."`
	MkMnt   bool          `arg:"mkmnt" doc:"Create the mount point."`
	Type    conffile.Line `arg:"fstype" doc:"The type of file system."`
	Options options       `arg:"opts" doc:"The mount options."`
	userArg
}

func (a remountArgs) mount(ctx context.Context, w decl.Writer) error {
	if a.MkMnt && !w.Exists(string(a.Name)) {
		if err := w.MkdirAll(string(a.Name), 0o755); err != nil {
			return err
		}
	}
	return a.run(ctx, w, slices.Concat([]string{"mount", "-o", a.Options.String()}, program.If(a.Type != "", "-t", string(a.Type)),
		[]string{"--"}, program.If(a.Device != "", string(a.Device)), []string{string(a.Name)})...)
}

// remount mounts what is not mounted yet.
func (a remountArgs) remount(ctx context.Context, w decl.Writer) error {
	m, err := mountAt(w.Reader(), string(a.Name))
	if err != nil {
		return err
	}
	if m != nil {
		a.Options = slices.Concat(options{"remount"}, a.Options)
	}
	return a.mount(ctx, w)
}

type mountArgs struct {
	remountArgs
	utilArg
}

var mount = decl.Action[mountArgs, bool]{
	Name: "mount.mount", Doc: "Mount a file system.",
	Run: func(ctx context.Context, w decl.Writer, a mountArgs) (bool, error) {
		if err := a.check(); err != nil {
			return false, err
		}
		return true, a.mount(ctx, w)
	},
}

var remount = decl.Action[remountArgs, bool]{
	Name: "mount.remount", Doc: "Mount a file system again with other options, or for the first time.",
	Run: func(ctx context.Context, w decl.Writer, a remountArgs) (bool, error) { return true, a.remount(ctx, w) },
}

type umountArgs struct {
	nameArg
	Device conffile.Line `arg:"device" doc:"Only if this is what is mounted there."`
	userArg
}

func (a umountArgs) isMounted(ctx context.Context, h decl.Reader) (bool, error) {
	m, err := mountAt(h, string(a.Name))
	if m == nil || a.Device == "" || m.Device == string(a.Device) {
		return m != nil, err
	}
	if info, _ := h.Stat(string(a.Device)); info.IsDir() {
		return m.isOf(ctx, h, entry{Device: string(a.Device), Options: options{"bind"}})
	}
	device, err := deviceFile(ctx, h, string(a.Device))
	return device == resolved(h, m.Device), err
}

func (a umountArgs) umount(ctx context.Context, w decl.Writer) error {
	return a.run(ctx, w, "umount", "--", string(a.Name))
}

type umountFunctionArgs struct {
	umountArgs
	utilArg
}

var umount = decl.Action[umountFunctionArgs, value.Value]{
	Name: "mount.umount", Doc: "Unmount a file system.",
	Run: func(ctx context.Context, w decl.Writer, a umountFunctionArgs) (value.Value, error) {
		is, err := a.isMounted(ctx, w.Reader())
		if err = cmp.Or(a.check(), err); err != nil || !is {
			return value.String(a.Name + " does not have anything mounted"), err
		}
		return value.Bool(true), a.umount(ctx, w)
	},
}
