package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/access"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/wire"
)

const maxPeerWait = time.Hour

// Publish serves wire.FleetServer.
func (g *gateway) Publish(p *wire.Publication, stream grpc.ServerStreamingServer[wire.PeerReturn]) error {
	ctx := stream.Context()
	minion := peerOf(ctx).ID
	if err := cmp.Or(g.spend(minion), checkPublication(p)); err != nil {
		return err
	}
	patience := min(time.Duration(p.GetTimeoutMs())*time.Millisecond, maxPeerWait)
	started, err := g.startFor(ctx, minion, p, patience)
	if errors.Is(err, access.ErrDenied) {
		g.Log.Warn("refused a minion's publication; see the settings peer and peer_run", "reason", err)
	}
	if err != nil || started.GetResult() == nil && started.GetJid() == "" {
		return err
	}
	if err := stream.Send(&wire.PeerReturn{Jid: started.GetJid(), Result: started.GetResult()}); err != nil || started.GetJid() == "" {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = g.Dispatcher.Follow(waiting, job.ID(started.GetJid()), func(status *wire.TargetStatus) error {
		if !status.GetReturned() {
			return nil
		}
		status.Result.Findings = nil
		return stream.Send(&wire.PeerReturn{Jid: started.GetJid(), Minion: status.GetMinion(), Result: status.GetResult()})
	})
	if waiting.Err() != nil {
		return ctx.Err()
	}
	return err
}

const maxPeerReturners = 8

func checkPublication(p *wire.Publication) error {
	switch key := p.GetKey(); {
	case key == "" || len(key) > 64:
		return errors.New("a publication needs a key of 1 to 64 bytes")
	case proto.Size(p) > maxOwnJob:
		return fmt.Errorf("the job's arguments are %w", wire.ErrTooLarge)
	case len(p.GetReturners()) > maxPeerReturners:
		return fmt.Errorf("a publication names at most %d returners", maxPeerReturners)
	case strings.HasPrefix(p.GetCall().GetFunction(), "publish."):
		return errors.New("a minion cannot have another one publish")
	}
	return nil
}

func (g *gateway) startFor(ctx context.Context, minion string, p *wire.Publication, patience time.Duration) (*wire.RunReply, error) {
	grant, origin := g.peers.Grant(minion), minion+"/publish/"+p.GetKey()
	spec := &wire.Job{Calls: []*wire.Call{p.GetCall()}, Peer: minion, TimeoutMs: patience.Milliseconds()}
	if p.GetTarget() == nil {
		return g.Gate.Run(ctx, grant, spec, false, origin)
	}
	if _, err := wire.UnpackWithin(p.GetTarget(), wire.MaxMineTarget); err != nil {
		return nil, fmt.Errorf("the target cannot be used: %w", err)
	}
	spec.Target, spec.TargetType = p.GetTarget(), string(target.Kind(p.GetTargetType()).ExactInPillar())
	if names := p.GetReturners(); len(names) > 0 {
		spec.Returners = &wire.Returners{Names: names}
	}
	receipt, err := g.Gate.Submit(ctx, grant, &wire.Submission{Job: spec}, origin)
	return &wire.RunReply{Jid: receipt.GetJid()}, err
}
