package network

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type routeArgs struct {
	Family string `arg:"family" doc:"inet or inet6. By default, both."`
}

func (a routeArgs) list(h decl.Reader, onlyDefault bool) (listed []*value.Map, err error) {
	if a.Family != "" && a.Family != "inet" && a.Family != "inet6" {
		return nil, fmt.Errorf("Invalid address family %s", a.Family)
	}
	all, err := h.Routes()
	for _, route := range all {
		described := describeRoute(route)
		if (a.Family == "" || a.Family == described.Text("addr_family")) && (!onlyDefault || route.IsDefault()) {
			listed = append(listed, described)
		}
	}
	return listed, err
}

// describeRoute uses netstat's notation.
func describeRoute(r host.Route) *value.Map {
	family, destination, mask := "inet6", r.Destination.String(), ""
	if r.Destination.Addr().Is4() {
		family, destination, mask = "inet", r.Destination.Addr().String(), netmask(r.Destination).String()
	}
	flags := ""
	for i, flag := range []uint32{syscall.RTF_UP, syscall.RTF_REJECT, syscall.RTF_GATEWAY, syscall.RTF_HOST, syscall.RTF_NONEXTHOP} {
		if r.Flags&flag != 0 {
			flags += "U!GHn"[i : i+1]
		}
	}
	return value.MapOf("addr_family", family, "destination", destination, "gateway", r.Gateway.String(),
		"netmask", mask, "flags", flags, "interface", r.Interface)
}

var routes = decl.Query[routeArgs, []*value.Map]{
	Name: "network.routes",
	Doc:  "List the kernel's routes.",
	Run:  func(_ context.Context, h decl.Reader, a routeArgs) ([]*value.Map, error) { return a.list(h, false) },
}

var defaultRoute = decl.Query[routeArgs, []*value.Map]{
	Name: "network.default_route",
	Doc:  "List the default routes.",
	Run:  func(_ context.Context, h decl.Reader, a routeArgs) ([]*value.Map, error) { return a.list(h, true) },
}

var getRoute = decl.Query[ipArgs, *value.Map]{
	Name: "network.get_route",
	Doc:  "Return the gateway, interface and source address that the kernel would use for an address.",
	Run: func(ctx context.Context, h decl.Reader, a ipArgs) (*value.Map, error) {
		exit, err := h.Probe(ctx, host.Command{Args: []string{"ip", "route", "get", a.IP.String()}})
		if err != nil {
			return nil, err
		}
		words := strings.Fields(exit.Stdout)
		after := func(keyword string) value.Value {
			if i := slices.Index(words, keyword); i >= 0 && i+1 < len(words) {
				return value.String(words[i+1])
			}
			return nil
		}
		return value.MapOf("destination", a.IP.String(), "gateway", after("via"), "interface", after("dev"), "source", after("src")), exit.Failure("ip")
	},
}

var arp = decl.Query[decl.NoArgs, *value.Map]{
	Name: "network.arp",
	Doc:  "Return the ARP table, from hardware address to IPv4 address.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		table, err := h.ReadFile("/proc/net/arp")
		neighbours := value.NewMap()
		for line := range strings.Lines(string(table)) {
			const columns, incomplete = 6, "0x0"
			if fields := strings.Fields(line); len(fields) == columns && fields[2] != incomplete {
				neighbours.Set(fields[3], value.String(fields[0]))
			}
		}
		return neighbours, err
	},
}
