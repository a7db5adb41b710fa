// Package wire is the protocol between minions, masters and commands.
package wire

import "time"

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative findings.proto health.proto job.proto mine.proto fleet.proto control.proto syndic.proto

// Capability is the level of the protocol that this release speaks. It grows by
// one with each addition that a peer must know of before it is used.
const Capability = 2

const (
	// MaxPacked bounds one packed value, such as a job's result or a minion's pillar.
	MaxPacked = 32 << 20
	// MaxUnpacked bounds the same value before compression.
	MaxUnpacked = 128 << 20
	// MaxFindings bounds what a state run reports beside its result.
	MaxFindings = 2 << 20
	// MaxMessage bounds a whole message.
	MaxMessage = MaxPacked + MaxFindings + 1<<20
	// MaxUngranted is the size above which a result waits for the master to grant it room.
	MaxUngranted = 16 << 10
	// ParcelSize is the size of each piece of such a result but the last.
	ParcelSize = 128 << 10
)

// Each end of a connection pings after this much silence, and hangs up if the ping goes unanswered for so long.
const (
	KeepaliveInterval = 30 * time.Second
	KeepaliveTimeout  = 30 * time.Second
)

// Window is what a client lets a master send ahead. A fixed one keeps gRPC from pinging after each message, to measure the link.
const Window = 8 << 20
