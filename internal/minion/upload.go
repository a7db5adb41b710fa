package minion

import (
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

// errNoUploads says that the master is of capability 1, and takes every result unasked.
var errNoUploads = errors.New("the master takes no uploads")

func needsGrant(m proto.Message) bool { return proto.Size(m) > wire.MaxUngranted }

// upload sends a Return or an OwnJob when the master has room for it, and returns once the ledger has it.
func upload(ctx context.Context, fleet wire.FleetClient, result proto.Message) error {
	data, err := proto.Marshal(result)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := fleet.Upload(ctx)
	if err != nil {
		return err
	}
	// If a Send fails, Recv gives the reason.
	_, own := result.(*wire.OwnJob)
	_ = stream.Send(&wire.Parcel{Size: int64(len(data)), Own: own})
	if _, err := stream.Recv(); status.Code(err) == codes.Unimplemented {
		return errNoUploads
	} else if err != nil {
		return err
	}
	for piece := range slices.Chunk(data, wire.ParcelSize) {
		if stream.Send(&wire.Parcel{Data: piece}) != nil {
			break
		}
	}
	if _, err = stream.Recv(); errors.Is(err, io.EOF) {
		return nil
	} else if err == nil {
		return errors.New("the master granted one upload twice")
	}
	return err
}
