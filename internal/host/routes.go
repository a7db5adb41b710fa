package host

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

// MaxRoutes bounds the routes read for each address family. A router's full table takes seconds to list.
const MaxRoutes = 10_000

// Route is an entry of the kernel's routing table.
type Route struct {
	Destination netip.Prefix
	Gateway     netip.Addr // unspecified if there is none
	Interface   string
	Flags       uint32 // syscall.RTF_*
}

// IsDefault reports whether the route is a usable way to everywhere.
func (r Route) IsDefault() bool { return r.Destination.Bits() == 0 && r.Flags&syscall.RTF_REJECT == 0 }

// Routes lists the IPv4 routes, then the IPv6 ones.
func (r Reader) Routes() ([]Route, error) {
	v4, err := r.routeTable("/proc/net/route", parseRoute4)
	if err != nil {
		return nil, err
	}
	v6, err := r.routeTable("/proc/net/ipv6_route", parseRoute6)
	return append(v4, v6...), err
}

func (r Reader) routeTable(path string, parse func([]string) Route) (routes []Route, err error) {
	file, err := r.Open(path)
	if IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for len(routes) < MaxRoutes && lines.Scan() {
		if fields := strings.Fields(lines.Text()); len(fields) >= 10 && fields[0] != "Iface" {
			routes = append(routes, parse(fields))
		}
	}
	return routes, lines.Err()
}

func hexNumber(text string) uint32 {
	n, _ := strconv.ParseUint(text, 16, 32)
	return uint32(n)
}

func parseRoute4(fields []string) Route {
	address := func(text string) netip.Addr {
		return netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, hexNumber(text))))
	}
	destination := netip.PrefixFrom(address(fields[1]), bits.OnesCount32(hexNumber(fields[7])))
	return Route{destination, address(fields[2]), fields[0], hexNumber(fields[3])}
}

func parseRoute6(fields []string) Route {
	address := func(text string) netip.Addr {
		raw, _ := hex.DecodeString(text)
		ip, _ := netip.AddrFromSlice(raw)
		return ip
	}
	destination := netip.PrefixFrom(address(fields[0]), int(hexNumber(fields[1])))
	return Route{destination, address(fields[4]), fields[9], hexNumber(fields[8])}
}
