package gateway

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

// Probe serves wire.FleetServer.
func (*gateway) Probe(context.Context, *wire.Done) (*wire.ProbeReply, error) {
	return &wire.ProbeReply{Version: version.Brine, TimeMs: time.Now().UnixMilli()}, nil
}
