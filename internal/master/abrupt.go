package master

import (
	"net"
	"slices"
	"sync"
	"time"
)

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
