package master

import (
	"io"
	"net"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestClosingAListenerDropsASilentConnection(t *testing.T) {
	l := &abruptListener{Listener: testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)}
	silent := testenv.Must(net.Dial("tcp", l.Addr().String()))(t)
	defer silent.Close()
	served := testenv.Must(l.Accept())(t)
	testenv.Check(t, l.Close())
	if _, err := io.WriteString(served, "x"); err == nil {
		t.Error("the connection outlived its listener")
	}
}
