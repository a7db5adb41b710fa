package gateway

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

// What one minion may take of the master, over all its connections. Past a rate it waits, and nobody else does.
const (
	requestsPerSecond = 500
	requestBurst      = 10000
	sessionsPerSecond = 2
	sessionBurst      = 50
	// Past these it is told to try again.
	maxRequests = 256
	maxSessions = 4

	maxReading   = 2
	maxDownloads = 4
	// A message counts as one request, and as one more for each time that it holds this many bytes.
	bytesPerRequest = wire.MaxUngranted
)

var errBusy = status.Error(codes.Unavailable, "this minion has too many requests open")

// turns lets as many work at once as it has room for, in the order in which they came.
type turns chan struct{}

func (t turns) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turns) give() { <-t }

// share is one accepted minion's part of the master.
type share struct {
	requests, connects, writes, queries *rate.Limiter
	open, sessions                      atomic.Int32
	reading, downloads, uploads         turns
}

func (g *gateway) shareOf(minion string) *share {
	s, ok := g.shares.Load(minion)
	if !ok {
		s, _ = g.shares.LoadOrStore(minion, &share{
			requests: rate.NewLimiter(requestsPerSecond, requestBurst), connects: rate.NewLimiter(sessionsPerSecond, sessionBurst),
			writes: rate.NewLimiter(writesPerSecond, writeBurst), queries: rate.NewLimiter(queriesPerSecond, queryBurst),
			reading: make(turns, maxReading), downloads: make(turns, maxDownloads), uploads: make(turns, 1),
		})
	}
	return s.(*share)
}

// withinShare runs every call. Nothing of the request has been read yet.
func (g *gateway) withinShare(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if info.FullMethod == wire.Fleet_Enrol_FullMethodName { // anyone can claim the id
		return handle(server, stream)
	}
	ctx := stream.Context()
	s := g.shareOf(peerOf(ctx).ID)
	open, limit, pace := &s.open, int32(maxRequests), s.requests
	if info.FullMethod == wire.Fleet_Session_FullMethodName || info.FullMethod == wire.Upper_Link_FullMethodName {
		open, limit, pace = &s.sessions, maxSessions, s.connects
	}
	defer open.Add(-1)
	if open.Add(1) > limit {
		return errBusy
	}
	if err := pace.Wait(ctx); err != nil {
		return err
	}
	if info.IsClientStream {
		return handle(server, stream)
	}
	request := &oneRequest{ServerStream: stream, share: s}
	defer request.release()
	return handle(server, request)
}

// oneRequest reads its request in its minion's turn, because gRPC shows the size of a message only once
// it is in memory. A large one keeps the turn until it is answered, so a minion has few of those at a time.
type oneRequest struct {
	grpc.ServerStream
	share   *share
	hasTurn bool
}

func (r *oneRequest) RecvMsg(m any) error {
	if err := r.share.reading.take(r.Context()); err != nil {
		return err
	}
	r.hasTurn = true
	if err := r.ServerStream.RecvMsg(m); err != nil {
		return err
	}
	size := proto.Size(m.(proto.Message))
	if size <= wire.ParcelSize {
		r.release()
	}
	return r.share.requests.WaitN(r.Context(), size/bytesPerRequest)
}

func (r *oneRequest) SendMsg(m any) error {
	r.release()
	return r.ServerStream.SendMsg(m)
}

func (r *oneRequest) release() {
	if r.hasTurn {
		r.hasTurn = false
		r.share.reading.give()
	}
}

// pacedSession keeps what a minion sends on its session within its rate.
type pacedSession struct {
	grpc.BidiStreamingServer[wire.Up, wire.Down]
	share *share
}

func (s pacedSession) Recv() (*wire.Up, error) {
	up, err := s.BidiStreamingServer.Recv()
	if err == nil {
		err = s.share.requests.WaitN(s.Context(), 1+proto.Size(up)/bytesPerRequest)
	}
	return up, err
}

// allStreams serves unary methods as streams, which is the same on the wire.
// Otherwise gRPC would read their requests before withinShare could make them wait.
func allStreams(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Streams = slices.Clone(service.Streams)
	for _, method := range service.Methods {
		service.Streams = append(service.Streams, grpc.StreamDesc{
			StreamName: method.MethodName, ServerStreams: true,
			Handler: func(server any, stream grpc.ServerStream) error {
				reply, err := method.Handler(server, stream.Context(), stream.RecvMsg, nil)
				if err != nil {
					return err
				}
				return stream.SendMsg(reply)
			},
		})
	}
	service.Methods = nil
	return &service
}
