// Package ipaddr reads and classifies IP addresses as Python's ipaddress module does.
package ipaddr

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Interface is an address with the length of its network's prefix.
type Interface struct {
	Addr netip.Addr
	Bits int
	// Bare says that it was written without a prefix length, so that Bits covers the whole address.
	Bare bool
}

// Parse reads an address, alone or followed by a slash and a prefix length, netmask or host mask.
func Parse(text string) (Interface, error) {
	address, suffix, hasPrefix := strings.Cut(text, "/")
	addr, err := netip.ParseAddr(address)
	bits, ok := addr.BitLen(), true
	if hasPrefix {
		bits, ok = prefixLength(suffix, addr)
	}
	if err != nil || !ok {
		return Interface{}, fmt.Errorf("'%s' does not appear to be an IPv4 or IPv6 address", text)
	}
	return Interface{addr, bits, !hasPrefix}, nil
}

func prefixLength(text string, of netip.Addr) (int, bool) {
	if bits, err := strconv.ParseUint(text, 10, 8); err == nil {
		return int(bits), int(bits) <= of.BitLen()
	}
	mask, err := netip.ParseAddr(text)
	if err != nil || !mask.Is4() || !of.Is4() {
		return 0, false
	}
	m := mask.As4()
	for _, candidate := range []net.IPMask{m[:], {^m[0], ^m[1], ^m[2], ^m[3]}} {
		if ones, size := candidate.Size(); size != 0 {
			return ones, true
		}
	}
	return 0, false
}

// String is the canonical form, with a prefix length unless it is Bare.
func (i Interface) String() string {
	if i.Bare {
		return i.Addr.String()
	}
	return fmt.Sprintf("%s/%d", i.Addr, i.Bits)
}

// Version is 4 or 6.
func (i Interface) Version() int {
	if i.Addr.Is4() {
		return 4
	}
	return 6
}

// Network returns the network that the interface is on.
func (i Interface) Network() netip.Prefix { return netip.PrefixFrom(i.Addr, i.Bits).Masked() }

// Size returns how many addresses the network has.
func (i Interface) Size() *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(i.Addr.BitLen()-i.Bits))
}

// Hosts lists the network's usable addresses. It fails if the network has more than limit.
func (i Interface) Hosts(limit int) ([]netip.Addr, error) {
	if i.Size().Cmp(big.NewInt(int64(limit))) > 0 {
		return nil, fmt.Errorf("%s has more than %d addresses", i.Network(), limit)
	}
	var all []netip.Addr
	for network, addr := i.Network(), i.Network().Addr(); network.Contains(addr); addr = addr.Next() {
		all = append(all, addr)
	}
	switch {
	case len(all) <= 2:
		return all, nil
	case i.Addr.Is4():
		return all[1 : len(all)-1], nil // without the network's own address and its broadcast address
	}
	return all[1:], nil
}

func within(addr netip.Addr, networks ...string) bool {
	return slices.ContainsFunc(networks, func(network string) bool {
		return netip.MustParsePrefix(network).Contains(addr.WithZone(""))
	})
}

// IsPrivate reports whether IANA sets addr aside for private or special use.
func IsPrivate(addr netip.Addr) bool {
	return within(addr.Unmap(), "0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/29",
		"192.0.0.170/31", "192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"::/127", "100::/64", "2001::/23", "2001:db8::/32", "fc00::/7", "fe80::/10")
}

// IsReserved reports whether the IETF reserves addr.
func IsReserved(addr netip.Addr) bool {
	if addr.Is4() {
		return within(addr, "240.0.0.0/4")
	}
	return !within(addr, "2000::/3", "fc00::/7", "fe80::/9", "ff00::/8")
}

// IsSiteLocal reports whether addr is in IPv6's former site-local range.
func IsSiteLocal(addr netip.Addr) bool { return within(addr, "fec0::/10") }
