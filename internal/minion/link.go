package minion

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	dialTimeout = 10 * time.Second
	// Generous, because giving up on a master that is busy with handshakes only makes more of them.
	handshakeTimeout = time.Minute
)

// link is the connection to one master, or to whichever of a failover group answers.
type link struct {
	name      string
	addresses []string
	pinFile   string // in pki_dir, if it is not the minion's
	config    *config.Minion
	log       *slog.Logger
	// patience is how long a request waits for a master that does not answer.
	patience atomic.Int64
	// distrust is told why a master's key was refused. If that ends trust, requests stop waiting.
	trust    context.Context
	distrust func(error)

	mu   sync.Mutex
	conn *grpc.ClientConn
}

func newLinks(c *config.Minion, log *slog.Logger) (links []*link, err error) {
	if c.Masterless() {
		return nil, nil
	}
	var groups [][]string
	switch c.MasterType {
	case "failover":
		groups = [][]string{c.Masters}
	case "str":
		for _, master := range c.Masters {
			groups = append(groups, []string{master})
		}
	default:
		return nil, c.Errorf("master_type", "Brine supports str, failover and disable, not '%s'", c.MasterType)
	}
	if len(c.Masters) == 0 {
		return nil, c.Errorf("master", "names no master; set one, or set file_client: local")
	}
	for _, group := range groups {
		l := &link{config: c, log: log, trust: context.Background(), distrust: func(error) {}}
		for _, master := range group {
			l.addresses = append(l.addresses, withPort(master, c.MasterPort))
		}
		l.name = strings.Join(l.addresses, ",")
		l.patience.Store(int64(c.MasterWait))
		links = append(links, l)
	}
	return links, nil
}

// serveCommand is for a salt-call. Unlike a daemon, it does not wait for someone to put a wrong master key right.
func (l *link) serveCommand(patience time.Duration) {
	l.patience.Store(int64(patience))
	l.trust, l.distrust = context.WithCancelCause(context.Background())
}

func withPort(master string, port int) string {
	if _, _, err := net.SplitHostPort(master); err == nil {
		return master
	}
	return net.JoinHostPort(strings.Trim(master, "[]"), strconv.Itoa(port))
}

func (l *link) connect() (*grpc.ClientConn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		return l.conn, nil
	}
	c := l.config
	key, err := identity.LoadKey(filepath.Join(c.PKIDir, identity.MinionKeyFile))
	if err != nil {
		return nil, err
	}
	pin := identity.Pin{File: filepath.Join(c.PKIDir, cmp.Or(l.pinFile, identity.PinFile)), Finger: strings.Join(c.MasterFinger, " ")}
	tls, err := identity.ClientTLS(c.ID, key, func(master ed25519.PublicKey) error {
		err := pin.Check(master)
		if err != nil {
			l.distrust(err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	l.conn, err = grpc.NewClient("passthrough:///master",
		grpc.WithTransportCredentials(credentials.NewTLS(tls)),
		grpc.WithContextDialer(l.dial),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: l.firstDelay(), Multiplier: 1.6, Jitter: 0.5,
				MaxDelay: max(l.firstDelay(), time.Duration(c.ReconnectMaxMillis)*time.Millisecond),
			},
			MinConnectTimeout: handshakeTimeout,
		}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: wire.KeepaliveInterval, Timeout: wire.KeepaliveTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
	)
	return l.conn, err
}

func (l *link) firstDelay() time.Duration {
	return time.Duration(max(l.config.ReconnectMillis, 10)) * time.Millisecond
}

func (l *link) dial(ctx context.Context, _ string) (conn net.Conn, failures error) {
	for _, address := range l.addresses {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
		if err == nil {
			return conn, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		l.conn.Close()
	}
}

// request waits for a master that is down: the job before this one may just have restarted it.
func (l *link) request(ctx context.Context, request func(wire.FleetClient) error) error {
	patience := time.Duration(l.patience.Load())
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(l.trust, cancel)()
	for {
		err := l.attempt(ctx, request)
		if err == nil {
			l.patience.Store(int64(l.config.MasterWait))
			return nil
		}
		reply, fromMaster := status.FromError(err)
		if !fromMaster {
			return err
		}
		if reply.Code() != codes.Unavailable {
			return fmt.Errorf("the master %s: %s", l.name, reply.Message())
		}
		l.awaitMaster(waiting)
		if err := context.Cause(l.trust); err != nil {
			return fmt.Errorf("cannot trust the master %s: %w", l.name, err)
		}
		if waiting.Err() != nil {
			return fmt.Errorf("the master %s did not answer within %v: %s", l.name, patience, reasonOf(err))
		}
	}
}

// reasonOf leaves out gRPC's framing, which says nothing to an operator.
func reasonOf(err error) string {
	reason := status.Convert(err).Message()
	if quoted, ok := strings.CutPrefix(reason, "connection error: desc = "); ok {
		if inner, err := strconv.Unquote(quoted); err == nil {
			reason = inner
		}
	}
	return strings.TrimPrefix(strings.TrimPrefix(reason, "transport: "), "Error while dialing: ")
}

// awaitMaster returns when there is a connection, or ctx ends. It first waits a
// random time, so that the minions of a master that restarts do not all come back at once.
func (l *link) awaitMaster(ctx context.Context) {
	sleep(ctx, rand.N(l.firstDelay()))
	conn, err := l.connect()
	if err != nil {
		return
	}
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if conn.Connect(); state == connectivity.Shutdown || !conn.WaitForStateChange(ctx, state) {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
