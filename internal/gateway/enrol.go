package gateway

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/wire"
)

// Anyone who can reach the port can offer keys. After a first burst of max_pending_keys, this many are taken.
const enrolmentsPerSecond = 20

// Enrol serves wire.FleetServer.
func (g *gateway) Enrol(stream grpc.ClientStreamingServer[wire.EnrolRequest, wire.EnrolReply]) error {
	ctx := stream.Context()
	peer, policy := peerOf(ctx), identity.Pending
	if g.Config.AutoAccept {
		policy = identity.Accepted
	}
	before, err := g.Ledger.KeyStatus(peer)
	if err != nil {
		return err
	}
	verdict := before
	if before != policy && before != identity.Accepted && before != identity.Rejected {
		if !g.enrolments.Allow() {
			return status.Error(codes.ResourceExhausted, "too many new keys are being offered; try again later")
		}
		if verdict, err = g.Ledger.Enrol(ctx, peer, policy, g.Config.MaxPendingKeys); err != nil {
			return err
		}
	}
	if verdict == identity.Denied && before != verdict {
		g.Log.Warn("denied a key that claims another key's id", "minion", peer.ID, "fingerprint", identity.Fingerprint(peer.Key))
	}
	return stream.SendAndClose(&wire.EnrolReply{Status: string(verdict)})
}
