package gateway

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/autosign"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/wire"
)

// Anyone who can reach the port can offer keys. After a first burst of max_pending_keys, this many are taken.
const enrolmentsPerSecond = 20

// Enrol serves wire.FleetServer.
func (g *gateway) Enrol(stream grpc.ClientStreamingServer[wire.EnrolRequest, wire.EnrolReply]) error {
	ctx := stream.Context()
	peer := peerOf(ctx)
	before, err := g.Ledger.KeyStatus(peer)
	verdict := before
	if err == nil && before != identity.Accepted && before != identity.Rejected {
		verdict, err = g.decide(ctx, peer, before)
	}
	if err != nil {
		return err
	}
	if verdict == identity.Denied && before != verdict {
		g.Log.Warn("denied a key that claims another key's id", "minion", peer.ID, "fingerprint", identity.Fingerprint(peer.Key))
	}
	return stream.SendAndClose(&wire.EnrolReply{Status: string(verdict)})
}

func (g *gateway) decide(ctx context.Context, peer identity.Peer, before identity.Status) (identity.Status, error) {
	decision, err := autosign.Decide(g.Config, peer, wire.OfferedGrains(ctx))
	if proof := wire.OfferedSaltProof(ctx); proof != nil && decision.Status == identity.Pending && err == nil {
		if accepted, err := g.Ledger.EnrolBySaltKey(ctx, peer, proof); accepted || err != nil {
			return identity.Accepted, err
		}
	}
	if decision.Status == before {
		return before, nil
	}
	if !g.enrolments.Allow() {
		return "", status.Error(codes.ResourceExhausted, "too many new keys are being offered; try again later")
	}
	if err != nil {
		g.Log.Warn("a rule for new keys cannot be used", "minion", peer.ID, "error", err)
	}
	verdict, err := g.Ledger.Enrol(ctx, peer, decision.Status, g.Config.MaxPendingKeys)
	if err == nil && verdict == identity.Accepted {
		if err := decision.Spend(); err != nil {
			g.Log.Error("cannot remove the file that admitted a key", "minion", peer.ID, "error", err)
		}
	}
	return verdict, err
}
