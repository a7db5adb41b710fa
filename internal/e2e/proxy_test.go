package e2e

import (
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
)

// direction is a set of the ways that data flows through a proxy.
type direction int

const (
	toMaster direction = 1 << iota
	toMinion
)

// proxy stands between one minion and its masters, and fails as a network does.
type proxy struct {
	mu    sync.Mutex
	conns []net.Conn
	lost  direction
}

// proxied makes a minion reach every master through a new proxy, from its next start.
func (f *fleet) proxied(n *localfleet.Node) *proxy {
	p := &proxy{}
	var addresses []string
	for _, master := range f.Masters {
		addresses = append(addresses, p.listen(f.t, master.Address()))
	}
	f.check(n.Configure("master: [" + strings.Join(addresses, ", ") + "]"))
	return p
}

// listen returns an address that leads to a master.
func (p *proxy) listen(t *testing.T, address string) string {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	var serving sync.WaitGroup
	serving.Go(func() {
		defer p.cut()
		for {
			minion, err := listener.Accept()
			if err != nil {
				return
			}
			if master := p.join(minion, address); master != nil {
				serving.Go(func() { p.carry(minion, master, toMaster) })
				serving.Go(func() { p.carry(master, minion, toMinion) })
			}
		}
	})
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	return listener.Addr().String()
}

func (p *proxy) join(minion net.Conn, address string) net.Conn {
	master, err := net.Dial("tcp", address)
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
