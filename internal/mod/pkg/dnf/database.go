// Package dnf reads rpm's database and drives dnf, or yum where there is no dnf.
package dnf

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

// Manager is dnf or yum. It asks rpm again only when rpm's files have changed. The zero Manager is ready.
type Manager struct {
	mu                   sync.Mutex
	folder, architecture string
	stamp                string
	packages             map[string]pkgdb.Package
}

const (
	versionFormat = "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}"
	stanzaFormat  = "Package: %{NAME}\nArchitecture: %{ARCH}\nVersion: " + versionFormat + "\nProvides: [%{PROVIDENAME},]\n\n"
)

// Load returns the database as it is now.
func (m *Manager) Load(ctx context.Context, h host.Reader) (*pkgdb.Database, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.folder == "" {
		output, err := run(ctx, h.Probe, "rpm", "--eval", "%{_host_cpu} %{_dbpath}")
		if err != nil {
			return nil, err
		}
		m.architecture, m.folder, _ = strings.Cut(strings.TrimSpace(output), " ")
	}
	if stamp := m.stampNow(h); m.packages == nil || stamp != m.stamp {
		output, err := run(ctx, h.Probe, "rpm", "--query", "--all", "--nodigest", "--nosignature", "--queryformat", stanzaFormat)
		if err != nil {
			return nil, err
		}
		m.stamp, m.packages = stamp, m.parsePackages(output)
	}
	db := &pkgdb.Database{Normalize: m.normalize, Packages: m.packages}
	locks, err := Locks(h)
	if len(locks) > 0 {
		db.Packages = maps.Clone(m.packages)
	}
	for _, lock := range locks {
		p := db.Packages[lock.Name]
		p.Name, p.Selection = lock.Name, "hold"
		db.Packages[lock.Name] = p
	}
	return db, err
}

// stampNow describes the files that a transaction writes, in each of rpm's formats. A query makes an empty log, which does not count.
func (m *Manager) stampNow(h host.Reader) string {
	var stamp strings.Builder
	for _, name := range []string{"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"} {
		if info, err := h.Stat(m.folder + "/" + name); err == nil && info.Size > 0 {
			fmt.Fprintln(&stamp, name, info.Inode, info.Size, info.Modified.UnixNano())
		}
	}
	return stamp.String()
}

func (m *Manager) parsePackages(output string) map[string]pkgdb.Package {
	packages := map[string]pkgdb.Package{}
	for stanza := range strings.SplitSeq(output, "\n\n") {
		name, architecture := pkgdb.Field(stanza, "Package"), pkgdb.Field(stanza, "Architecture")
		if name == "" || name == "gpg-pubkey" { // rpm keeps keys as packages
			continue
		}
		name = m.normalize(name + "." + architecture)
		versions := append(pkgdb.Versions(packages[name].Version), withoutZeroEpoch(pkgdb.Field(stanza, "Version")))
		slices.SortFunc(versions, m.CompareVersions)
		packages[name] = pkgdb.Package{Name: name, Version: strings.Join(versions, ","), Selection: "install", State: "installed", Stanza: stanza}
	}
	return packages
}

func withoutZeroEpoch(version string) string { return strings.TrimPrefix(version, "0:") }

func (m *Manager) normalize(name string) string {
	bare, architecture := splitArchitecture(name)
	// rpm calls the processor powerpc64le, and its packages ppc64le.
	if architecture == "noarch" || architecture == strings.Replace(m.architecture, "powerpc", "ppc", 1) {
		return bare
	}
	return name
}

func splitArchitecture(name string) (bare, architecture string) {
	const known = "noarch x86_64 x86_64_v2 i386 i486 i586 i686 aarch64 armv7hl ppc ppc64 ppc64le s390 s390x riscv64 loongarch64 src"
	if i := strings.LastIndexByte(name, '.'); i > 0 && slices.Contains(strings.Fields(known), name[i+1:]) {
		return name[:i], name[i+1:]
	}
	return name, ""
}

// CheckName refuses what dnf would take for an option, a pattern, a group or a file.
func (*Manager) CheckName(name string) error {
	if name == "" || strings.Trim(name, digits+letters+"+-._:()") != "" || strings.ContainsAny(name[:1], "-.") || strings.HasSuffix(name, ".rpm") {
		return fmt.Errorf("'%s' is not the name of a package", name)
	}
	return nil
}
