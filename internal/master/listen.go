package master

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/wire"
)

// listen opens the socket first, so that whoever sees the port open can use the commands.
func listen(c *config.Master) (socket, port net.Listener, err error) {
	if socket, err = listenForCommands(c); err != nil {
		return nil, nil, err
	}
	if port, err = net.Listen("tcp", net.JoinHostPort(c.Interface, strconv.Itoa(c.Port))); err != nil {
		socket.Close()
		return nil, nil, fmt.Errorf("%w; stop what uses the port, or change interface or ret_port", err)
	}
	return socket, &abruptListener{Listener: port}, nil
}

func listenForCommands(c *config.Master) (net.Listener, error) {
	socket, err := wire.ListenUnix(client.SocketPath(c))
	return &abruptListener{Listener: socket}, err
}

// longestGreeting is how long gRPC waits for a new connection to speak.
const longestGreeting = 2 * time.Minute

// abruptListener closes its recent connections with itself. Otherwise one that says nothing keeps its server from stopping.
type abruptListener struct {
	net.Listener

	mu     sync.Mutex
	closed bool
	recent []accepted // oldest first
}

type accepted struct {
	conn net.Conn
	at   time.Time
}

func (l *abruptListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		conn.Close()
		return nil, net.ErrClosed
	}
	l.recent = append(l.recent, accepted{conn, time.Now()})
	l.recent = l.recent[slices.IndexFunc(l.recent, func(a accepted) bool { return time.Since(a.at) < longestGreeting }):]
	return conn, nil
}

func (l *abruptListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.recent {
		a.conn.Close()
	}
	l.closed, l.recent = true, nil
	return l.Listener.Close()
}
