// Package version names this release, and the Salt release that it matches.
package version

const (
	// Brine is this release.
	Brine = "0.1.0"
	// Salt is the release whose behaviour Brine matches.
	Salt = "3006.16"
	// SaltMajor and SaltMinor are the parts of Salt.
	SaltMajor, SaltMinor = 3006, 16
)
