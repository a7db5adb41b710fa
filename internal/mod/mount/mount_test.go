package mount

import (
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestWithTmpfsAndBinds(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
		decltest.WriteTree(t, "/", map[string]string{"etc/fstab": "# mine\r\n", "tmp/one/f": "1", "tmp/two/f": "2"})
		const tmpfs = "{name: '/mnt/a b/', device: tmpfs, fstype: tmpfs, mkmnt: true, opts: "
		decltest.Converge(t, env, "mount.mounted", tmpfs+"[size=1m, nofail]}")
		decltest.WriteTree(t, "/mnt/a b", map[string]string{"f": "kept"})
		for _, opts := range []string{"size=2m", "'size=2m,noexec'", "'size=2m,noexec,nr_inodes=1k'"} {
			if got := decltest.Converge(t, env, "mount.mounted", tmpfs+opts+"}"); !strings.HasPrefix(got.Changes.Text("umount"), "Forced remount") {
				t.Errorf("%s gave %s", opts, value.Repr(got.Changes))
			}
		}
		decltest.FileHolds(t, "/mnt/a b/f", "kept")
		for _, bind := range []string{"one, opts: bind", "two, opts: bind", "two, opts: [bind, ro]"} {
			decltest.Converge(t, env, "mount.mounted", "{name: /mnt/c, fstype: none, mkmnt: true, device: /tmp/"+bind+"}")
		}
		decltest.Refuses(t, env, "mount.mounted", "{name: /mnt/c, fstype: none, device: /tmp/typo, opts: bind}", "no such file")
		decltest.Refuses(t, env, "mount.mounted", `{name: /mnt/d, fstype: tmpfs, device: "a\nb"}`, "single line")
		decltest.Refuses(t, env, "mount.mounted", "{name: /mnt/d, fstype: tmpfs, device: tmpfs}", "does not exist")
		decltest.FileHolds(t, "/mnt/c/f", "2")
		decltest.FileHolds(t, "/etc/fstab", "# mine\r\ntmpfs\t\t/mnt/a\\040b\ttmpfs\tsize=2m,noexec,nr_inodes=1k\t0 0\r\n/tmp/two\t\t/mnt/c\tnone\tbind,ro\t0 0\r\n")
		decltest.Expect(t, env, `mount.get_mount_from_path | /mnt/c/f => '/mnt/c'
			mount.umount | /mnt/c | /tmp/one => '/mnt/c does not have anything mounted'
			mount.is_mounted | /mnt/a b => True`)
		decltest.Converge(t, env, "mount.unmounted", "{name: /mnt/c, device: /tmp/two, persist: true}")
		decltest.Converge(t, env, "mount.fstab_present", "{name: tmpfs, fs_file: /mnt/c, fs_vfstype: tmpfs}")
		decltest.Converge(t, env, "mount.fstab_absent", "{name: tmpfs, fs_file: /mnt/a b}")
		decltest.Expect(t, env, `disk.get_fstype_from_path | /mnt/c => 'tmpfs'
			mount.fstab => {'/mnt/c': {'device': 'tmpfs', 'fstype': 'tmpfs', 'opts': ['defaults'], 'dump': '0', 'pass': '0'}}`)
	})
}

func TestSwapWithStandIns(t *testing.T) {
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
		decltest.WriteTree(t, "/", map[string]string{"etc/fstab": "/other none swap sw\n", "tmp/swaps": ""})
		testenv.Check(t, syscall.Mount("/tmp/swaps", "/proc/swaps", "", syscall.MS_BIND, ""))
		decltest.OnlyPrograms(t, map[string]string{"swapon": `echo "$2 file 8 0 -2" >/tmp/swaps`, "swapoff": ": >/tmp/swaps"})
		decltest.Converge(t, env, "mount.swap", "{name: /swapfile}")
		decltest.FileHolds(t, "/etc/fstab", "/other none swap sw\n/swapfile\t\tnone\tswap\tdefaults\t0 0\n")
		decltest.Expect(t, env, "mount.swapoff | /swapfile => True\nmount.swapoff | /swapfile => None")
	})
}

func FuzzAnEntryIsReadBack(f *testing.F) {
	f.Add("/mnt/a b\\040", "#dev\tice")
	f.Fuzz(func(t *testing.T, name, device string) {
		e := entry{name, device, "ext4", options{"ro"}, "0", "2"}
		if len(strings.Fields(e.String())) != 6 || name == "" || device == "" || strings.ContainsFunc(escape(name+device), unicode.IsSpace) {
			t.Skip("fstab has no way to write this")
		}
		if back, _ := parseEntry(e.String()); back.Name != name || back.Device != device {
			t.Errorf("%q is read back as %+v", e, back)
		}
	})
}
