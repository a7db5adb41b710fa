package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/wire"
)

const chunkSize = 256 << 10

// heldBack keeps a minion's own schedule from taking a change that a rollout has not brought it yet.
func (g *gateway) heldBack(ctx context.Context, scheduled bool) (_ *wire.View, waits bool, _ error) {
	if !scheduled {
		return nil, false, nil
	}
	good, waits, err := g.AutoApply.LastGood(ctx, peerOf(ctx).ID)
	return &wire.View{Files: good.Files, Pillar: good.Pillar}, waits, err
}

// fileSnapshot lets a job sent by hand that has outlasted its snapshot go on with the files as they are. A revision's cannot.
func (g *gateway) fileSnapshot(ctx context.Context, view *wire.View) (*fileserver.Snapshot, error) {
	if view.GetFiles() != "" {
		if snapshot, err := g.Files.Snapshot(view.GetFiles()); !errors.Is(err, fs.ErrNotExist) || view.GetPillar() != "" {
			return snapshot, err
		}
	}
	return g.Files.Current(ctx)
}

// GetManifest serves wire.FleetServer.
func (g *gateway) GetManifest(ctx context.Context, r *wire.ManifestRequest) (*wire.ManifestReply, error) {
	view, heldBack, err := g.heldBack(ctx, r.GetScheduled())
	if err != nil {
		return nil, err
	}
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
