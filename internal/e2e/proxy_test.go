package e2e

import (
	"net"
	"sync"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// direction is a set of the ways that data flows through a proxy.
type direction int

const (
	toMaster direction = 1 << iota
	toMinion
)

// proxy stands between one minion and the master, and fails as a network does.
type proxy struct {
	master string

	mu    sync.Mutex
	conns []net.Conn
	lost  direction
}

// proxied makes a minion reach the master through a new proxy, from its next start.
func (f *fleet) proxied(n *localfleet.Node) *proxy {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(f.t)
	p := &proxy{master: f.Address()}
	f.check(n.Configure("master: " + listener.Addr().String()))
	var serving sync.WaitGroup
	serving.Go(func() {
		defer p.cut()
		for {
			minion, err := listener.Accept()
			if err != nil {
				return
			}
			if master := p.join(minion); master != nil {
				serving.Go(func() { p.carry(minion, master, toMaster) })
				serving.Go(func() { p.carry(master, minion, toMinion) })
			}
		}
	})
	f.t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	return p
}

func (p *proxy) join(minion net.Conn) net.Conn {
	master, err := net.Dial("tcp", p.master)
	if err != nil {
		minion.Close()
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, minion, master)
	return master
}

func (p *proxy) carry(from, to net.Conn, way direction) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		size, err := from.Read(buffer)
		if err == nil && !p.loses(way) {
			_, err = to.Write(buffer[:size])
		}
		if err != nil {
			return
		}
	}
}

func (p *proxy) loses(way direction) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lost&way != 0
}

// lose drops data in silence until the next cut.
func (p *proxy) lose(ways direction) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lost = ways
}

// cut closes every connection. New ones work.
func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns, p.lost = nil, 0
}
