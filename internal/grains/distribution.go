package grains

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// identify returns the os and os_family grains for an ID of os-release(5), or nothing.
func identify(id string) (os, family string) {
	for _, d := range [...]struct{ id, os, family string }{
		{"debian", "Debian", "Debian"},
		{"ubuntu", "Ubuntu", "Debian"},
		{"raspbian", "Raspbian", "Debian"},
		{"devuan", "Devuan", "Debian"},
		{"linuxmint", "Mint", "Debian"},
		{"pop", "Pop", "Debian"},
		{"kali", "Kali", "Debian"},
		{"rhel", "RedHat", "RedHat"},
		{"centos", "CentOS", "RedHat"},
		{"fedora", "Fedora", "RedHat"},
		{"rocky", "Rocky", "RedHat"},
		{"almalinux", "AlmaLinux", "RedHat"},
		{"ol", "OEL", "RedHat"},
		{"amzn", "Amazon", "RedHat"},
		{"photon", "VMware Photon OS", "RedHat"},
		{"suse", "SUSE", "Suse"},
		{"sles", "SUSE", "Suse"},
		{"sled", "SUSE", "Suse"},
		{"opensuse", "SUSE", "Suse"},
		{"opensuse-leap", "SUSE", "Suse"},
		{"opensuse-tumbleweed", "SUSE", "Suse"},
		{"alpine", "Alpine", "Alpine"},
		{"arch", "Arch", "Arch"},
		{"archarm", "Arch ARM", "Arch"},
		{"manjaro", "Manjaro", "Arch"},
		{"gentoo", "Gentoo", "Gentoo"},
		{"void", "Void", "Void"},
		{"nixos", "NixOS", "NixOS"},
	} {
		if d.id == id {
			return d.os, d.family
		}
	}
	return "", ""
}

func (m *machine) distribution() {
	release := settings(cmp.Or(m.read("/etc/os-release"), m.read("/usr/lib/os-release")), "=")
	name := cmp.Or(release["NAME"], "Linux")
	os, family := identify(release["ID"])
	if os == "" || name == "CentOS Stream" {
		os = strings.TrimSuffix(strings.TrimSuffix(name, " GNU/Linux"), " Linux")
	}
	for like := range strings.FieldsSeq(release["ID_LIKE"]) {
		if family == "" {
			_, family = identify(like)
		}
	}
	number, codename := m.releaseNumber(release), codenameOf(release)
	lsbCodename := codename
	if os == "RedHat" || os == "CentOS" {
		lsbCodename = cmp.Or(release["PRETTY_NAME"], codename)
	}
	if os == "CentOS" {
		codename = lsbCodename
	}
	if family == "Suse" {
		name = strings.TrimPrefix(name, "openSUSE ")
	}
	m.set(
		"os", os, "os_family", cmp.Or(family, os), "osfullname", name, "osrelease", number, "oscodename", codename,
		"osarch", m.packageArchitecture(family),
		"lsb_distrib_id", name, "lsb_distrib_codename", lsbCodename,
	)
	if number == release["VERSION_ID"] && number != "" {
		m.set("lsb_distrib_release", number)
	}
	if description := settings(m.read("/etc/lsb-release"), "=")["DISTRIB_DESCRIPTION"]; description != "" {
		m.set("lsb_distrib_description", description)
	}
	m.releaseParts(os, name, number)
}

func (m *machine) releaseNumber(release map[string]string) string {
	// CentOS 7 and 8 give their minor release only here.
	if release["ID"] == "centos" {
		words := strings.Fields(m.read("/etc/centos-release"))
		if i := slices.Index(words, "release"); i >= 0 && i+1 < len(words) {
			return words[i+1]
		}
	}
	if release["ID"] == "debian" && release["VERSION_ID"] == "" { // testing and unstable
		return strings.TrimSpace(m.read("/etc/debian_version"))
	}
	return release["VERSION_ID"]
}

func codenameOf(release map[string]string) string {
	if codename, ok := release["VERSION_CODENAME"]; ok {
		return codename
	}
	_, bracketed, _ := strings.Cut(release["VERSION"], "(")
	return cmp.Or(strings.TrimSuffix(bracketed, ")"), release["PRETTY_NAME"])
}

func (m *machine) releaseParts(os, name, number string) {
	if number == "" {
		return
	}
	parts := value.TupleOf()
	for part := range strings.SplitSeq(number, ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts.Items = append(parts.Items, value.Int(n))
		} else {
			parts.Items = append(parts.Items, value.String(part))
		}
	}
	m.set("osrelease_info", parts)
	if major, ok := parts.Items[0].(value.Int); ok {
		m.set("osmajorrelease", major)
	}
	switch os {
	case "Ubuntu", "Pop":
		m.set("osfinger", os+"-"+number)
	case "Debian", "Raspbian":
		m.set("osfinger", os+"-"+value.Str(parts.Items[0]))
	default:
		m.set("osfinger", name+"-"+value.Str(parts.Items[0]))
	}
}

// packageArchitecture takes dpkg's name from this binary, as a 64-bit kernel may run a 32-bit system.
func (m *machine) packageArchitecture(family string) string {
	if family != "Debian" {
		return m.uname.Machine
	}
	switch runtime.GOARCH {
	case "386":
		return "i386"
	case "arm":
		return "armhf"
	case "ppc64le":
		return "ppc64el"
	}
	return runtime.GOARCH
}
