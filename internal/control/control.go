// Package control serves the commands on a master's own machine, over a socket that only the master's user can open.
package control

import (
	"context"

	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// Services are the parts of a master that commands reach.
type Services struct {
	Ledger     *ledger.Ledger
	Dispatcher *dispatch.Dispatcher
}

type server struct {
	wire.UnimplementedControlServer
	Services
}

// NewServer returns the gRPC server that commands connect to.
func NewServer(s Services) *grpc.Server {
	g := grpc.NewServer(grpc.MaxRecvMsgSize(wire.MaxPacked), grpc.WaitForHandlers(true))
	wire.RegisterControlServer(g, &server{Services: s})
	return g
}

func (s *server) Submit(ctx context.Context, submission *wire.Submission) (*wire.Receipt, error) {
	return s.Dispatcher.Submit(ctx, submission)
}

func (s *server) Follow(r *wire.FollowRequest, stream grpc.ServerStreamingServer[wire.TargetStatus]) error {
	jid, err := job.ParseID(r.GetJid())
	if err != nil {
		return err
	}
	return s.Dispatcher.Follow(stream.Context(), jid, stream.Send)
}

func (s *server) ListKeys(context.Context, *wire.Done) (*wire.Keys, error) {
	keys, err := s.Ledger.Keys()
	return &wire.Keys{Keys: keys}, err
}

func (s *server) ChangeKeys(ctx context.Context, keys *wire.Keys) (*wire.Keys, error) {
	changed, err := s.Dispatcher.ChangeKeys(ctx, keys.GetKeys())
	return &wire.Keys{Keys: changed}, err
}
