package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// mounted is a line of proc_pid_mountinfo(5).
type mounted struct {
	Name         string
	ID           string  `value:"mountid"`
	Parent       string  `value:"parentid"`
	Major        string  `value:"major"`
	Minor        string  `value:"minor"`
	Root         string  `value:"root"`
	Options      options `value:"opts"`
	Type         string  `value:"fstype"`
	Device       string  `value:"device"`
	SuperOptions options `value:"superopts"`
}

// all returns the options as /proc/mounts has them.
func (m *mounted) all() options { return slices.Concat(m.Options, m.SuperOptions[1:]) }

func mounts(h decl.Reader) (all []*mounted, err error) {
	content, err := h.ReadFile("/proc/self/mountinfo")
	for _, line := range conffile.Split(string(content)) {
		left, right, _ := strings.Cut(line, " - ")
		if l, r := strings.Split(left, " "), strings.Split(right, " "); len(l) >= 6 && len(r) >= 3 {
			major, minor, _ := strings.Cut(l[2], ":")
			all = append(all, &mounted{
				unescape(l[4]), l[0], l[1], major, minor, unescape(l[3]), strings.Split(l[5], ","), r[0], unescape(r[1]), strings.Split(r[2], ","),
			})
		}
	}
	return all, err
}

func resolved(h decl.Reader, path string) string {
	if target, err := h.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// mountAt returns the uppermost mount at a path, or nil. It touches the path, which hangs on a dead server, only if it must.
func mountAt(h decl.Reader, path string) (*mounted, error) {
	all, err := mounts(h)
	slices.Reverse(all)
	path = filepath.Clean(path)
	is := func(m *mounted) bool { return m.Name == path }
	if !slices.ContainsFunc(all, is) {
		path = resolved(h, path)
	}
	if at := slices.IndexFunc(all, is); at >= 0 {
		return all[at], err
	}
	return nil, err
}

// mountOf returns the mount that holds a path.
func mountOf(h decl.Reader, path string) (*mounted, error) {
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("'%s' is not an absolute path", path)
	}
	for path = resolved(h, path); ; path = filepath.Dir(path) {
		if m, err := mountAt(h, path); m != nil || err != nil {
			return m, err
		}
		if path == "/" {
			return nil, errors.New("nothing is mounted on /, as in a chroot")
		}
	}
}

// deviceFile follows symbolic links, and tags such as UUID=.
func deviceFile(ctx context.Context, h decl.Reader, device string) (string, error) {
	if tag, text, _ := strings.Cut(device, "="); among(tag, "UUID LABEL PARTUUID PARTLABEL") {
		if link := "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.Trim(text, `"`); h.Exists(link) {
			return resolved(h, link), nil
		}
		path, err := program.Ask(ctx, h, "blkid", "-l", "-o", "device", "-t", device)
		if err != nil {
			return "", decl.Missing("cannot find the device %s: %v", device, err)
		}
		device = path
	}
	if filepath.IsAbs(device) {
		return resolved(h, device), nil
	}
	return strings.TrimSuffix(device, "/"), nil
}

// isOf reports whether a mount is of e's device. Where the kernel does not say, it is taken to be.
func (m *mounted) isOf(ctx context.Context, h decl.Reader, e entry) (bool, error) {
	if e.Options.binds() {
		origin, originErr := h.Stat(e.Device)
		target, err := h.Stat(m.Name)
		return origin.SameFile(target), cmp.Or(originErr, err)
	}
	device, err := deviceFile(ctx, h, e.Device)
	switch {
	case err != nil:
		return false, err
	case device == resolved(h, m.Device) || m.Type == "autofs":
		return true, nil
	case among(m.Type, "nfs nfs4 cifs zfs") && strings.HasPrefix(e.Type, m.Type[:3]):
		return strings.EqualFold(device, filepath.Clean(m.Device)) || device+"/" == m.Device, nil
	case !filepath.IsAbs(device) || m.Type == "cifs":
		return m.Type == e.Type || strings.HasPrefix(m.Type, "fuse") || !among(e.Type, "tmpfs ramfs nfs nfs4"), nil
	}
	info, err := h.Stat(device)
	major, minor := info.DeviceNumbers()
	number := m.Major + ":" + m.Minor
	backing, _ := h.ReadFile("/sys/dev/block/" + number + "/loop/backing_file")
	return fmt.Sprint(major, ":", minor) == number || strings.TrimSpace(string(backing)) == device ||
		m.Type == "btrfs" || strings.HasPrefix(m.Type, "fuse."), err // one of several devices, or a name that the driver chose
}

// tagOf returns a device's UUID or label as udev knows it, or nil.
func tagOf(h decl.Reader, tag, device string) value.Value {
	dir := "/dev/disk/by-" + tag + "/"
	links, _ := h.ReadDir(dir)
	for _, link := range links {
		if resolved(h, dir+link.Name()) == device {
			return value.String(link.Name())
		}
	}
	return nil
}

type activeArgs struct {
	Extended bool `arg:"extended" doc:"Return all that the kernel says of each."`
}

var active = decl.Query[activeArgs, *value.Map]{
	Name: "mount.active", Doc: "Return what is mounted, by mount point.",
	Run: func(_ context.Context, h decl.Reader, a activeArgs) (*value.Map, error) {
		all, err := mounts(h)
		listed := value.NewMap()
		for _, m := range all {
			device, described := m.Device, value.MapOf("device", m.Device, "fstype", m.Type, "opts", m.all())
			if strings.HasPrefix(device, "/dev/") {
				device = resolved(h, device)
			}
			if a.Extended {
				described = value.Of(m).(*value.Map)
				described.Update(value.MapOf("device_uuid", tagOf(h, "uuid", device), "device_label", tagOf(h, "label", device)))
			}
			described.Set("alt_device", value.String(device))
			listed.Set(m.Name, described)
		}
		return listed, err
	},
}

type nameArg struct {
	Name conffile.Line `arg:"name,required" doc:"The mount point."`
}

var isMounted = decl.Query[nameArg, bool]{
	Name: "mount.is_mounted", Doc: "Return whether something is mounted on a path.",
	Run: func(_ context.Context, h decl.Reader, a nameArg) (bool, error) {
		m, err := mountAt(h, string(a.Name))
		return m != nil, err
	},
}

type pathArg struct {
	Path string `arg:"path,required" doc:"An absolute path."`
}

func fromPath(name, doc string, field func(*mounted) string) decl.Def {
	return &decl.Query[pathArg, string]{
		Name: name, Doc: doc,
		Run: func(_ context.Context, h decl.Reader, a pathArg) (string, error) {
			m, err := mountOf(h, a.Path)
			if err != nil {
				return "", err
			}
			return field(m), nil
		},
	}
}
