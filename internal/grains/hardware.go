package grains

import (
	"cmp"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// The kernel describes each processor as it is read, which is slow. This much covers the first.
const firstProcessorBytes = 4096

func (m *machine) processor() {
	var first []byte
	if file, err := m.host.Open(m.root + "/proc/cpuinfo"); err == nil {
		first, _ = io.ReadAll(io.LimitReader(file, firstProcessorBytes))
		file.Close()
	}
	info := settings(string(first), ":")
	m.set(
		"num_cpus", cmp.Or(countRanges(m.read("/sys/devices/system/cpu/online")), runtime.NumCPU()),
		"cpu_model", cmp.Or(info["model name"], info["Processor"], info["cpu"], "Unknown"),
		"cpu_flags", strings.Fields(cmp.Or(info["flags"], info["Features"], info["features"])),
	)
}

// countRanges counts the numbers in a list such as "0-3,8".
func countRanges(list string) (count int) {
	for item := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(item, "-")
		low, _ := strconv.Atoi(from)
		if high, err := strconv.Atoi(cmp.Or(to, from)); err == nil {
			count += high - low + 1
		}
	}
	return count
}

func (m *machine) memory() {
	info := settings(m.read("/proc/meminfo"), ":")
	mebibytes := func(key string) int64 {
		n, _ := strconv.ParseInt(strings.TrimSuffix(info[key], " kB"), 10, 64)
		return n / 1024
	}
	m.set("mem_total", mebibytes("MemTotal"), "swap_total", mebibytes("SwapTotal"))
}

func (m *machine) firmware() {
	const secureBoot = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	m.set("efi", m.exists("/sys/firmware/efi"), "efi-secure-boot", strings.HasSuffix(m.read(secureBoot), "\x01"))
	if m.exists("/sys/class/dmi/id") {
		for _, entry := range [...]struct{ grain, file string }{
			{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"},
			{"productname", "product_name"}, {"manufacturer", "sys_vendor"}, {"boardname", "board_name"},
			{"uuid", "product_uuid"}, {"serialnumber", "product_serial"},
		} {
			m.set(entry.grain, m.read("/sys/class/dmi/id/"+entry.file))
		}
	} else if model := m.read("/proc/device-tree/model"); model != "" {
		m.set("productname", model, "serialnumber", m.read("/proc/device-tree/serial-number"))
	}
}

func (m *machine) disks() {
	var spinning, solid, arrays []string
	for _, name := range m.list("/sys/block") {
		if device, _ := m.host.Readlink(m.root + "/sys/block/" + name); strings.Contains(device, "/virtual/") {
			continue
		}
		switch m.read("/sys/block/" + name + "/queue/rotational") {
		case "0":
			solid = append(solid, name)
		case "1":
			spinning = append(spinning, name)
		}
	}
	m.set("disks", spinning, "ssds", solid)
	for line := range strings.Lines(m.read("/proc/mdstat")) {
		if name, _, ok := strings.Cut(line, " : "); ok && name != "Personalities" {
			arrays = append(arrays, name)
		}
	}
	if slices.Sort(arrays); arrays != nil {
		m.set("mdadm", arrays)
	}
}

func (m *machine) graphics() {
	if m.set("num_gpus", 0, "gpus", value.ListOf()); !m.config.EnableGPUGrains {
		return
	}
	const devices, displayClass = "/sys/bus/pci/devices/", "0x03"
	vendors := map[string]string{
		"0x10de": "nvidia", "0x1002": "amd", "0x8086": "intel", "0x1013": "cirrus logic",
		"0x15ad": "vmware", "0x102b": "matrox", "0x1a03": "aspeed",
	}
	var gpus []value.Value
	for _, device := range m.list(devices) {
		if strings.HasPrefix(m.read(devices+device+"/class"), displayClass) {
			gpus = append(gpus, value.MapOf(
				"vendor", cmp.Or(vendors[m.read(devices+device+"/vendor")], "unknown"),
				"model", "Device "+strings.TrimPrefix(m.read(devices+device+"/device"), "0x"),
			))
		}
	}
	m.set("num_gpus", len(gpus), "gpus", gpus)
}
