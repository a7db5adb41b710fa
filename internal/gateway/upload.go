package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

const (
	// The budget has two parts, so that the usual results never queue behind a huge one on a slow link.
	usualUpload = 1 << 20
	usualBudget = 16 << 20
	hugeBudget  = 2 * wire.MaxMessage
	// parcelPatience is how long a minion that has a grant may take over each parcel.
	parcelPatience = 20 * time.Second
)

var errStalled = status.Error(codes.Unavailable, "the upload stalled, and lost its room on the master")

type uploadStream = grpc.BidiStreamingServer[wire.Parcel, wire.Done]

// budget bounds the bytes of the large results that are in the master's memory.
type budget struct{ usual, huge *semaphore.Weighted }

func newBudget() budget {
	return budget{semaphore.NewWeighted(usualBudget), semaphore.NewWeighted(hugeBudget)}
}

// Upload serves wire.FleetServer.
func (g *gateway) Upload(stream uploadStream) error {
	ctx := stream.Context()
	turn := g.shareOf(peerOf(ctx).ID).uploads
	if err := turn.take(ctx); err != nil {
		return err
	}
	defer turn.give()
	return g.budget.receive(stream, func(own bool, data []byte) error { return g.store(ctx, own, data) })
}

func (g *gateway) store(ctx context.Context, own bool, data []byte) error {
	if own {
		var job wire.OwnJob
		err := proto.Unmarshal(data, &job)
		if err == nil {
			_, err = g.Report(ctx, &job)
		}
		return err
	}
	var returned wire.Return
	if err := proto.Unmarshal(data, &returned); err != nil {
		return err
	}
	return g.Dispatcher.Uploaded(ctx, peerOf(ctx), &returned)
}

// receive grants an upload its room, and keeps that until the upload is stored.
func (b budget) receive(stream uploadStream, store func(own bool, data []byte) error) error {
	head, err := nextParcel(stream)
	if err != nil {
		return err
	}
	size, room := head.GetSize(), b.usual
	if size <= 0 || size > wire.MaxMessage || len(head.GetData()) > 0 {
		return fmt.Errorf("an upload starts with its size alone, which is 1 to %d bytes", wire.MaxMessage)
	} else if size > usualUpload {
		room = b.huge
	}
	if err := room.Acquire(stream.Context(), size); err != nil {
		return err
	}
	defer room.Release(size)
	if err := stream.Send(&wire.Done{}); err != nil {
		return err
	}
	data := make([]byte, 0, size)
	for len(data) < cap(data) {
		parcel, err := nextParcel(stream)
		if err != nil {
			return err
		}
		// Whole parcels, so that a trickle cannot keep a grant alive.
		if len(parcel.GetData()) != min(wire.ParcelSize, cap(data)-len(data)) {
			return errors.New("a parcel does not have the size that was announced")
		}
		data = append(data, parcel.GetData()...)
	}
	return store(head.GetOwn(), data)
}

// nextParcel leaves a read behind if it gives up. That ends when the handler returns.
func nextParcel(stream uploadStream) (*wire.Parcel, error) {
	var parcel *wire.Parcel
	read := make(chan error, 1)
	go func() {
		var err error
		parcel, err = stream.Recv()
		read <- err
	}()
	select {
	case err := <-read:
		return parcel, err
	case <-time.After(parcelPatience):
		return nil, errStalled
	}
}
