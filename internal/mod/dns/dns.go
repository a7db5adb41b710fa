// Package dns is Salt's dig and dnsutil modules. It needs no dig program.
package dns

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the functions of both modules.
func Module() decl.Module {
	return decl.Module{Name: "dnsutil", Defs: []decl.Def{
		digAddresses("A", "ip4"), digAddresses("AAAA", "ip6"), hostAddresses("A", "ip4"), hostAddresses("AAAA", "ip6"),
		&pointers, &canonicalName, &texts, &nameServers, &mailServers, &checkIP, &parseHosts, &parseZone, &serial,
	}}
}

type hostArgs struct {
	Host       string `arg:"host,required" doc:"What to look up."`
	Nameserver string `arg:"nameserver" doc:"The server to ask, instead of the machine's own."`
}

// warn logs a failed lookup. As in Salt, the caller then returns no records.
func warn(h decl.Reader, err error) {
	if failure, ok := errors.AsType[*net.DNSError](err); ok && !failure.IsNotFound {
		h.Log.Warn("a DNS lookup failed", "error", err)
	}
}

func (a hostArgs) addresses(ctx context.Context, h decl.Reader, family string) []string {
	found, err := h.Resolver(a.Nameserver).LookupNetIP(ctx, family, a.Host)
	warn(h, err)
	addresses := make([]string, len(found))
	for i, address := range found {
		addresses[i] = address.Unmap().String()
	}
	return addresses
}

func digAddresses(record, family string) decl.Def {
	return &decl.Query[hostArgs, []string]{
		Name:   "dig." + record,
		Doc:    "Return the addresses in a host's " + record + " records.",
		Traits: decl.Traits{Aliases: []string{"dig." + strings.ToLower(record)}},
		Run: func(ctx context.Context, h decl.Reader, a hostArgs) ([]string, error) {
			return a.addresses(ctx, h, family), nil
		},
	}
}

func hostAddresses(record, family string) decl.Def {
	return &decl.Query[hostArgs, value.Value]{
		Name: "dnsutil." + record,
		Doc:  "Return the addresses in a host's " + record + " records. Where dig is not installed, no address gives a message.",
		Run: func(ctx context.Context, h decl.Reader, a hostArgs) (value.Value, error) {
			addresses := a.addresses(ctx, h, family)
			if len(addresses) == 0 {
				// Trees that were written on such machines test for this text.
				if _, err := h.LookPath("dig"); err != nil {
					return value.String("Unable to resolve " + a.Host), nil //nolint:nilerr // The message is the result.
				}
			}
			return value.Strings(addresses), nil
		},
	}
}

var pointers = decl.Query[hostArgs, []string]{
	Name: "dig.PTR", Doc: "Return the names of an address.", Traits: decl.Traits{Aliases: []string{"dig.ptr"}},
	Run: func(ctx context.Context, h decl.Reader, a hostArgs) ([]string, error) {
		names, err := h.Resolver(a.Nameserver).LookupAddr(ctx, a.Host)
		warn(h, err)
		return names, nil
	},
}

var canonicalName = decl.Query[hostArgs, string]{
	Name: "dig.CNAME", Doc: "Return the name that a host is an alias of, or empty text.", Traits: decl.Traits{Aliases: []string{"dig.cname"}},
	Run: func(ctx context.Context, h decl.Reader, a hostArgs) (string, error) {
		name, err := h.Resolver(a.Nameserver).LookupCNAME(ctx, a.Host)
		warn(h, err)
		if strings.EqualFold(strings.TrimSuffix(name, "."), strings.TrimSuffix(a.Host, ".")) {
			return "", nil
		}
		return name, nil
	},
}

var texts = decl.Query[hostArgs, []string]{
	Name: "dig.TXT", Doc: "Return a host's TXT records, each in double quotes.",
	Run: func(ctx context.Context, h decl.Reader, a hostArgs) ([]string, error) {
		records, err := h.Resolver(a.Nameserver).LookupTXT(ctx, a.Host)
		warn(h, err)
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
		for i, record := range records {
			records[i] = `"` + escape.Replace(record) + `"`
		}
		return records, nil
	},
}

type domainArgs struct {
	Domain     string         `arg:"domain,required" doc:"The domain to look up."`
	Resolve    decl.Opt[bool] `arg:"resolve" doc:"Return addresses instead of names."`
	Nameserver string         `arg:"nameserver" doc:"The server to ask, instead of the machine's own."`
}

var nameServers = decl.Query[domainArgs, []string]{
	Name:   "dig.NS",
	Doc:    "Return a domain's name servers, by default as addresses.",
	Traits: decl.Traits{Aliases: []string{"dig.ns", "dnsutil.NS"}},
	Run: func(ctx context.Context, h decl.Reader, a domainArgs) (servers []string, _ error) {
		records, err := h.Resolver(a.Nameserver).LookupNS(ctx, a.Domain)
		warn(h, err)
		for _, record := range records {
			if a.Resolve.Or(true) {
				servers = append(servers, hostArgs{record.Host, a.Nameserver}.addresses(ctx, h, "ip4")...)
			} else {
				servers = append(servers, record.Host)
			}
		}
		return servers, nil
	},
}

var mailServers = decl.Query[domainArgs, *value.List]{
	Name:   "dig.MX",
	Doc:    "Return a domain's mail servers as pairs of preference and name.",
	Traits: decl.Traits{Aliases: []string{"dig.mx", "dnsutil.MX"}},
	Run: func(ctx context.Context, h decl.Reader, a domainArgs) (*value.List, error) {
		records, err := h.Resolver(a.Nameserver).LookupMX(ctx, a.Domain)
		warn(h, err)
		var pairs []value.Value
		for _, record := range records {
			servers := []string{record.Host}
			if a.Resolve.Value {
				servers = hostArgs{record.Host, a.Nameserver}.addresses(ctx, h, "ip4")
			}
			if len(servers) > 0 {
				pairs = append(pairs, value.Strings([]string{strconv.Itoa(int(record.Pref)), servers[0]}))
			}
		}
		return value.ListOf(pairs...), nil
	},
}

type checkArgs struct {
	Address value.Value `arg:"addr,required,alias=ip_addr" doc:"An address, perhaps with a prefix length."`
}

var checkIP = decl.Query[checkArgs, bool]{
	Name:   "dig.check_ip",
	Doc:    "Return whether a text is an IP address.",
	Traits: decl.Traits{Aliases: []string{"dnsutil.check_ip"}, Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a checkArgs) (bool, error) {
		address, _ := netip.ParseAddr(value.Str(a.Address))
		prefix, _ := netip.ParsePrefix(value.Str(a.Address))
		return address.IsValid() || prefix.IsValid(), nil
	},
}
