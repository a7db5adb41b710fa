package filters

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ipaddr"
	"github.com/brine-cm/brine/internal/value"
)

const (
	anyVersion = 0
	maxHosts   = 1 << 20
)

func networkFilters() []filter {
	options, version := optional("options", nil), optional("version", nil)
	canonical := func(_ *call, i ipaddr.Interface) value.Value { return value.String(i.String()) }
	return []filter{
		def("is_ip", isIP(anyVersion), options), def("is_ipv4", isIP(4), options), def("is_ipv6", isIP(6), options),
		def("ipaddr", eachIP(anyVersion, canonical), options),
		def("ipv4", eachIP(4, canonical), options),
		def("ipv6", eachIP(6, canonical), options),
		def("ip_host", eachIPOfVersion(withPrefixLength), options, version),
		def("network_hosts", eachIPOfVersion(hosts), options, version),
		def("network_size", eachIPOfVersion(func(_ *call, i ipaddr.Interface) value.Value { return value.IntOf(i.Size()) }), options, version),
		def("filter_by_networks", filterByNetworks, required("networks")),
		def("ipwrap", ipWrap),
		def("mac_str_to_bytes", macToBytes),
		def("dns_check", dnsCheck, required("port"), optional("safe", false), optional("ipv6", nil)),
		variadic("http_query", httpQuery),
	}
}

// ip reads v, and reports whether it is an address of this version that has every property in the options.
func (c *call) ip(v value.Value, version int) (ipaddr.Interface, bool) {
	text := c.str(v)
	if n, ok := v.(value.Int); ok && n >= 0 && n <= math.MaxUint32 {
		text = net.IP(binary.BigEndian.AppendUint32(nil, uint32(n))).String()
	}
	i, err := ipaddr.Parse(text)
	if err != nil || version != anyVersion && version != i.Version() {
		return i, false
	}
	options := c.arg("options")
	if isText(options) {
		options = value.Strings(strings.Split(c.text(options), ","))
	}
	return i, options == nil || !slices.ContainsFunc(c.items(options), func(option value.Value) bool {
		return !hasProperty(i.Addr, strings.TrimSpace(c.text(option)))
	})
}

func hasProperty(addr netip.Addr, property string) bool {
	switch property {
	case "global", "public":
		return !ipaddr.IsPrivate(addr)
	case "private":
		return ipaddr.IsPrivate(addr)
	case "link-local", "link_local", "ll":
		return addr.IsLinkLocalUnicast()
	case "site-local", "site_local", "sl":
		return ipaddr.IsSiteLocal(addr)
	case "loopback", "lo":
		return addr.IsLoopback()
	case "multicast":
		return addr.IsMulticast()
	case "reserved":
		return ipaddr.IsReserved(addr)
	case "unspecified":
		return addr.IsUnspecified()
	}
	return true // as in Salt
}

func isIP(version int) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		_, ok := c.ip(c.subject, version)
		return value.Bool(ok), nil
	}
}

type ipConversion func(*call, ipaddr.Interface) value.Value

// eachIP converts one address, or gives None; or it converts the addresses in a list, IPv4 first.
func eachIP(version int, convert ipConversion) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		if isText(c.subject) {
			if i, ok := c.ip(c.subject, version); ok {
				return convert(c, i), nil
			}
			return nil, nil
		}
		if _, isMap := c.subject.(*value.Map); isMap || !isIterable(c.subject) {
			return nil, nil
		}
		var valid []ipaddr.Interface
		for _, item := range c.items(c.subject) {
			if i, ok := c.ip(item, version); ok {
				valid = append(valid, i)
			}
		}
		slices.SortStableFunc(valid, func(a, b ipaddr.Interface) int { return cmp.Compare(a.Version(), b.Version()) })
		return mapItems(valid, func(i ipaddr.Interface) value.Value { return convert(c, i) }), nil
	}
}

func eachIPOfVersion(convert ipConversion) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		version := map[string]int{"4": 4, "6": 6}[c.str(c.arg("version"))]
		return eachIP(version, convert)(c)
	}
}

func withPrefixLength(_ *call, i ipaddr.Interface) value.Value {
	i.Bare = false
	return value.String(i.String())
}

func hosts(c *call, i ipaddr.Interface) value.Value {
	addresses, err := i.Hosts(maxHosts - c.made)
	c.check(err)
	c.made += len(addresses)
	return mapItems(addresses, func(addr netip.Addr) value.Value { return value.String(addr.String()) })
}

func filterByNetworks(c *call) (value.Value, error) {
	if c.arg("networks") == nil {
		return c.subject, nil
	}
	parse := func(v value.Value) ipaddr.Interface {
		i, err := ipaddr.Parse(c.text(v))
		c.check(err)
		return i
	}
	networks := c.items(c.arg("networks"))
	inside := func(addresses value.Value) value.Value {
		return value.ListOf(keep(c.items(addresses), func(address value.Value) bool {
			addr := parse(address).Addr.WithZone("")
			return slices.ContainsFunc(networks, func(network value.Value) bool { return parse(network).Network().Contains(addr) })
		}, true)...)
	}
	byInterface, isMap := c.subject.(*value.Map)
	if !isMap {
		return inside(c.subject), nil
	}
	kept := value.NewMap()
	for name, addresses := range byInterface.All() {
		kept.SetKey(name, inside(addresses))
	}
	return kept, nil
}

func ipWrap(c *call) (value.Value, error) {
	wrap := func(v value.Value) value.Value {
		text := c.str(v)
		if i, err := ipaddr.Parse(text); err != nil || i.Version() != 6 {
			return v
		}
		address, _, _ := strings.Cut(text, "/")
		return value.String("[" + address + "]" + text[len(address):])
	}
	if items, ok := value.Items(c.subject); ok {
		return mapItems(items, wrap), nil
	}
	return wrap(c.subject), nil
}

func macToBytes(c *call) (value.Value, error) {
	digits := c.text(c.subject)
	if len(digits) == len("00:11:22:33:44:55") {
		digits = strings.ReplaceAll(digits, digits[2:3], "")
	}
	data, err := hex.DecodeString(digits)
	if err != nil || len(data) != 6 {
		return nil, fmt.Errorf("%s is not a MAC address", value.Repr(c.subject))
	}
	return value.Bytes(data), nil
}

// dnsCheck resolves a name. Of several addresses it prefers the first that accepts a connection.
func dnsCheck(c *call) (value.Value, error) {
	c.opaque()
	family, name := "ip", strings.Trim(c.text(c.subject), "[]")
	if c.arg("ipv6") != nil {
		family = map[bool]string{false: "ip4", true: "ip6"}[c.flag("ipv6")]
	}
	addresses, err := net.DefaultResolver.LookupIP(c.thread.Context(), family, name)
	if err != nil {
		return nil, err
	}
	chosen := 0
	if len(addresses) > 1 {
		dialer := net.Dialer{Timeout: 2 * time.Second}
		chosen = max(0, slices.IndexFunc(addresses, func(address net.IP) bool {
			conn, err := dialer.DialContext(c.thread.Context(), "tcp", net.JoinHostPort(address.String(), c.str(c.arg("port"))))
			return err == nil && conn.Close() == nil
		}))
	}
	if addresses[chosen].To4() == nil {
		return value.String("[" + addresses[chosen].String() + "]"), nil
	}
	return value.String(addresses[chosen].String()), nil
}

func httpQuery(c *call) (value.Value, error) {
	args := value.Args{Positional: []value.Value{value.String(c.text(c.subject))}, Named: c.mapping(c.data(c.args.Named.Clone()))}
	switch len(c.args.Positional) {
	case 0:
	case 1:
		args.Named.Set("method", c.data(c.args.Positional[0]))
	default:
		return nil, fmt.Errorf("give the arguments after the method by name, not %d by position", len(c.args.Positional))
	}
	if c.err != nil {
		return nil, c.err
	}
	result, err := c.env().Call(c.thread.Context(), decl.FromTemplate, "http.query", args)
	return result.Value, err
}
