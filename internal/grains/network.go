package grains

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

const maxReverseLookups = 16

func (m *machine) names(ctx context.Context) {
	fqdn, addresses := m.host.Resolve(ctx, m.uname.Node)
	short, domain, _ := strings.Cut(fqdn, ".")
	v4, v6 := byFamily(sortedSet(addresses))
	m.set("localhost", m.uname.Node, "fqdn", fqdn, "host", short, "domain", domain, "fqdn_ip4", v4, "fqdn_ip6", v6)
}

func (m *machine) network(ctx context.Context) error {
	interfaces, err := m.host.Interfaces()
	if err != nil {
		return err
	}
	routes, err := m.host.Routes()
	if err != nil {
		return err
	}
	addresses := m.interfaces(interfaces)
	m.gateways(routes)
	if m.set("fqdns", value.ListOf()); m.config.EnableFQDNsGrains {
		m.set("fqdns", reverseNames(ctx, addresses))
	}
	return nil
}

func (m *machine) interfaces(interfaces []host.Interface) (all []netip.Addr) {
	hardware, both, only4, only6 := value.NewMap(), value.NewMap(), value.NewMap(), value.NewMap()
	for _, i := range interfaces {
		var primary, secondary []netip.Addr
		for _, address := range i.Addresses {
			if address.Secondary {
				secondary = append(secondary, address.Addr())
			} else {
				primary = append(primary, address.Addr())
			}
		}
		addresses := slices.Concat(primary, secondary)
		v4, v6 := byFamily(addresses)
		both.Set(i.Name, value.Strings(texts(addresses)))
		only4.Set(i.Name, value.Strings(v4))
		only6.Set(i.Name, value.Strings(v6))
		if i.HardwareAddress != "" {
			hardware.Set(i.Name, value.String(i.HardwareAddress))
		}
		all = append(all, addresses...)
	}
	all = sortedSet(all)
	v4, v6 := byFamily(all)
	m.set("hwaddr_interfaces", hardware, "ip_interfaces", both, "ip4_interfaces", only4, "ip6_interfaces", only6, "ipv4", v4, "ipv6", v6)
	return all
}

// gateways gives each family's default gateway, or True for a default route without one.
func (m *machine) gateways(routes []host.Route) {
	m.set("ip_gw", slices.ContainsFunc(routes, host.Route.IsDefault), "ip4_gw", false, "ip6_gw", false)
	for _, route := range slices.Backward(routes) {
		grain := "ip6_gw"
		if route.Gateway.Is4() {
			grain = "ip4_gw"
		}
		if route.IsDefault() && route.Gateway.IsUnspecified() {
			m.set(grain, true)
		} else if route.IsDefault() {
			m.set(grain, route.Gateway.String())
		}
	}
}

func reverseNames(ctx context.Context, addresses []netip.Addr) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, host.ResolveTimeout)
	defer cancel()
	answers := make([][]string, len(addresses))
	var lookups errgroup.Group
	lookups.SetLimit(maxReverseLookups)
	for i, address := range addresses {
		if !address.IsLoopback() {
			lookups.Go(func() (err error) {
				answers[i], err = net.DefaultResolver.LookupAddr(ctx, address.String())
				return err
			})
		}
	}
	_ = lookups.Wait() // many addresses have no name
	for _, name := range slices.Concat(answers...) {
		if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resolver reads resolv.conf(5), where the last domain or search line counts.
func (m *machine) resolver() {
	var servers []netip.Addr
	var domain string
	var search, options, sortlist []string
	for line := range strings.Lines(m.read("/etc/resolv.conf")) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, ";", "#"), "#")
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "nameserver":
			if server, err := netip.ParseAddr(words[1]); err == nil && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		case words[0] == "domain":
			domain = words[1]
		case words[0] == "search":
			search = words[1:]
		case words[0] == "options":
			options = append(options, words[1:]...)
		case words[0] == "sortlist":
			sortlist = append(sortlist, words[1:]...)
		}
	}
	v4, v6 := byFamily(servers)
	m.set("dns", value.MapOf("nameservers", texts(servers), "ip4_nameservers", v4, "ip6_nameservers", v6,
		"sortlist", sortlist, "domain", domain, "search", search, "options", options))
}

func sortedSet(addresses []netip.Addr) []netip.Addr {
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

func byFamily(addresses []netip.Addr) (v4, v6 []string) {
	for _, address := range addresses {
		if address.Is4() {
			v4 = append(v4, address.String())
		} else {
			v6 = append(v6, address.String())
		}
	}
	return v4, v6
}

func texts(addresses []netip.Addr) (all []string) {
	for _, address := range addresses {
		all = append(all, address.String())
	}
	return all
}
