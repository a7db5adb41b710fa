// Package network is Salt's network module.
package network

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "network", Defs: []decl.Def{
	&interfaces, &oneInterface, &interfaceIP, &hardwareAddress, &interfacesStartingWith,
	&ipAddrs, &ipAddrs6, &subnets, &subnets6, &ipNetworks, &ipNetworks6, &inSubnet,
	&ipInSubnet, &calcNet, &convertCIDR, &isPrivate, &isLoopback, &reverseIP, &hexValue,
	&routes, &defaultRoute, &getRoute, &arp, &hostname, &fqdn, &ping,
	&modHostname, &connect, &wakeOnLAN, &netstat, &activeTCP, &fqdns, &dig, &traceroute,
}}

var hostname = decl.Query[decl.NoArgs, string]{
	Name: "network.get_hostname",
	Doc:  "Return the host name.",
	Run:  func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return h.Uname().Node, nil },
}

var fqdn = decl.Query[decl.NoArgs, string]{
	Name: "network.get_fqdn",
	Doc:  "Return the fully qualified host name.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (string, error) {
		name, _ := h.Resolve(ctx, h.Uname().Node)
		return name, nil
	},
}

type pingArgs struct {
	Host          string      `arg:"host,required" doc:"The name or address to ping."`
	Timeout       value.Value `arg:"timeout" doc:"Seconds to wait for an answer."`
	ReturnBoolean bool        `arg:"return_boolean" doc:"Return whether it answered, instead of ping's output."`
}

var ping = decl.Query[pingArgs, value.Value]{
	Name: "network.ping",
	Doc:  "Send four pings to a host.",
	Run: func(ctx context.Context, h decl.Reader, a pingArgs) (value.Value, error) {
		words := append([]string{"ping", "-c", "4"}, program.If(value.Truthy(a.Timeout), "-W", value.Str(a.Timeout))...)
		exit, err := h.Probe(ctx, host.Command{Args: append(words, "--", a.Host), MergeStderr: true})
		if a.ReturnBoolean {
			return value.Bool(exit.Code == 0), err
		}
		return value.String(strings.TrimSpace(exit.Stdout)), err
	},
}
