package minion

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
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
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	dialTimeout = 10 * time.Second
	// Generous, because giving up on a master that is busy with handshakes only makes more of them.
	handshakeTimeout = time.Minute
)

// link is the connection to one master.
type link struct {
	name    string // its address
	pinFile string // in pki_dir, if it is not the minion's
	// others are the minion's other masters, and standIn is the one that last answered in this one's place.
	others  []*link
	standIn atomic.Pointer[link]
	config  *config.Minion
	log     *slog.Logger
	// isCommand says that somebody is waiting at a terminal, and complaint is why the master was last not reached.
	isCommand bool
	complaint atomic.Pointer[string]
	// borrows says that this is a job's process, and that the daemon's connection has not failed it yet.
	borrows atomic.Bool
	// patience is how long a request waits for a master that does not answer.
	patience atomic.Int64
	// distrust is told why a master's key was refused. If that ends trust, requests stop waiting.
	trust    context.Context
	distrust func(error)

	mu     sync.Mutex
	conn   *grpc.ClientConn
	socket net.Conn // the one that was dialled last
}

func newLinks(c *config.Minion, log *slog.Logger) (links []*link, err error) {
	if c.Masterless() {
		return nil, nil
	}
	if c.MasterType != "str" && c.MasterType != "failover" {
		return nil, c.Errorf("master_type", "Brine supports str, failover and disable, not '%s'", c.MasterType)
	}
	if len(c.Masters) == 0 {
		return nil, c.Errorf("master", "names no master; set one, or set file_client: local")
	}
	for _, master := range c.Masters {
		l := &link{name: withPort(master, c.MasterPort), config: c, log: log, trust: context.Background(), distrust: func(error) {}}
		if slices.ContainsFunc(links, func(other *link) bool { return other.name == l.name }) {
			continue
		}
		l.patience.Store(int64(c.MasterWait))
		for _, other := range links {
			l.others, other.others = append(l.others, other), append(other.others, l)
		}
		links = append(links, l)
	}
	return links, nil
}

// serveCommand is for a salt-call. Unlike a daemon, it does not wait for someone to put a wrong master key right.
func (l *link) serveCommand(patience time.Duration) {
	l.isCommand = true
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
	key, err := identity.LoadKey(identity.MinionKeyPath(c.PKIDir))
	if err != nil {
		return nil, err
	}
	pin := identity.Pin{File: filepath.Join(c.PKIDir, cmp.Or(l.pinFile, identity.PinFile)), Finger: strings.Join(c.MasterFinger, " "), Master: l.name, Several: len(l.others) > 0}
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
		grpc.WithStaticStreamWindowSize(wire.Window), grpc.WithStaticConnWindowSize(wire.Window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxMessage)),
	)
	return l.conn, err
}

func (l *link) firstDelay() time.Duration {
	return time.Duration(max(l.config.ReconnectMillis, 10)) * time.Millisecond
}

func (l *link) dial(ctx context.Context, _ string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", l.name)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket = socket; err != nil {
		return nil, l.explainDial(err)
	}
	return socket, nil
}

// hangUp fails all that waits for the master. The next request dials again.
func (l *link) hangUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket != nil {
		l.socket.Close()
	}
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		l.conn.Close()
	}
}

type atOnceKey struct{}

// atOnce makes requests that are for one master alone, and that do not wait for it.
func atOnce(ctx context.Context) context.Context { return context.WithValue(ctx, atOnceKey{}, true) }

// request turns to a sibling of a master that is down. Without one it waits: the job before this one may just have restarted the master.
func (l *link) request(ctx context.Context, request func(wire.FleetClient) error) error {
	if ctx.Value(atOnceKey{}) != nil {
		return l.attempt(ctx, request)
	}
	patience := time.Duration(l.patience.Load())
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(l.trust, cancel)()
	for {
		via := cmp.Or(l.standIn.Load(), l)
		stop := via.watch(ctx)
		err := via.attempt(ctx, request)
		stop()
		if err == nil {
			l.patience.Store(int64(l.config.MasterWait))
			return nil
		}
		reply, fromMaster := status.FromError(err)
		if !fromMaster {
			return err
		}
		if reply.Code() != codes.Unavailable {
			return fmt.Errorf("the master %s: %s", via.name, reply.Message())
		}
		// A command says at once why it waits, and so need not repeat that when it gives up.
		told := l.isCommand && len(l.others) == 0 && l.trust.Err() == nil &&
			l.complain(waiting, fmt.Sprintf("waiting up to %v for the master", patience), err)
		l.awaitLedger(waiting)
		if err := context.Cause(l.trust); err != nil {
			return fmt.Errorf("cannot trust the master %s: %w", l.name, err)
		}
		if waiting.Err() != nil && told {
			return fmt.Errorf("the master %s did not answer within %v", l.name, patience)
		} else if waiting.Err() != nil {
			return fmt.Errorf("the master %s did not answer within %v: %s", l.name, patience, reasonOf(err))
		}
	}
}

// awaitLedger returns when the master, or another with its ledger, may be worth asking.
func (l *link) awaitLedger(ctx context.Context) {
	if len(l.others) == 0 {
		l.awaitMaster(ctx)
		return
	}
	pause.For(ctx, rand.N(l.firstDelay()))
	l.standIn.Store(l.findSibling(ctx, l.ledger()))
}

// awaitMaster returns when there is a connection, or ctx ends. It first waits a
// random time, so that the minions of a master that restarts do not all come back at once.
func (l *link) awaitMaster(ctx context.Context) {
	pause.For(ctx, rand.N(l.firstDelay()))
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

// awaitAcceptance waits before a key that the master has not accepted is offered again.
func (l *link) awaitAcceptance(ctx context.Context) {
	pause.About(ctx, max(l.config.AcceptanceWait, progressDelay))
}
