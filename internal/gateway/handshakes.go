package gateway

import (
	"container/list"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc/credentials"
)

const (
	// silenceLimit is how long a new connection has to send its first byte.
	silenceLimit = 20 * time.Second
	// slotPatience is how long, in all, a handshake may keep its slot while it waits for the peer.
	slotPatience  = 50 * time.Millisecond
	maxUnfinished = 32768
)

// handshakes lets only so many TLS handshakes work at once. A connection that
// waits has no TLS state yet, and one that keeps the master waiting has no slot.
type handshakes struct {
	credentials.TransportCredentials
	slots chan struct{}
	// Past this many unfinished handshakes the oldest is closed, so that they cannot take every file descriptor.
	maxUnfinished int

	mu         sync.Mutex
	unfinished list.List // of net.Conn, oldest first
}

func limitHandshakes(tls credentials.TransportCredentials, slots int) *handshakes {
	files := syscall.Rlimit{Cur: 2 * maxUnfinished}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // else the constant is the limit
	return &handshakes{TransportCredentials: tls, slots: make(chan struct{}, slots), maxUnfinished: int(min(files.Cur/2, maxUnfinished))}
}

// ServerHandshake serves credentials.TransportCredentials.
func (h *handshakes) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	defer h.track(raw)()
	conn := &handshaking{Conn: raw, first: make([]byte, 1), patience: slotPatience}
	silence := time.AfterFunc(silenceLimit, func() { raw.Close() })
	_, err := io.ReadFull(raw, conn.first)
	if silence.Stop(); err != nil {
		return nil, nil, err
	}
	h.slots <- struct{}{}
	conn.release = sync.OnceFunc(func() { <-h.slots })
	defer func() {
		conn.release()
		conn.release = nil
	}()
	return h.TransportCredentials.ServerHandshake(conn)
}

func (h *handshakes) track(conn net.Conn) (finished func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unfinished.Len() >= h.maxUnfinished {
		h.unfinished.Remove(h.unfinished.Front()).(net.Conn).Close()
	}
	place := h.unfinished.PushBack(conn)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.unfinished.Remove(place)
	}
}

// handshaking is a connection that gives up its slot once its peer has proved slow.
type handshaking struct {
	net.Conn
	first    []byte // what was read before it had a slot
	patience time.Duration
	release  func() // nil after the handshake
}

func (c *handshaking) Read(into []byte) (int, error) {
	if len(c.first) > 0 {
		n := copy(into, c.first)
		c.first = c.first[n:]
		return n, nil
	}
	if c.release != nil {
		defer c.onPeer()()
	}
	return c.Conn.Read(into)
}

func (c *handshaking) Write(data []byte) (int, error) {
	if c.release != nil {
		defer c.onPeer()()
	}
	return c.Conn.Write(data)
}

// onPeer times one wait for the peer.
func (c *handshaking) onPeer() (done func()) {
	began, timer := time.Now(), time.AfterFunc(c.patience, c.release)
	return func() {
		timer.Stop()
		c.patience -= time.Since(began)
	}
}
