package host

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ResolveTimeout bounds a question to DNS about the machine itself.
const ResolveTimeout = time.Second

// Uname is what uname(1) prints.
type Uname struct{ Kernel, Node, Release, Version, Machine string }

// Uname describes the running kernel.
func (Reader) Uname() Uname {
	var u unix.Utsname
	_ = unix.Uname(&u) // it fails only for a bad pointer
	text := unix.ByteSliceToString
	return Uname{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

// Resolve returns a host's canonical name and its addresses. It asks DNS only
// about a name that /etc/hosts lacks. A name that nobody knows is returned as it is.
func (r Reader) Resolve(ctx context.Context, name string) (string, []netip.Addr) {
	hosts, _ := r.ReadFile("/etc/hosts")
	if canonical, addresses := findHost(string(hosts), name); addresses != nil {
		return canonical, addresses
	}
	ctx, cancel := context.WithTimeout(ctx, ResolveTimeout)
	defer cancel()
	if canonical, err := net.DefaultResolver.LookupCNAME(ctx, name); err == nil {
		name = canonical
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return strings.TrimSuffix(name, "."), addresses
}

func findHost(hosts, name string) (canonical string, addresses []netip.Addr) {
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) < 2 || !slices.ContainsFunc(fields[1:], func(alias string) bool { return strings.EqualFold(alias, name) }) {
			continue
		}
		if address, err := netip.ParseAddr(fields[0]); err == nil {
			if addresses = append(addresses, address); canonical == "" {
				canonical = fields[1]
			}
		}
	}
	return canonical, addresses
}

// Resolver asks the given name server, as HOST or HOST:PORT, or else the machine's own.
func (Reader) Resolver(nameserver string) *net.Resolver {
	if nameserver == "" {
		return net.DefaultResolver
	}
	if _, _, err := net.SplitHostPort(nameserver); err != nil {
		nameserver = net.JoinHostPort(nameserver, "53")
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, nameserver)
	}}
}
