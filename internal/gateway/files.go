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
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	chunkSize   = 256 << 10
	maxOverride = 4 << 20
)

// GetPillar serves wire.FleetServer.
func (g *gateway) GetPillar(ctx context.Context, r *wire.PillarRequest) (*wire.PillarReply, error) {
	peer := peerOf(ctx)
	grains, err := wire.UnpackMap(r.GetGrains(), roster.MaxGrains)
	if err != nil || grains == nil {
		return nil, fmt.Errorf("the grains cannot be used: %w", cmp.Or(err, errors.New("there are none")))
	}
	override, err := wire.UnpackMap(r.GetOverride(), maxOverride)
	if err != nil {
		return nil, fmt.Errorf("the pillar argument cannot be used: %w", err)
	}
	request := decl.PillarRequest{SaltEnv: r.GetSaltenv(), PillarEnv: r.GetPillarenv(), Override: override}
	pillar, err := g.Roster.CompilePillar(ctx, peer.ID, grains, request)
	if err == nil && r.GetRefresh() {
		err = g.Roster.Remember(ctx, peer, grains, pillar)
	}
	if err != nil {
		return nil, err
	}
	packed, err := wire.Pack(pillar)
	return &wire.PillarReply{Pillar: packed}, err
}

// GetManifest serves wire.FleetServer.
func (g *gateway) GetManifest(ctx context.Context, r *wire.ManifestRequest) (*wire.ManifestReply, error) {
	snapshot, err := g.Files.Current(ctx)
	if err != nil {
		return nil, err
	}
	reply := &wire.ManifestReply{Digest: snapshot.Digest}
	if snapshot.Digest != r.GetKnown() {
		reply.Manifest = snapshot.Encoded
	}
	return reply, nil
}

// GetBlobs serves wire.FleetServer.
func (g *gateway) GetBlobs(r *wire.BlobsRequest, stream grpc.ServerStreamingServer[wire.BlobChunk]) error {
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
