package network

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

var interfaces = decl.Query[decl.NoArgs, *value.Map]{
	Name: "network.interfaces",
	Doc:  "Describe every network interface.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		all, err := h.Interfaces()
		described := value.NewMap()
		for _, i := range all {
			described.Set(i.Name, describe(i))
		}
		return described, err
	},
}

func describe(i host.Interface) *value.Map {
	described := value.MapOf("up", i.Up)
	if i.Parent != "" {
		described.Set("parent", value.String(i.Parent))
	}
	if i.HardwareAddress != "" {
		described.Set("hwaddr", value.String(i.HardwareAddress))
	}
	for _, address := range i.Addresses {
		group, entry := describeAddress(address)
		described.AppendTo(group, entry)
	}
	return described
}

func describeAddress(a host.Address) (group string, entry *value.Map) {
	if !a.Addr().Is4() {
		return "inet6", value.MapOf("address", a.Addr().String(), "prefixlen", strconv.Itoa(a.Bits()), "scope", scopeName(a.Scope))
	}
	group, entry = "inet", value.NewMap()
	if a.Secondary {
		group, entry = "secondary", value.MapOf("type", "inet")
	}
	entry.Update(value.MapOf("address", a.Addr().String(), "netmask", netmask(a.Prefix).String(), "broadcast", nil, "label", a.Label))
	if a.Broadcast.IsValid() {
		entry.Set("broadcast", value.String(a.Broadcast.String()))
	}
	return group, entry
}

func scopeName(scope uint8) string {
	switch scope {
	case syscall.RT_SCOPE_HOST:
		return "host"
	case syscall.RT_SCOPE_LINK:
		return "link"
	case syscall.RT_SCOPE_SITE:
		return "site"
	}
	return "global"
}

type interfaceArgs struct {
	Name string `arg:"iface,required" doc:"The interface's name."`
}

// detail returns part of the interface's description, or "" if it lacks that.
// Trees test for Salt's message about an unknown interface, so that is a result too.
func (a interfaceArgs) detail(h decl.Reader, path string) (value.Value, error) {
	all, err := h.Interfaces()
	var names []string
	for _, i := range all {
		if i.Name != a.Name {
			names = append(names, i.Name)
		} else if found, ok := value.Traverse(describe(i), path, ":"); ok {
			return found, nil
		} else {
			return value.String(""), nil
		}
	}
	return value.String(fmt.Sprintf(`Interface "%s" not in available interfaces: "%s"`, a.Name, strings.Join(names, `", "`))), err
}

var oneInterface = decl.Query[interfaceArgs, value.Value]{
	Name: "network.interface",
	Doc:  "Describe an interface's IPv4 addresses.",
	Run: func(_ context.Context, h decl.Reader, a interfaceArgs) (value.Value, error) {
		return a.detail(h, "inet")
	},
}

var interfaceIP = decl.Query[interfaceArgs, value.Value]{
	Name: "network.interface_ip",
	Doc:  "Return an interface's first IPv4 address.",
	Run: func(_ context.Context, h decl.Reader, a interfaceArgs) (value.Value, error) {
		return a.detail(h, "inet:0:address")
	},
}

var hardwareAddress = decl.Query[interfaceArgs, value.Value]{
	Name:   "network.hw_addr",
	Doc:    "Return an interface's hardware address.",
	Traits: decl.Traits{Aliases: []string{"network.hwaddr"}},
	Run: func(_ context.Context, h decl.Reader, a interfaceArgs) (value.Value, error) {
		return a.detail(h, "hwaddr")
	},
}

type startArgs struct {
	Start string `arg:"cidr,required" doc:"The start of an address, such as 10.0."`
}

var interfacesStartingWith = decl.Query[startArgs, []string]{
	Name: "network.ifacestartswith",
	Doc:  "List the labels of the IPv4 addresses that start with some text.",
	Run: func(_ context.Context, h decl.Reader, a startArgs) (labels []string, err error) {
		all, err := h.Interfaces()
		for _, i := range all {
			for _, address := range i.Addresses {
				if address.Addr().Is4() && strings.HasPrefix(address.Addr().String(), a.Start) && !slices.Contains(labels, address.Label) {
					labels = append(labels, address.Label)
				}
			}
		}
		return labels, err
	},
}
