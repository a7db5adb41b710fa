package minion

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/brine-cm/brine/internal/wire"
)

// Past these limits a job uses a connection of its own, so that the daemon stays small and its session is not crowded.
const (
	maxRelays     = 8
	maxRelayReply = 4 << 20
)

// relayRequest asks the daemon to make one call on its connection to a master.
type relayRequest struct {
	Master  string `json:"master"`
	Method  string `json:"method"`
	Message []byte `json:"message"`
}

type relayResponse struct {
	Message []byte `json:"message"`
}

// isRelayed picks the calls that every state run makes. Each can safely be made twice.
func isRelayed(method string) bool {
	return method == wire.Fleet_GetPillar_FullMethodName || method == wire.Fleet_GetTops_FullMethodName || method == wire.Fleet_GetManifest_FullMethodName
}

// viaDaemon is how a job's process reaches a master. It saves both ends a TLS handshake for each run, by borrowing the
// daemon's connection. After any failure it connects by itself, because the job may have stopped the daemon.
type viaDaemon struct{ link *link }

func (v viaDaemon) Invoke(ctx context.Context, method string, message, reply any, options ...grpc.CallOption) error {
	if isRelayed(method) && v.link.borrows.Load() {
		if v.relay(ctx, method, message.(proto.Message), reply.(proto.Message)) == nil {
			return nil
		}
		v.link.borrows.Store(false)
	}
	conn, err := v.link.connect()
	if err != nil {
		return err
	}
	return conn.Invoke(ctx, method, message, reply, options...)
}

func (v viaDaemon) NewStream(ctx context.Context, stream *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	conn, err := v.link.connect()
	if err != nil {
		return nil, err
	}
	return conn.NewStream(ctx, stream, method, options...)
}

var errNotRelayed = errors.New("the daemon did not make the call")

func (v viaDaemon) relay(ctx context.Context, method string, message, reply proto.Message) error {
	encoded, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	answer, err := askDaemon(ctx, v.link.config, request{Relay: &relayRequest{v.link.name, method, encoded}})
	if err != nil || answer.Relayed == nil {
		return errors.Join(errNotRelayed, err)
	}
	return proto.Unmarshal(answer.Relayed.Message, reply)
}

func (d *daemon) relay(ctx context.Context, r relayRequest) (*relayResponse, error) {
	defer d.relays.Add(-1)
	n := d.nodeAt(r.Master)
	if d.relays.Add(1) > maxRelays || n == nil || !isRelayed(r.Method) {
		return nil, errNotRelayed
	}
	conn, err := n.link.connect()
	if err != nil || conn.GetState() != connectivity.Ready {
		return nil, errNotRelayed
	}
	// An Empty keeps all fields as unknown ones, and so carries any message as it is.
	var message, reply emptypb.Empty
	message.ProtoReflect().SetUnknown(r.Message)
	if err := conn.Invoke(ctx, r.Method, &message, &reply, grpc.MaxCallRecvMsgSize(maxRelayReply)); err != nil {
		return nil, err
	}
	return &relayResponse{reply.ProtoReflect().GetUnknown()}, nil
}
