package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/ipaddr"
	"github.com/brine-cm/brine/internal/value"
)

type selection struct {
	Interfaces []string `arg:"interface" doc:"Globs for the interfaces to look at. By default, all."`
	Loopback   bool     `arg:"include_loopback" doc:"Include loopback addresses."`
}

type family func(netip.Addr) bool

// assigned returns the selected addresses, sorted.
func (s selection) assigned(h decl.Reader, wanted family) (found []netip.Prefix, err error) {
	all, err := h.Interfaces()
	for _, i := range all {
		if len(s.Interfaces) > 0 && !slices.ContainsFunc(s.Interfaces, func(pattern string) bool { return glob.Match(pattern, i.Name) }) {
			continue
		}
		for _, address := range i.Addresses {
			if wanted(address.Addr()) && (s.Loopback || !address.Addr().IsLoopback()) {
				found = append(found, address.Prefix)
			}
		}
	}
	slices.SortFunc(found, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return found, err
}

type addressArgs struct {
	selection
	CIDR string `arg:"cidr" doc:"List only the addresses in this network."`
}

func (a addressArgs) list(h decl.Reader, wanted family) (addresses []string, err error) {
	assigned, err := a.assigned(h, wanted)
	for _, prefix := range assigned {
		if a.CIDR == "" || contains(h, a.CIDR, prefix.Addr()) {
			addresses = append(addresses, prefix.Addr().String())
		}
	}
	return slices.Compact(addresses), err
}

type typedAddressArgs struct {
	addressArgs
	Type string `arg:"type" doc:"List only the public or the private addresses."`
}

var ipAddrs = decl.Query[typedAddressArgs, []string]{
	Name:   "network.ip_addrs",
	Doc:    "List the machine's IPv4 addresses.",
	Traits: decl.Traits{Aliases: []string{"network.ipaddrs"}},
	Run: func(_ context.Context, h decl.Reader, a typedAddressArgs) ([]string, error) {
		if a.Type != "" && a.Type != "public" && a.Type != "private" {
			return nil, fmt.Errorf("type must be 'public' or 'private', not '%s'", a.Type)
		}
		return a.list(h, func(address netip.Addr) bool {
			return address.Is4() && (a.Type == "" || ipaddr.IsPrivate(address) == (a.Type == "private"))
		})
	},
}

var ipAddrs6 = decl.Query[addressArgs, []string]{
	Name:   "network.ip_addrs6",
	Doc:    "List the machine's IPv6 addresses.",
	Traits: decl.Traits{Aliases: []string{"network.ipaddrs6"}},
	Run: func(_ context.Context, h decl.Reader, a addressArgs) ([]string, error) {
		return a.list(h, netip.Addr.Is6)
	},
}

type cidrArgs struct {
	CIDR string `arg:"cidr,required" doc:"A network, such as 10.0.0.0/8."`
}

var inSubnet = decl.Query[cidrArgs, bool]{
	Name: "network.in_subnet",
	Doc:  "Report whether the machine has an address in a network.",
	Run: func(_ context.Context, h decl.Reader, a cidrArgs) (bool, error) {
		inside, err := selection{}.assigned(h, func(address netip.Addr) bool { return contains(h, a.CIDR, address) })
		return len(inside) > 0, err
	},
}

type networkArgs struct {
	selection
	Verbose bool `arg:"verbose" doc:"Describe each network instead of only naming it."`
}

func (a networkArgs) networks(h decl.Reader, wanted family) (value.Value, error) {
	assigned, err := a.assigned(h, wanted)
	described := value.NewMap()
	for _, prefix := range assigned {
		network := prefix.Masked()
		described.Set(network.String(), value.MapOf(
			"address", network.Addr().String(), "netmask", netmask(network).String(),
			"num_addresses", value.IntOf(ipaddr.Interface{Addr: network.Addr(), Bits: network.Bits()}.Size()), "prefixlen", network.Bits(),
		))
	}
	if a.Verbose {
		return described, err
	}
	return value.ListOf(described.Keys()...), err
}

var ipNetworks = decl.Query[networkArgs, value.Value]{
	Name: "network.ip_networks",
	Doc:  "List the IPv4 networks that the machine is on.",
	Run: func(_ context.Context, h decl.Reader, a networkArgs) (value.Value, error) {
		return a.networks(h, netip.Addr.Is4)
	},
}

var ipNetworks6 = decl.Query[networkArgs, value.Value]{
	Name: "network.ip_networks6",
	Doc:  "List the IPv6 networks that the machine is on.",
	Run: func(_ context.Context, h decl.Reader, a networkArgs) (value.Value, error) {
		return a.networks(h, netip.Addr.Is6)
	},
}

type subnetArgs struct {
	Interfaces []string `arg:"interfaces" doc:"The interfaces to look at. By default, all."`
}

var subnets = decl.Query[subnetArgs, value.Value]{
	Name: "network.subnets",
	Doc:  "List the IPv4 networks that the machine is on.",
	Run: func(_ context.Context, h decl.Reader, a subnetArgs) (value.Value, error) {
		return networkArgs{selection: selection{Interfaces: a.Interfaces}}.networks(h, netip.Addr.Is4)
	},
}

var subnets6 = decl.Query[decl.NoArgs, value.Value]{
	Name: "network.subnets6",
	Doc:  "List the IPv6 networks that the machine is on.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
		return networkArgs{}.networks(h, netip.Addr.Is6)
	},
}
