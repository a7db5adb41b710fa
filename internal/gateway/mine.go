package gateway

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/wire"
)

// Past this rate a minion's queries wait, because a template that asks in a loop should not fail.
const (
	queriesPerSecond = 100
	queryBurst       = 1000
)

// SyncMine serves wire.FleetServer.
func (g *gateway) SyncMine(ctx context.Context, offer *wire.MineOffer) (*wire.MineWanted, error) {
	peer := peerOf(ctx)
	if err := g.spend(peer.ID); err != nil {
		return nil, err
	}
	wanted, err := g.Ledger.SyncMine(ctx, peer, offer)
	return &wire.MineWanted{Names: wanted}, err
}

// GetMine serves wire.FleetServer.
func (g *gateway) GetMine(ctx context.Context, q *wire.MineQuery) (*wire.MineFindings, error) {
	peer := peerOf(ctx)
	if err := g.shareOf(peer.ID).queries.WaitN(ctx, min(max(1, len(q.GetNames())), queryBurst)); err != nil {
		return nil, err
	}
	expr, err := wire.UnpackWithin(q.GetTarget(), wire.MaxMineTarget)
	if err != nil {
		return nil, fmt.Errorf("the target cannot be used: %w", err)
	}
	return g.Roster.MineFor(peer.ID).FindPacked(ctx, decl.MineQuery{Target: expr, Kind: target.Kind(q.GetTargetType()), Names: q.GetNames()})
}
