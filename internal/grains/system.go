package grains

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/value"
)

func (m *machine) kernel() {
	m.set(
		"kernel", m.uname.Kernel, "nodename", m.uname.Node, "kernelrelease", m.uname.Release,
		"kernelversion", m.uname.Version, "cpuarch", m.uname.Machine, "kernelparams", kernelParameters(m.read("/proc/cmdline")),
	)
	if id := cmp.Or(m.read("/etc/machine-id"), m.read("/var/lib/dbus/machine-id")); id != "" {
		m.set("machine_id", id)
	}
	zfs := m.exists("/sys/module/zfs")
	m.set("zfs_support", zfs, "zfs_feature_flags", zfs, "transactional", m.exists("/usr/sbin/transactional-update"))
}

func kernelParameters(commandLine string) (parameters []value.Value) {
	var word strings.Builder
	quoted := false
	for _, r := range commandLine + " " {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted || !unicode.IsSpace(r):
			word.WriteRune(r)
		case word.Len() > 0:
			name, setting, hasSetting := strings.Cut(word.String(), "=")
			parameter := value.TupleOf(value.String(name), nil)
			if hasSetting {
				parameter.Items[1] = value.String(setting)
			}
			parameters = append(parameters, parameter)
			word.Reset()
		}
	}
	return parameters
}

func (m *machine) initSystem() {
	m.set("init", m.initName())
	if release := m.systemdVersion(); release != "" {
		m.set("systemd", value.MapOf("version", release, "features", ""))
	}
}

func (m *machine) initName() string {
	if m.exists("/run/systemd/system") {
		return "systemd"
	}
	command := strings.Split(m.read("/proc/1/cmdline"), "\x00")
	switch program := path.Base(command[0]); {
	case program == "init" && m.exists("/sbin/initctl"):
		return "upstart"
	case program == "init" && m.exists("/run/initctl"):
		return "sysvinit"
	case program == "runit" || program == "runsvdir" || slices.Contains(command, "/sbin/my_init"):
		return "runit"
	case program == "dumb-init" || program == "tini":
		return program
	case slices.ContainsFunc(command, func(word string) bool { return path.Base(word) == "supervisord" }):
		return "supervisord"
	}
	return "unknown"
}

// systemdVersion reads the name of systemd's private library, such as libsystemd-shared-252.so.
func (m *machine) systemdVersion() string {
	for _, dir := range []string{"/usr/lib/" + m.uname.Machine + "-linux-gnu", "/usr/lib64", "/usr/lib", "/lib"} {
		for _, name := range m.list(dir + "/systemd") {
			if rest, ok := strings.CutPrefix(name, "libsystemd-shared-"); ok {
				return strings.TrimSuffix(rest, strings.TrimLeftFunc(rest, unicode.IsDigit))
			}
		}
	}
	return ""
}

func (m *machine) selinux() {
	switch m.read("/sys/fs/selinux/enforce") {
	case "1":
		m.set("selinux", value.MapOf("enabled", true, "enforced", "Enforcing"))
	case "0":
		m.set("selinux", value.MapOf("enabled", true, "enforced", "Permissive"))
	default:
		if m.exists("/usr/sbin/selinuxenabled") {
			m.set("selinux", value.MapOf("enabled", false, "enforced", "Disabled"))
		}
	}
}
