// Package version names this release, and the Salt release that it matches.
package version

// Brine is this release. It is a variable only so that packaging/build can have the linker set it.
var Brine = "0.1.0"

const (
	// Salt is the release whose behaviour Brine matches.
	Salt = "3006.16"
	// SaltMajor and SaltMinor are the parts of Salt.
	SaltMajor, SaltMinor = 3006, 16
)
