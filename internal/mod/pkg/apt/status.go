// Package apt reads dpkg's database and drives apt and dpkg.
package apt

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/host"
)

const statusFile = "/var/lib/dpkg/status"

// ErrUnsupported says that the machine has another package manager.
var ErrUnsupported = errors.New("this machine's package manager is not supported: Brine manages packages only with apt and dpkg")

// Package is an entry of dpkg's database. The zero Package is one that dpkg does not know.
type Package struct {
	// Name has ":arch" only for a foreign architecture.
	Name, Version string
	// Selection is install, hold, deinstall or purge. State is installed, config-files, unpacked and so on.
	Selection, State string
	stanza           string
}

// Installed reports whether the package is unpacked and configured.
func (p Package) Installed() bool {
	return p.State == "installed" || p.State == "triggers-awaited" || p.State == "triggers-pending"
}

// Removed reports whether only the package's configuration files are left.
func (p Package) Removed() bool { return p.State == "config-files" }

// Known reports whether anything of the package is on the machine.
func (p Package) Known() bool { return p.State != "" && p.State != "not-installed" }

// Held reports whether the package is kept from changing.
func (p Package) Held() bool { return p.Selection == "hold" }

// Field returns a control field, such as Maintainer, or "".
func (p Package) Field(name string) string { return field(p.stanza, name) }

func field(stanza, name string) string {
	var text strings.Builder
	found := false
	for line := range strings.Lines(stanza) {
		switch {
		case found && line[0] == ' ':
			text.WriteString(line)
		case found:
			return strings.TrimSpace(text.String())
		case strings.HasPrefix(line, name) && strings.HasPrefix(line[len(name):], ":"):
			found = true
			text.WriteString(line[len(name)+1:])
		}
	}
	return strings.TrimSpace(text.String())
}

// Database is dpkg's database at one moment.
type Database struct {
	architecture string
	packages     map[string]Package
}

// ParseStatus reads the text of dpkg's status file.
func ParseStatus(text string) *Database {
	db := &Database{packages: map[string]Package{}}
	stanzas := strings.Split(text, "\n\n")
	// As in dpkg, the machine's architecture is that of dpkg itself.
	if i := slices.IndexFunc(stanzas, func(s string) bool { return field(s, "Package") == "dpkg" }); i >= 0 {
		db.architecture = field(stanzas[i], "Architecture")
	}
	for _, stanza := range stanzas {
		if status := strings.Fields(field(stanza, "Status")); len(status) == 3 {
			name := db.Normalize(field(stanza, "Package") + ":" + field(stanza, "Architecture"))
			db.packages[name] = Package{name, field(stanza, "Version"), status[0], status[2], stanza}
		}
	}
	return db
}

// Normalize drops an architecture from a name, unless it is a foreign one.
func (db *Database) Normalize(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); slices.Contains([]string{"", "all", "any", db.architecture}, arch) {
		return bare
	}
	return name
}

// Find returns a package by its name.
func (db *Database) Find(name string) Package { return db.packages[db.Normalize(name)] }

// InstalledVersion returns "" for a package that is not installed.
func (db *Database) InstalledVersion(name string) string {
	if p := db.Find(name); p.Installed() {
		return p.Version
	}
	return ""
}

// All yields the packages by name.
func (db *Database) All() iter.Seq[Package] {
	return slices.Values(slices.SortedFunc(maps.Values(db.packages), func(a, b Package) int { return strings.Compare(a.Name, b.Name) }))
}

// Provider returns an installed package that provides a virtual one, or "".
func (db *Database) Provider(virtual string) string {
	for p := range db.All() {
		for provided := range strings.SplitSeq(p.Field("Provides"), ",") {
			if name, _, _ := strings.Cut(strings.TrimSpace(provided), " "); name == virtual && p.Installed() {
				return p.Name
			}
		}
	}
	return ""
}

// Cache keeps the database for as long as dpkg's file is unchanged. The zero Cache is ready.
type Cache struct {
	mu     sync.Mutex
	loaded host.Info
	db     *Database
}

// Load returns the database as it is now.
func (c *Cache) Load(h host.Reader) (*Database, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	info, err := h.Stat(statusFile)
	if host.IsAbsent(err) {
		return nil, ErrUnsupported
	} else if err != nil {
		return nil, err
	}
	if c.db != nil && info.Inode == c.loaded.Inode && info.Size == c.loaded.Size && info.Changed.Equal(c.loaded.Changed) {
		return c.db, nil
	}
	content, err := h.ReadFile(statusFile)
	if err != nil {
		return nil, err
	}
	db := ParseStatus(string(content))
	if db.architecture == "" { // dpkg is only a guest, as on a Fedora that builds Debian packages
		return nil, ErrUnsupported
	}
	c.loaded, c.db = info, db
	return db, nil
}
