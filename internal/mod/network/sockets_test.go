package network

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestSockets(t *testing.T) {
	testenv.InSandbox(t, func() {
		listener := testenv.Must(net.Listen("tcp", "127.0.0.1:8099"))(t)
		defer listener.Close()
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		decltest.Expect(t, env, "network.active_tcp => {}")
		rows := testenv.Must(decltest.Call(t, env, "network.netstat"))(t)
		if got := value.Repr(rows.Value); !strings.Contains(got, "'local-address': '127.0.0.1:8099', 'remote-address': '0.0.0.0:*', 'state': 'LISTEN'") {
			t.Errorf("got %s", got)
		}
		decltest.OnlyPrograms(t, map[string]string{"traceroute": "echo traceroute to a; echo ' 1 gw (192.0.2.1) 0.5 ms * 1.5 ms'; echo ' 2 * * *'"})
		decltest.Expect(t, env, `
			network.connect | 127.0.0.1 | 8099 => {'result': True, 'comment': 'Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port 8099'}
			network.connect | 127.0.0.1 | 8099 | proto=udp => {'result': False, 'comment': 'Unable to connect to 127.0.0.1 (127.0.0.1) on udp port 8099'}
			network.fqdns => {'fqdns': []}
			network.traceroute | a => [{'count': '1', 'hostname': 'gw', 'ip': '192.0.2.1', 'ms1': 0.5, 'ms2': 1.5}, {'count': '2', 'hostname': '*'}]
			network.dig | a => error: dig is not installed`)
	})
}

func TestWakeOnLAN(t *testing.T) {
	conn := testenv.Must(net.ListenPacket("udp", "127.0.0.1:0"))(t)
	defer conn.Close()
	port := strconv.Itoa(conn.LocalAddr().(*net.UDPAddr).Port)
	testenv.Must(decltest.Call(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), "network.wol", "61-62-63-64-65-66", "127.0.0.1", port))(t)
	packet := make([]byte, 200)
	if n, _, err := conn.ReadFrom(packet); string(packet[:n]) != strings.Repeat("\xff", 6)+strings.Repeat("abcdef", 16) {
		t.Errorf("got %q, %v", packet[:n], err)
	}
}
