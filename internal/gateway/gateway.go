// Package gateway is the master's door for minions. It trusts nothing that they say, only the key of their connection.
package gateway

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/brine-cm/brine/internal/access"
	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	handshakeTimeout = time.Minute
	maxStreams       = 32
	maxHeaders       = 16 << 10
	// The defaults cost more memory for each of many thousand connections than they gain in speed.
	bufferSize = 4 << 10
	// What a peer can send on a stream that is not being read. Left alone, gRPC grows it to 16 MiB.
	streamWindow     = 64 << 10
	connectionWindow = 4 << 20
)

// Services are the parts of a master that minions reach.
type Services struct {
	Config     *config.Master
	Ledger     *ledger.Ledger
	Roster     *roster.Roster
	Files      *fileserver.Server
	Pillar     *fileserver.Server
	AutoApply  *autoapply.Controller
	Dispatcher *dispatch.Dispatcher
	Gate       *access.Gate
	Log        *slog.Logger
}

type gateway struct {
	wire.UnimplementedFleetServer
	Services
	peers      access.Peers
	enrolments *rate.Limiter
	budget     budget
	shares     sync.Map // of a minion's id to its *share
}

// NewServer returns the gRPC server that minions connect to.
func NewServer(s Services, cluster ed25519.PrivateKey) (*grpc.Server, error) {
	tls, err := identity.ServerTLS(cluster)
	if err != nil {
		return nil, err
	}
	if s.Config.MaxHandshakes == 0 {
		return nil, s.Config.Errorf("max_concurrent_handshakes", "must be at least 1")
	}
	g := &gateway{Services: s, budget: newBudget(), enrolments: rate.NewLimiter(enrolmentsPerSecond, max(1, s.Config.MaxPendingKeys))}
	if g.peers, err = access.ParsePeers(s.Config); err != nil {
		return nil, err
	}
	server := grpc.NewServer(
		grpc.Creds(limitHandshakes(credentials.NewTLS(tls), s.Config.MaxHandshakes)),
		grpc.InTapHandle(g.admit),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return withCode(g.withinShare(server, stream, info, handle))
		}),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.MaxHeaderListSize(maxHeaders),
		grpc.HeaderTableSize(0), // a table would last as long as its connection, which makes few calls
		grpc.MaxRecvMsgSize(wire.MaxMessage),
		grpc.WriteBufferSize(bufferSize),
		grpc.ReadBufferSize(0), // TLS has its own
		grpc.KeepaliveParams(keepalive.ServerParameters{
			Time: wire.KeepaliveInterval, Timeout: wire.KeepaliveTimeout, MaxConnectionIdle: 5 * time.Minute,
		}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: wire.KeepaliveInterval / 2}),
		grpc.WaitForHandlers(true),
	)
	wire.RegisterUpperServer(server, upper{Services: &g.Services})
	server.RegisterService(allStreams(wire.Fleet_ServiceDesc), g)
	return server, nil
}

type peerKey struct{}

// admit is the one gate. It runs before any of a request's body is read.
func (g *gateway) admit(ctx context.Context, info *tap.Info) (context.Context, error) {
	connection, _ := grpcpeer.FromContext(ctx)
	secured, ok := connection.AuthInfo.(credentials.TLSInfo)
	if !ok {
		return nil, status.Error(codes.PermissionDenied, "the connection is not secured")
	}
	peer, err := identity.PeerOf(secured.State)
	if err != nil {
		return nil, status.Error(codes.PermissionDenied, err.Error())
	}
	if info.FullMethodName != wire.Fleet_Enrol_FullMethodName {
		if verdict, err := g.Ledger.KeyStatus(peer); err != nil {
			return nil, status.Error(codes.Unavailable, "the master cannot read its ledger")
		} else if verdict != identity.Accepted {
			return nil, withCode(ledger.ErrNotAccepted)
		}
	}
	return context.WithValue(ctx, peerKey{}, peer), nil
}

func peerOf(ctx context.Context) identity.Peer { return ctx.Value(peerKey{}).(identity.Peer) }

// withCode marks the errors that tell a minion to enrol, or to try again.
func withCode(err error) error {
	switch {
	case errors.Is(err, ledger.ErrNotAccepted):
		return status.Error(codes.Unauthenticated, err.Error())
	case errors.Is(err, sqldb.ErrClosed):
		return status.Error(codes.Unavailable, "the master is stopping")
	case errors.Is(err, sqldb.ErrUnavailable):
		return status.Error(codes.Unavailable, "the master cannot reach its ledger")
	}
	return err
}

// Session serves wire.FleetServer.
func (g *gateway) Session(stream grpc.BidiStreamingServer[wire.Up, wire.Down]) error {
	peer := peerOf(stream.Context())
	// Nothing else ends a stream with a reason while its handler is reading it.
	transport, ok := grpc.ServerTransportStreamFromContext(stream.Context()).(interface{ WriteStatus(*status.Status) error })
	if !ok {
		return errors.New("this build's gRPC cannot end a stream that is being read")
	}
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	end := func(cause error) {
		cancel(cause)
		_ = transport.WriteStatus(status.Convert(withCode(cause))) // it fails only if the stream has gone
	}
	return g.Dispatcher.Serve(ctx, end, peer, pacedSession{stream, g.shareOf(peer.ID)})
}

// Describe serves wire.FleetServer.
func (g *gateway) Describe(stream grpc.ClientStreamingServer[wire.Done, wire.Welcome]) error {
	return stream.SendAndClose(&wire.Welcome{Capability: wire.Capability, Ledger: g.Ledger.ID})
}

// Probe serves wire.FleetServer.
func (*gateway) Probe(context.Context, *wire.Done) (*wire.ProbeReply, error) {
	return &wire.ProbeReply{Version: version.Brine, TimeMs: time.Now().UnixMilli()}, nil
}
