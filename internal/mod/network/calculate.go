package network

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ipaddr"
	"github.com/brine-cm/brine/internal/value"
)

// An address is an argument that must be one IP address.
type address struct{ netip.Addr }

func (a *address) Parse(v value.Value) (err error) {
	if a.Addr, err = netip.ParseAddr(value.Str(v)); err != nil {
		return fmt.Errorf("%s does not appear to be an IPv4 or IPv6 address", value.Repr(v))
	}
	return nil
}

type ipArgs struct {
	IP address `arg:"ip_addr,required,alias=ip" doc:"An IP address."`
}

func netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

func lastAddress(network netip.Prefix) netip.Addr {
	raw := network.Addr().AsSlice()
	for i, bits := range netmask(network).AsSlice() {
		raw[i] |= ^bits
	}
	last, _ := netip.AddrFromSlice(raw)
	return last
}

// contains takes a malformed network, or one with host bits set, as empty, as Salt does.
func contains(h decl.Reader, cidr string, ip netip.Addr) bool {
	parsed, err := ipaddr.Parse(cidr)
	if err != nil || parsed.Network().Addr() != parsed.Addr {
		h.Log.Warn(fmt.Sprintf("'%s' is not a network", cidr))
		return false
	}
	return parsed.Network().Contains(ip.WithZone(""))
}

type ipInSubnetArgs struct {
	IPs []address `arg:"ip_addr,required" doc:"An IP address, or a list of them."`
	cidrArgs
}

var ipInSubnet = decl.Query[ipInSubnetArgs, bool]{
	Name:   "network.ip_in_subnet",
	Doc:    "Report whether an address is in a network.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, a ipInSubnetArgs) (bool, error) {
		return slices.ContainsFunc(a.IPs, func(ip address) bool { return contains(h, a.CIDR, ip.Addr) }), nil
	},
}

type calcNetArgs struct {
	IP      string `arg:"ip_addr,required" doc:"An IP address, perhaps with a prefix length."`
	Netmask string `arg:"netmask" doc:"A netmask or a prefix length."`
}

var calcNet = decl.Query[calcNetArgs, string]{
	Name:   "network.calc_net",
	Doc:    "Return the network that an address is on.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a calcNetArgs) (string, error) {
		if a.Netmask != "" {
			a.IP += "/" + a.Netmask
		}
		parsed, err := ipaddr.Parse(a.IP)
		return parsed.Network().String(), err
	},
}

var convertCIDR = decl.Query[cidrArgs, *value.Map]{
	Name:   "network.convert_cidr",
	Doc:    "Return a network's address, netmask and broadcast address.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a cidrArgs) (*value.Map, error) {
		parsed, err := ipaddr.Parse(a.CIDR)
		if err != nil {
			return nil, err
		}
		network := parsed.Network()
		return value.MapOf("network", network.Addr().String(), "netmask", netmask(network).String(), "broadcast", lastAddress(network).String()), nil
	},
}

var isPrivate = decl.Query[ipArgs, bool]{
	Name:   "network.is_private",
	Doc:    "Report whether an address is private.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a ipArgs) (bool, error) {
		return ipaddr.IsPrivate(a.IP.Addr), nil
	},
}

var isLoopback = decl.Query[ipArgs, bool]{
	Name:   "network.is_loopback",
	Doc:    "Report whether an address is a loopback address.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(_ context.Context, _ decl.Reader, a ipArgs) (bool, error) { return a.IP.IsLoopback(), nil },
}

var reverseIP = decl.Query[ipArgs, string]{
	Name:   "network.reverse_ip",
	Doc:    "Return the name of an address's PTR record.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a ipArgs) (string, error) {
		labels, zone := strings.Split(hex.EncodeToString(a.IP.AsSlice()), ""), ".ip6.arpa"
		if a.IP.Is4() {
			labels, zone = strings.Split(a.IP.String(), "."), ".in-addr.arpa"
		}
		slices.Reverse(labels)
		return strings.Join(labels, ".") + zone, nil
	},
}

var hexValue = decl.Query[ipArgs, string]{
	Name:   "network.iphexval",
	Doc:    "Return an address in hexadecimal.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a ipArgs) (string, error) {
		return fmt.Sprintf("%X", a.IP.AsSlice()), nil
	},
}
