package grains

import (
	"cmp"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// virtual builds on the processor's and the firmware's grains.
func (m *machine) virtual() {
	kind, subtype := m.container()
	if kind == "" {
		kind, subtype = m.hypervisor()
	}
	if m.set("virtual", kind); subtype != "" {
		m.set("virtual_subtype", subtype)
	}
}

func (m *machine) container() (kind, subtype string) {
	environment := settings(strings.ReplaceAll(m.read("/proc/1/environ"), "\x00", "\n"), "=")
	switch manager := cmp.Or(m.read("/run/systemd/container"), environment["container"]); {
	case manager == "podman" || m.exists("/run/.containerenv"):
		return "container", "Podman"
	case manager == "docker" || m.exists("/.dockerenv") || strings.Contains(m.read("/proc/1/cgroup"), "docker"):
		return "container", "Docker"
	case strings.HasPrefix(manager, "lxc"):
		return "container", "LXC"
	case m.exists("/proc/vz/version"):
		return "openvzhn", ""
	case m.exists("/proc/vz/veinfo"):
		return "openvzve", ""
	case manager != "":
		return "container", ""
	}
	return "", ""
}

func (m *machine) hypervisor() (kind, subtype string) {
	if m.read("/sys/hypervisor/type") == "xen" {
		if strings.Contains(m.read("/proc/xen/capabilities"), "control_d") {
			return "xen", "Xen Dom0"
		}
		return "xen", "Xen PV DomU"
	}
	product := m.grains.Text("manufacturer") + " " + m.grains.Text("productname")
	for _, h := range [...]struct{ mark, kind, subtype string }{
		{"VMware", "VMware", ""},
		{"VirtualBox", "VirtualBox", ""},
		{"Parallels", "Parallels", ""},
		{"BHYVE", "bhyve", ""},
		{"Microsoft Corporation Virtual Machine", "VirtualPC", ""},
		{"Google Compute Engine", "gce", ""},
		{"Amazon EC2", "Nitro", "Amazon EC2"},
	} {
		if strings.Contains(product, h.mark) {
			return h.kind, h.subtype
		}
	}
	flags, _ := value.Items(m.grains.Get("cpu_flags"))
	switch clocks := m.read("/sys/devices/system/clocksource/clocksource0/available_clocksource"); {
	case strings.Contains(clocks, "kvm-clock") || strings.Contains(product, "KVM"):
		return "kvm", ""
	case strings.Contains(product, "QEMU"):
		return "qemu", ""
	case value.Contains(flags, value.String("hypervisor")):
		return "virtual", ""
	}
	return "physical", ""
}
