// Package control serves the commands on a master's own machine, over one socket for its own user, and one for guests.
package control

import (
	"context"
	"errors"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/access"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/metrics"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Services are the parts of a master that commands reach.
type Services struct {
	Ledger     *ledger.Ledger
	Dispatcher *dispatch.Dispatcher
	Runners    *runner.Runners
	Metrics    *metrics.Metrics
	Gate       *access.Gate
	Logins     *access.Logins
	// SudoACL holds those who use sudo to publisher_acl. OpenHooks lets anyone fire a hook's event.
	SudoACL, OpenHooks bool
	// Git and the cluster key's Fingerprint are for "brine doctor".
	Git         []*gitfs.Set
	Fingerprint string
}

type server struct {
	wire.UnimplementedControlServer
	Services
}

// NewServer returns the gRPC server that commands connect to.
func NewServer(s Services) *grpc.Server {
	g := newServer()
	wire.RegisterControlServer(g, &server{Services: s})
	return g
}

func newServer(options ...grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(wire.MaxPacked), grpc.WaitForHandlers(true),
		grpc.StaticStreamWindowSize(requestWindow), grpc.StaticConnWindowSize(wire.Window),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			reply, err := handle(ctx, request)
			return reply, withCode(err)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return withCode(handle(server, stream))
		}))...)
}

// requestWindow is what a command can send on a stream that is not being read.
const requestWindow = 256 << 10

// withCode marks the errors that salt-api and the commands tell apart.
func withCode(err error) error {
	switch {
	case errors.Is(err, access.ErrUnknown):
		return status.Error(codes.Unauthenticated, err.Error())
	case errors.Is(err, access.ErrDenied):
		return status.Error(codes.PermissionDenied, err.Error())
	case errors.Is(err, access.ErrTooManyLogins):
		return status.Error(codes.ResourceExhausted, err.Error())
	case errors.Is(err, ledger.ErrNoJob):
		return status.Error(codes.NotFound, err.Error())
	case errors.Is(err, sqldb.ErrInDoubt): // trying again could run a job twice
		return status.Error(codes.Internal, err.Error())
	case errors.Is(err, sqldb.ErrUnavailable):
		return status.Error(codes.Aborted, err.Error())
	}
	return err
}

// NewRefusal returns a server that answers every command with the reason why the master cannot start yet.
func NewRefusal(reason error) *grpc.Server {
	return grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if method, _ := grpc.MethodFromServerStream(stream); method == wire.Control_Ready_FullMethodName {
			return stream.SendMsg(&wire.Readiness{Pid: int64(os.Getpid()), Obstacle: reason.Error()})
		}
		return status.Error(codes.Unavailable, reason.Error())
	}))
}

func (s *server) Submit(ctx context.Context, submission *wire.Submission) (*wire.Receipt, error) {
	user := submission.GetJob().GetUser()
	if sudoer, ok := strings.CutPrefix(user, "sudo_"); ok && s.SudoACL {
		grant, err := s.Gate.Publishers.Grant(sudoer)
		if err != nil {
			return nil, err
		}
		grant.User = user
		return s.Gate.Submit(ctx, grant, submission, "")
	}
	if err := s.Gate.Publishers.Bars(user, submission.GetJob()); err != nil {
		return nil, err
	}
	return s.Dispatcher.Submit(ctx, submission)
}

func (s *server) Follow(r *wire.FollowRequest, stream grpc.ServerStreamingServer[wire.TargetStatus]) error {
	return s.follow(stream.Context(), r, stream.Send)
}

func (s *server) follow(ctx context.Context, r *wire.FollowRequest, send func(*wire.TargetStatus) error) error {
	jid, err := job.ParseID(r.GetJid())
	if err != nil {
		return err
	}
	if r.GetStatesOnly() {
		return s.Dispatcher.FollowStates(ctx, jid, send)
	}
	return s.Dispatcher.Follow(ctx, jid, send)
}

func (s *server) Run(ctx context.Context, r *wire.RunRequest) (*wire.RunReply, error) {
	return s.Runners.Start(ctx, r.GetJob(), r.GetAsync(), "")
}

func (s *server) Events(r *wire.EventsRequest, stream grpc.ServerStreamingServer[wire.Event]) error {
	return s.events(stream.Context(), r, stream.Send, func(string, *value.Map) bool { return true })
}

// events sends those that pass shows, which may also change their data.
func (s *server) events(ctx context.Context, r *wire.EventsRequest, send func(*wire.Event) error, shows func(tag string, data *value.Map) bool) (err error) {
	after := r.GetAfter()
	if r.After == nil {
		if after, err = s.Ledger.LastEvent(); err != nil {
			return err
		}
	}
	if err := send(&wire.Event{Seq: after}); err != nil {
		return err
	}
	return s.Ledger.Tail(ctx, after, func(event ledger.Event) error {
		if !glob.Match(r.GetTag(), event.Tag) {
			return nil
		}
		data, err := s.Ledger.EventData(event)
		var packed []byte
		if errors.Is(err, sqldb.ErrUnavailable) {
			return err
		} else if !shows(event.Tag, data) {
			return nil
		} else if err == nil {
			packed, err = wire.Pack(data)
		}
		if err != nil {
			packed, _ = wire.Pack(value.MapOf("error", "this event cannot be read: "+err.Error())) // short text always packs
		}
		return send(&wire.Event{Seq: event.Seq, Tag: event.Tag, Data: packed})
	})
}

func (s *server) ListKeys(context.Context, *wire.Done) (*wire.Keys, error) {
	keys, err := s.Ledger.Keys()
	return &wire.Keys{Keys: keys}, err
}

func (s *server) ChangeKeys(ctx context.Context, keys *wire.Keys) (*wire.Keys, error) {
	changed, err := s.Dispatcher.ChangeKeys(ctx, keys.GetKeys())
	return &wire.Keys{Keys: changed}, err
}

func (s *server) ImportSaltKeys(ctx context.Context, keys *wire.Keys) (*wire.Keys, error) {
	waiting, err := s.Ledger.ImportSaltKeys(ctx, keys.GetKeys())
	return &wire.Keys{Keys: waiting}, err
}
