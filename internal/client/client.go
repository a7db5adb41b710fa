// Package client is how a command calls the master on its machine.
package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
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
		grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
	)
	return &Client{wire.NewControlClient(conn), conn, c.MasterWait}, err
}

// Lower is how a syndic calls its own master.
func (c *Client) Lower() wire.LowerClient { return wire.NewLowerClient(c.conn) }

// RunFunction starts a runner or a wheel function, such as "runner.jobs.recent", for a user who may be "".
func (c *Client) RunFunction(ctx context.Context, user, function string, args value.Args) (*wire.RunReply, error) {
	call, err := wire.NewCall(function, args)
	if err != nil {
		return nil, err
	}
	return c.Run(ctx, &wire.RunRequest{Job: &wire.Job{Calls: []*wire.Call{call}, User: user}})
}

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }
