// Package apt reads dpkg's database and drives apt and dpkg.
package apt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

const statusFile = "/var/lib/dpkg/status"

// ErrUnsupported says that the machine has another package manager.
var ErrUnsupported = errors.New("this machine's package manager is not supported: Brine manages packages only with apt, dnf and yum")

// Manager is apt. It keeps the database for as long as dpkg's file is unchanged. The zero Manager is ready.
type Manager struct {
	mu     sync.Mutex
	loaded host.Info
	db     *pkgdb.Database
}

// Load returns the database as it is now.
func (m *Manager) Load(_ context.Context, h host.Reader) (*pkgdb.Database, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	info, err := h.Stat(statusFile)
	if host.IsAbsent(err) {
		return nil, ErrUnsupported
	} else if err != nil {
		return nil, err
	}
	if m.db != nil && info.Inode == m.loaded.Inode && info.Size == m.loaded.Size && info.Changed.Equal(m.loaded.Changed) {
		return m.db, nil
	}
	content, err := h.ReadFile(statusFile)
	if err != nil {
		return nil, err
	}
	db := parseStatus(string(content))
	if !db.Find("dpkg").Known() { // dpkg is only a guest, as on a SUSE that builds Debian packages
		return nil, ErrUnsupported
	}
	m.loaded, m.db = info, db
	return db, nil
}

func parseStatus(text string) *pkgdb.Database {
	stanzas := strings.Split(text, "\n\n")
	native := []string{"", "all", "any"}
	// As in dpkg, the machine's architecture is that of dpkg itself.
	if i := slices.IndexFunc(stanzas, func(s string) bool { return pkgdb.Field(s, "Package") == "dpkg" }); i >= 0 {
		native = append(native, pkgdb.Field(stanzas[i], "Architecture"))
	}
	db := &pkgdb.Database{Packages: map[string]pkgdb.Package{}, Normalize: func(name string) string {
		if bare, arch, _ := strings.Cut(name, ":"); slices.Contains(native, arch) {
			return bare
		}
		return name
	}}
	for _, stanza := range stanzas {
		if status := strings.Fields(pkgdb.Field(stanza, "Status")); len(status) == 3 {
			name := db.Normalize(pkgdb.Field(stanza, "Package") + ":" + pkgdb.Field(stanza, "Architecture"))
			db.Packages[name] = pkgdb.Package{
				Name: name, Version: pkgdb.Field(stanza, "Version"), Selection: status[0], State: status[2], Stanza: stanza,
			}
		}
	}
	return db
}
