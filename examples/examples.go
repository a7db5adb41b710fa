// Package examples holds the state tree and the pillar that "brine demo" applies.
package examples

import "embed"

// Tree holds the folders salt and pillar.
//
//go:embed salt pillar
var Tree embed.FS
