package gateway

import (
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/credentials"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/testenv"
)

// door is a master's end of handshakes over pipes.
type door struct {
	*handshakes
	t      *testing.T
	client *tls.Config
}

func newDoor(t *testing.T, slots int) door {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	client := testenv.Must(identity.ClientTLS("web1", key, func(ed25519.PublicKey) error { return nil }))(t)
	client.NextProtos = []string{"h2"}
	return door{limitHandshakes(credentials.NewTLS(testenv.Must(identity.ServerTLS(key))(t)), slots), t, client}
}

func (d door) connect() net.Conn {
	near, far := net.Pipe()
	d.t.Cleanup(func() { near.Close() })
	go func() { _, _, _ = d.ServerHandshake(far) }()
	synctest.Wait()
	return near
}

func TestSilentAndStalledPeersKeepNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t, 2)
		var silent net.Conn
		for range 100 {
			silent = d.connect()
		}
		if len(d.slots) > 0 {
			t.Fatal("a peer that has said nothing holds a slot")
		}
		for range 10 {
			testenv.Must(d.connect().Write([]byte{22}))(t) // the first byte of a handshake
		}
		began := time.Now()
		testenv.Check(t, tls.Client(d.connect(), d.client).Handshake())
		if waited := time.Since(began); waited != 5*slotPatience {
			t.Errorf("waited %v behind 10 stalled peers and 2 slots", waited)
		}
		if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || time.Since(began) != silenceLimit {
			t.Errorf("a silent peer got %v after %v", err, time.Since(began))
		}
	})
}

func TestTheOldestUnfinishedHandshakeMakesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t, 2)
		d.maxUnfinished = 3
		oldest, _, _ := d.connect(), d.connect(), d.connect()
		testenv.Check(t, tls.Client(d.connect(), d.client).Handshake())
		if _, err := oldest.Write([]byte{22}); err == nil {
			t.Error("the oldest connection is still open")
		}
	})
}

func TestHandshakesWaitForASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDoor(t, 1)
		d.slots <- struct{}{}
		var minions sync.WaitGroup
		for range 20 {
			conn := d.connect()
			minions.Go(func() {
				if err := tls.Client(conn, d.client).Handshake(); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(silenceLimit * 2)
		d.mu.Lock()
		if waiting := d.unfinished.Len(); waiting != 20 {
			t.Errorf("%d handshakes wait, want all 20", waiting)
		}
		d.mu.Unlock()
		<-d.slots
		minions.Wait()
	})
}
