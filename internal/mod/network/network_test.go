package network

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	decltest.Expect(t, env, `
		network.interface_ip | lo => '127.0.0.1'
		network.hwaddr | lo => '00:00:00:00:00:00'
		network.ip_addrs | l? | True | 127.0.0.0/24 => ['127.0.0.1']
		network.ip_addrs | no-such-interface => []
		network.ip_addrs | type=secret => error: 'public' or 'private'
		network.in_subnet | 127.0.0.0/8 => False
		network.ip_in_subnet | 10.0.3.4 | 10.0.0.0/22 => True
		network.ip_in_subnet | 10.0.0.1 | 10.0.0.5/8 => False
		network.ip_in_subnet | x | 10.0.0.0/8 => error: does not appear
		network.calc_net | 10.1.2.3 | 255.255.0.0 => '10.1.0.0/16'
		network.calc_net | 10.1.2.3 => '10.1.2.3/32'
		network.convert_cidr | 10.1.2.3/24 => {'network': '10.1.2.0', 'netmask': '255.255.255.0', 'broadcast': '10.1.2.255'}
		network.convert_cidr | fd00::/64 => {'network': 'fd00::', 'netmask': 'ffff:ffff:ffff:ffff::', 'broadcast': 'fd00::ffff:ffff:ffff:ffff'}
		network.is_private | 100.64.0.1 => False
		network.is_loopback | ::1 => True
		network.reverse_ip | 10.1.2.3 => '3.2.1.10.in-addr.arpa'
		network.reverse_ip | fd00::1 => '1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.d.f.ip6.arpa'
		network.iphexval | 10.0.0.1 => '0A000001'
		network.routes | ipx => error: Invalid address family
	`)
}
