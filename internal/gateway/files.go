package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	chunkSize   = 256 << 10
	maxOverride = 4 << 20
)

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
	view, _ := g.heldBack(ctx, r.GetScheduled())
	snapshot, err := g.pillarSnapshot(peer.ID, job.ID(r.GetJid()), view)
	if err != nil {
		return nil, err
	}
	pillar, err := g.Roster.ServePillar(ctx, snapshot, peer.ID, grains, request)
	if err == nil && r.GetRefresh() {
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

// GetTops serves wire.FleetServer.
func (g *gateway) GetTops(ctx context.Context, _ *wire.TopsRequest) (*wire.TopsReply, error) {
	tops, err := g.Roster.MasterTops(ctx, peerOf(ctx).ID)
	if tops == nil {
		return &wire.TopsReply{}, err
	}
	packed, err := wire.Pack(tops)
	return &wire.TopsReply{Tops: packed}, err
}

// heldBack keeps a minion's own schedule from taking a change that a rollout has not brought it yet.
func (g *gateway) heldBack(ctx context.Context, scheduled bool) (*wire.View, bool) {
	if !scheduled {
		return nil, false
	}
	good, waits := g.AutoApply.LastGood(ctx, peerOf(ctx).ID)
	return &wire.View{Files: good.Files, Pillar: good.Pillar}, waits
}

// pillarSnapshot returns the pillar roots that a job names, or else the view, or nil for those that are there now. A minion
// never names a snapshot itself, because an older one may give it secrets that it has since lost.
func (g *gateway) pillarSnapshot(minion string, jid job.ID, view *wire.View) (decl.Files, error) {
	if jid != "" {
		spec, err := g.Ledger.AwaitedJob(jid, minion)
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

// fileSnapshot lets a job sent by hand that has outlasted its snapshot go on with the files as they are. A revision's cannot.
func (g *gateway) fileSnapshot(ctx context.Context, view *wire.View) (*fileserver.Snapshot, error) {
	if view.GetFiles() != "" {
		if snapshot, err := g.Files.Snapshot(view.GetFiles()); err == nil || view.GetPillar() != "" {
			return snapshot, err
		}
	}
	return g.Files.Current(ctx)
}

// GetManifest serves wire.FleetServer.
func (g *gateway) GetManifest(ctx context.Context, r *wire.ManifestRequest) (*wire.ManifestReply, error) {
	view, heldBack := g.heldBack(ctx, r.GetScheduled())
	snapshot, err := g.fileSnapshot(ctx, cmp.Or(r.GetView(), view))
	if err != nil {
		return nil, err
	}
	reply := &wire.ManifestReply{Digest: snapshot.Digest, AutoApply: g.AutoApply.Configured(), HeldBack: heldBack}
	if snapshot.Digest != r.GetKnown() {
		reply.Manifest = snapshot.Encoded
	}
	return reply, nil
}

// GetBlobs serves wire.FleetServer.
func (g *gateway) GetBlobs(r *wire.BlobsRequest, stream grpc.ServerStreamingServer[wire.BlobChunk]) error {
	turn := g.shareOf(peerOf(stream.Context()).ID).downloads
	if err := turn.take(stream.Context()); err != nil {
		return err
	}
	defer turn.give()
	snapshot, err := g.Files.Snapshot(r.GetDigest())
	for _, hash := range r.GetHashes() {
		if err != nil {
			break
		}
		if len(hash) != len(files.Hash{}) {
			return errors.New("a hash is malformed")
		}
		err = sendBlob(snapshot, files.Hash(hash), stream)
	}
	return err
}

func sendBlob(snapshot *fileserver.Snapshot, hash files.Hash, stream grpc.ServerStreamingServer[wire.BlobChunk]) error {
	content, err := snapshot.Open(stream.Context(), hash)
	if err != nil {
		return err
	}
	defer content.Close()
	for last := false; !last && err == nil; {
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(content, chunkSize)); err == nil {
			last = len(data) < chunkSize
			err = stream.Send(&wire.BlobChunk{Data: data, Last: last})
		}
	}
	return err
}
