package pkgdb

import "github.com/brine-cm/brine/internal/value"

// Options adjust an operation. Each package manager reads those that it has.
type Options struct {
	// From is apt's release to prefer, or the only repositories that dnf may use.
	From                                   string
	Unauthenticated, Reinstall, Downgrades bool
	OnlyUpgrade, DownloadOnly, Purge       bool
	// Recommends is nil to leave it to the machine's configuration.
	Recommends *bool

	// NewConfig has dpkg replace a configuration file that was edited, which is otherwise kept.
	NewConfig bool
	// Dist lets apt's upgrade add and remove packages.
	Dist bool

	// The rest are dnf's.
	Enable, Disable, Settings []string
	DisableExcludes           string
	IgnoreHolds               bool
	Minimal, NoObsoletes      bool
}

// Target is a package to install or remove. Without a Version, the package manager chooses.
type Target struct{ Name, Version string }

// Offer is what the package index has for a package.
type Offer struct {
	// Candidate is the version that would be installed, or "".
	Candidate string
	// Versions are newest first.
	Versions []string
}

// Change is what would be done to one package. New is "" for a removal.
type Change struct{ Name, New string }

// Refreshed is how fetching the index went.
type Refreshed struct {
	// Summary is what pkg.refresh_db returns.
	Summary value.Value
	// Failed names the parts that could not be fetched, though the command succeeded.
	Failed []string
}
