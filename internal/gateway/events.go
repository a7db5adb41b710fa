package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// What one minion may write to the ledger unasked.
const (
	writesPerSecond = 100
	writeBurst      = 5000
	maxTag          = 1024
	maxEvent        = 1 << 20
	maxOwnJob       = 8 << 20
)

// spend takes one write from the minion's allowance.
func (g *gateway) spend(minion string) error {
	if !g.shareOf(minion).writes.Allow() {
		return status.Errorf(codes.ResourceExhausted, "this minion is past its limit of %d events, reports and changes to the mine a second", writesPerSecond)
	}
	return nil
}

// SendEvent serves wire.FleetServer.
func (g *gateway) SendEvent(ctx context.Context, event *wire.MinionEvent) (*wire.Done, error) {
	peer := peerOf(ctx)
	if err := cmp.Or(g.spend(peer.ID), checkTag(peer.ID, event.GetTag())); err != nil {
		return nil, err
	}
	if key := event.GetKey(); key == "" || len(key) > 64 {
		return nil, errors.New("an event needs a key of 1 to 64 bytes")
	}
	data, err := wire.UnpackMap(event.GetData(), maxEvent)
	if err != nil {
		return nil, fmt.Errorf("the event's data cannot be used: %w", err)
	}
	return &wire.Done{}, g.Ledger.AddMinionEvent(ctx, peer, event.GetKey(), event.GetTag(), g.Config.Secrets.HideMap(data))
}

// checkTag keeps a minion from firing the master's tags, or those of another minion.
func checkTag(minion, tag string) error {
	if tag == "" || len(tag) > maxTag || strings.ContainsFunc(tag, unicode.IsControl) {
		return fmt.Errorf("an event's tag is 1 to %d bytes without control characters", maxTag)
	}
	part := append(strings.Split(strings.TrimLeft(tag, "/"), "/"), "", "", "", "")
	var allowed bool
	switch area := part[0] + "/" + part[1]; {
	case area == "salt/beacon":
		allowed = part[2] == minion
	case area == "salt/state_result":
		allowed = part[3] == minion
	case area == "salt/job":
		allowed = part[3] == "prog" && part[4] == minion && !strings.Contains(tag, "/ret/") && !strings.HasSuffix(tag, "/new")
	case part[0] == "salt":
		allowed = !slices.Contains([]string{
			"auth", "key", "minion", "run", "wheel", "batch", "presence", "syndic", "reactors", "fileserver", "netapi", "cloud", "stats",
		}, part[1])
	default:
		allowed = part[0] != "brine" && part[0] != "syndic" && area != "minion/refresh" && tag != "minion_start" && tag != "syndic_start"
	}
	if !allowed {
		return fmt.Errorf("the tag %q is reserved for the master or for another minion", tag)
	}
	return nil
}

// Report serves wire.FleetServer.
func (g *gateway) Report(ctx context.Context, own *wire.OwnJob) (*wire.Done, error) {
	peer, spec := peerOf(ctx), own.GetJob()
	_, err := job.ParseID(spec.GetJid())
	if err = cmp.Or(g.spend(peer.ID), err, own.GetResult().Check()); err != nil {
		return nil, err
	}
	if proto.Size(spec) > maxOwnJob {
		return nil, fmt.Errorf("the job's arguments are %w", wire.ErrTooLarge)
	}
	spec.TargetType, spec.View, spec.Peer, spec.Returners = "glob", nil, "", nil
	if spec.Target, err = wire.Pack(value.String(peer.ID)); err != nil {
		return nil, err
	}
	if spec, err = spec.Masked(g.Config.Secrets); err != nil {
		return nil, err
	}
	own.GetResult().Mask(g.Config.Secrets)
	return &wire.Done{}, g.Ledger.RecordOwn(ctx, peer, spec, own.GetResult())
}
