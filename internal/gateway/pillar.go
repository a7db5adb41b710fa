package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const maxOverride = 4 << 20

// GetPillar serves wire.FleetServer.
func (g *gateway) GetPillar(ctx context.Context, r *wire.PillarRequest) (*wire.PillarReply, error) {
	peer := peerOf(ctx)
	grains, packedGrains, err := grainsOf(peer.ID, r.GetGrains())
	if err != nil {
		return nil, fmt.Errorf("the grains cannot be used: %w", err)
	}
	override, err := wire.UnpackMap(r.GetOverride(), maxOverride)
	if err != nil {
		return nil, fmt.Errorf("the pillar argument cannot be used: %w", err)
	}
	request := decl.PillarRequest{SaltEnv: r.GetSaltenv(), PillarEnv: r.GetPillarenv(), Override: override}
	snapshot, err := g.pillarSnapshot(ctx, r)
	if err != nil {
		return nil, err
	}
	pillar, err := g.Roster.ServePillar(ctx, snapshot, peer.ID, grains, request)
	// Jobs, allow_tgt and access rules pick minions by the pillar that is kept, so it is never one that the minion has shaped.
	if err == nil && r.GetRefresh() && override.Len() == 0 && r.GetJid() == "" && !r.GetScheduled() {
		err = g.Roster.Remember(ctx, peer, packedGrains, pillar)
	}
	if err != nil {
		return nil, err
	}
	return &wire.PillarReply{Pillar: pillar.Packed, Secrets: wire.SecretBytes(pillar.Secrets)}, nil
}

// grainsOf unpacks what a minion sent. It packs them again only if they hold another id than the minion's, or padding.
func grainsOf(minion string, packed []byte) (*value.Map, []byte, error) {
	grains, err := wire.UnpackMap(packed, roster.MaxGrains)
	if err != nil || grains == nil {
		return nil, nil, cmp.Or(err, errors.New("there are none"))
	}
	if id, _ := grains.Get("id").(value.String); string(id) != minion || len(packed) > roster.MaxGrains {
		grains.Set("id", value.String(minion))
		packed, err = wire.Pack(grains)
	}
	return grains, packed, err
}

// pillarSnapshot returns the pillar roots that a job names or a rollout holds the minion to, or nil for those that are there now.
// A minion never names a snapshot itself, because an older one may give it secrets that it has since lost.
func (g *gateway) pillarSnapshot(ctx context.Context, r *wire.PillarRequest) (decl.Files, error) {
	view, _, err := g.heldBack(ctx, r.GetScheduled())
	if err != nil {
		return nil, err
	}
	if jid := job.ID(r.GetJid()); jid != "" {
		spec, err := g.Ledger.AwaitedJob(jid, peerOf(ctx).ID)
		if err != nil {
			return nil, err
		}
		view = spec.GetView()
	}
	if view.GetPillar() == "" {
		return nil, nil
	}
	snapshot, err := g.Pillar.Snapshot(view.GetPillar())
	if err != nil {
		return nil, err
	}
	return snapshot.Files(), nil
}

// GetTops serves wire.FleetServer.
func (g *gateway) GetTops(ctx context.Context, _ *wire.TopsRequest) (*wire.TopsReply, error) {
	tops, err := g.Roster.MasterTops(ctx, peerOf(ctx).ID)
	if tops == nil {
		return &wire.TopsReply{}, err
	}
	packed, err := wire.Pack(tops)
	return &wire.TopsReply{Tops: packed}, err
}
