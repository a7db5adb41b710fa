// Package pkgdb holds what the package managers have in common: the database of installed packages, and the terms of a request.
package pkgdb

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Package is an entry of the database, in dpkg's terms. The zero Package is one that is not known.
type Package struct {
	// Name has an architecture only if that is a foreign one.
	Name string
	// Version lists several, oldest first and with commas, for an RPM such as the kernel.
	Version string
	// Selection is install, hold, deinstall or purge. State is installed, config-files, unpacked and so on.
	Selection, State string
	// Stanza holds further fields, as in a control file.
	Stanza string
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
func (p Package) Field(name string) string { return Field(p.Stanza, name) }

// Field returns a field of a control file's stanza, or "".
func Field(stanza, name string) string {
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

// Versions splits a Package's Version.
func Versions(version string) []string {
	return strings.FieldsFunc(version, func(r rune) bool { return r == ',' })
}

// Newest returns the last of a Package's versions.
func Newest(version string) string { return version[strings.LastIndexByte(version, ',')+1:] }

// WithoutEpoch drops the number and colon that a version may begin with.
func WithoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

// Database is the installed packages at one moment.
type Database struct {
	// Normalize drops an architecture from a name, unless it is a foreign one.
	Normalize func(name string) string
	Packages  map[string]Package
}

// Find returns a package by its name.
func (db *Database) Find(name string) Package {
	if p, found := db.Packages[name]; found { // a name may itself end like an architecture
		return p
	}
	return db.Packages[db.Normalize(name)]
}

// InstalledVersion returns "" for a package that is not installed.
func (db *Database) InstalledVersion(name string) string {
	if p := db.Find(name); p.Installed() {
		return p.Version
	}
	return ""
}

// All yields the packages by name.
func (db *Database) All() iter.Seq[Package] {
	return slices.Values(slices.SortedFunc(maps.Values(db.Packages), func(a, b Package) int { return strings.Compare(a.Name, b.Name) }))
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
