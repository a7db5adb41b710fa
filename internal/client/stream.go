package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

// ErrStop ends a stream early without an error.
var ErrStop = errors.New("stop")

// Stream hands each message of a stream to receive. If the master restarts, it
// waits up to master_wait_seconds and opens the stream again.
func Stream[T any](ctx context.Context, c *Client, open func(context.Context) (grpc.ServerStreamingClient[T], error), receive func(*T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for lastSeen := time.Now(); ; {
		stream, err := open(ctx)
		for opened := err == nil; opened && err == nil; lastSeen = time.Now() {
			var message *T
			if message, err = stream.Recv(); err == nil {
				err = receive(message)
			}
		}
		if errors.Is(err, io.EOF) || errors.Is(err, ErrStop) {
			return nil
		}
		if status.Code(err) != codes.Unavailable || time.Since(lastSeen) > c.patience {
			return cmp.Or(ctx.Err(), Explain(err))
		}
		if !pause.For(ctx, retryDelay) {
			return ctx.Err()
		}
	}
}

// Await reports each of the minions once, when its part of the job has ended or it has gone silent.
func (c *Client) Await(ctx context.Context, receipt *wire.Receipt, report func(*wire.TargetStatus) error) error {
	awaited := map[string]bool{}
	for _, minion := range receipt.GetMinions() {
		awaited[minion] = true
	}
	follow := func(ctx context.Context) (grpc.ServerStreamingClient[wire.TargetStatus], error) {
		return c.Follow(ctx, &wire.FollowRequest{Jid: receipt.GetJid()})
	}
	return Stream(ctx, c, follow, func(target *wire.TargetStatus) error {
		if !awaited[target.GetMinion()] || target.GetResult().Outcome().State.Open() && !target.GetSilent() {
			return nil
		}
		delete(awaited, target.GetMinion())
		if err := report(target); err != nil || len(awaited) > 0 {
			return err
		}
		return ErrStop
	})
}
