// Package client is how a command calls the master on its machine.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/wire"
)

const retryDelay = 200 * time.Millisecond

// ErrNoMaster says that no master is listening on the socket.
var ErrNoMaster = errors.New("the master is not running")

// SocketPath is where a master listens for commands.
func SocketPath(c *config.Master) string { return filepath.Join(c.SockDir, "brine.sock") }

// Client is a connection to a master. Pass the errors of its gRPC methods through Explain.
type Client struct {
	wire.ControlClient
	conn     *grpc.ClientConn
	patience time.Duration
}

// Dial connects to the master. The error may be ErrNoMaster.
func Dial(ctx context.Context, c *config.Master) (*Client, error) { return dial(ctx, c, SocketPath(c)) }

// GuestSocketPath is where a master listens for those whose calls pass its gate.
func GuestSocketPath(c *config.Master) string { return filepath.Join(c.SockDir, "guests.sock") }

// DialGuest connects without the rights of the master's own user. A call has those of
// the token in its context, or else those that publisher_acl gives this process's user.
func DialGuest(ctx context.Context, c *config.Master) (*Client, error) {
	return dial(ctx, c, GuestSocketPath(c))
}

// StandingGuest is DialGuest for a daemon, which starts whether or not the master is up. While it is not, calls fail as Unavailable.
func StandingGuest(c *config.Master) (*Client, error) { return connect(c, GuestSocketPath(c), nil) }

// TokenHeader carries a guest's token.
const TokenHeader = "brine-token-bin"

// WithToken returns a context whose calls are made for the token's holder. With an empty token they are nobody's.
func WithToken(ctx context.Context, token string) context.Context {
	return metadata.NewOutgoingContext(ctx, metadata.Pairs(TokenHeader, token))
}

func dial(ctx context.Context, c *config.Master, path string) (*Client, error) {
	first, err := wire.DialUnix(ctx, path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot connect to %s: %w; run this as the user that the master runs as", path, fs.ErrPermission)
	} else if err != nil {
		return nil, fmt.Errorf("%w: nothing listens on %s; start it with '%s', or name its configuration folder with -c",
			ErrNoMaster, path, Command(&c.Minion, "master"))
	}
	return connect(c, path, first)
}

func connect(c *config.Master, path string, first net.Conn) (*Client, error) {
	var used atomic.Bool
	conn, err := grpc.NewClient("passthrough:///master",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			if first != nil && !used.Swap(true) {
				return first, nil
			}
			return wire.DialUnix(ctx, path)
		}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: retryDelay, Multiplier: 1, MaxDelay: retryDelay}, MinConnectTimeout: time.Minute,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
	)
	return &Client{wire.NewControlClient(conn), conn, c.MasterWait}, err
}

// Lower is how a syndic calls its own master.
func (c *Client) Lower() wire.LowerClient { return wire.NewLowerClient(c.conn) }

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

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
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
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
