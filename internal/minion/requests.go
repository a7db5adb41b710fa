package minion

import (
	"context"
	"crypto/rand"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/extpillar"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// ask is link.request for a call with one reply.
func ask[Request, Reply any](ctx context.Context, l *link,
	call func(wire.FleetClient, context.Context, Request, ...grpc.CallOption) (Reply, error), request Request,
) (reply Reply, err error) {
	err = l.request(ctx, func(fleet wire.FleetClient) error {
		reply, err = call(fleet, ctx, request)
		return err
	})
	return reply, err
}

func (l *link) pillar(ctx context.Context, grains *value.Map, r decl.PillarRequest, message *wire.PillarRequest) (*value.Map, error) {
	packedGrains, err1 := wire.Pack(grains)
	override, err2 := wire.Pack(r.Override)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	message.Grains, message.Override, message.Saltenv, message.Pillarenv = packedGrains, override, r.SaltEnv, r.PillarEnv
	reply, err := ask(ctx, l, wire.FleetClient.GetPillar, message)
	if err != nil {
		return nil, err
	}
	l.config.Secrets.Add(wire.SecretTexts(reply.GetSecrets())...)
	pillar, err := wire.UnpackMap(reply.GetPillar(), wire.MaxUnpacked)
	return pillar.Clone(), err
}

// MasterTops serves top.Classifier.
func (n *node) MasterTops(ctx context.Context) (*value.Map, error) {
	if n.link == nil {
		return extpillar.Tops(ctx, n.config, n.config.ID)
	}
	var reply *wire.TopsReply
	err := n.link.request(ctx, func(fleet wire.FleetClient) (err error) {
		if reply, err = fleet.GetTops(ctx, &wire.TopsRequest{}); status.Code(err) == codes.Unimplemented {
			return nil // an older master has none
		}
		return err
	})
	if err != nil || len(reply.GetTops()) == 0 {
		return nil, err
	}
	return wire.UnpackMap(reply.GetTops(), wire.MaxUnpacked)
}

// report records with the master a job that the minion started itself.
func (l *link) report(ctx context.Context, fleet wire.FleetClient, spec *wire.Job, result *wire.Result) error {
	l.config.Secrets.Add(wire.SecretTexts(spec.GetSecrets())...)
	masked, err := spec.Masked(l.config.Secrets)
	if err != nil {
		return err
	}
	own := &wire.OwnJob{Job: masked, Result: result}
	if needsGrant(own) {
		if err := upload(ctx, fleet, own); !errors.Is(err, errNoUploads) {
			return err
		}
	}
	_, err = fleet.Report(ctx, own)
	return err
}

// SendEvent returns once the master has stored the event.
func (l *link) SendEvent(ctx context.Context, tag string, data *value.Map) error {
	return l.sendEvent(ctx, rand.Text(), tag, data)
}

// sendEvent is SendEvent for an event that may take several paths. A ledger stores each key once.
func (l *link) sendEvent(ctx context.Context, key, tag string, data *value.Map) error {
	packed, err := wire.Pack(l.config.Secrets.HideMap(data))
	if err == nil {
		_, err = ask(ctx, l, wire.FleetClient.SendEvent, &wire.MinionEvent{Tag: l.config.Secrets.Hide(tag), Data: packed, Key: key})
	}
	return err
}

// Blobs serves files.Upstream.
func (l *link) Blobs(ctx context.Context, digest string, hashes []files.Hash, receive func(files.Hash, io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return l.request(ctx, func(fleet wire.FleetClient) error {
		request := &wire.BlobsRequest{Digest: digest}
		for _, hash := range hashes {
			request.Hashes = append(request.Hashes, hash[:])
		}
		stream, err := fleet.GetBlobs(ctx, request)
		for err == nil && len(hashes) > 0 {
			if err = receive(hashes[0], &blobReader{stream: stream}); err == nil {
				hashes = hashes[1:]
			}
		}
		return err
	})
}

// blobReader reads the next blob of a stream.
type blobReader struct {
	stream grpc.ServerStreamingClient[wire.BlobChunk]
	unread []byte
	ended  bool
}

func (r *blobReader) Read(into []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		chunk, err := r.stream.Recv()
		if errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		r.unread, r.ended = chunk.GetData(), chunk.GetLast()
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
