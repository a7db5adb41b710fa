package host

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
)

// Interface is a network interface.
type Interface struct {
	Name, HardwareAddress string
	Parent                string // of a VLAN, or the peer of a veth
	Up                    bool
	Addresses             []Address
}

// Address is an interface's address, with the length of its network's prefix.
type Address struct {
	netip.Prefix
	Broadcast netip.Addr // may be invalid
	Label     string
	Scope     uint8 // one of syscall.RT_SCOPE_*
	Secondary bool
}

// Interfaces lists the network interfaces in the kernel's order. Package net
// would ask once for each, and leave out labels and broadcast addresses.
func (Reader) Interfaces() ([]Interface, error) {
	links, err := netlinkDump(syscall.RTM_GETLINK, syscall.SizeofIfInfomsg)
	if err != nil {
		return nil, fmt.Errorf("cannot list the network interfaces: %w", err)
	}
	addresses, err := netlinkDump(syscall.RTM_GETADDR, syscall.SizeofIfAddrmsg)
	if err != nil {
		return nil, fmt.Errorf("cannot list the network addresses: %w", err)
	}
	names, assigned := map[uint32]string{}, map[uint32][]Address{}
	for _, link := range links {
		names[link.index()] = link.text(syscall.IFLA_IFNAME)
	}
	for _, entry := range addresses {
		if address, ok := entry.address(); ok {
			assigned[entry.index()] = append(assigned[entry.index()], address)
		}
	}
	interfaces := make([]Interface, len(links))
	for i, link := range links {
		interfaces[i] = Interface{
			Name:            names[link.index()],
			HardwareAddress: hardwareAddress(link.attributes[syscall.IFLA_ADDRESS]),
			Up:              binary.NativeEndian.Uint32(link.header[8:])&syscall.IFF_UP != 0,
			Addresses:       assigned[link.index()],
		}
		if parent := link.attributes[syscall.IFLA_LINK]; len(parent) == 4 && link.attributes[linkNamespace] == nil {
			interfaces[i].Parent = names[binary.NativeEndian.Uint32(parent)]
		}
	}
	return interfaces, nil
}

// linkNamespace is IFLA_LINK_NETNSID: the parent's index means nothing in this namespace.
const linkNamespace = 37

// hardwareAddress shows a tunnel's endpoint as an IP address, as ip(8) does.
func hardwareAddress(raw []byte) string {
	if endpoint, ok := netip.AddrFromSlice(raw); ok {
		return endpoint.String()
	}
	return net.HardwareAddr(raw).String()
}

// A netlinkEntry is a struct ifinfomsg or ifaddrmsg with its attributes. See rtnetlink(7).
type netlinkEntry struct {
	header     []byte
	attributes map[uint16][]byte
}

func netlinkDump(request, headerSize int) ([]netlinkEntry, error) {
	raw, err := syscall.NetlinkRIB(request, syscall.AF_UNSPEC)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseNetlinkMessage(raw)
	if err != nil {
		return nil, err
	}
	var entries []netlinkEntry
	for _, message := range messages {
		if message.Header.Type == syscall.NLMSG_DONE || len(message.Data) < headerSize {
			continue
		}
		attributes, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			return nil, err
		}
		entry := netlinkEntry{message.Data[:headerSize], make(map[uint16][]byte, len(attributes))}
		for _, attribute := range attributes {
			entry.attributes[attribute.Attr.Type] = attribute.Value
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (e netlinkEntry) index() uint32 { return binary.NativeEndian.Uint32(e.header[4:]) }

func (e netlinkEntry) text(attribute uint16) string {
	return strings.TrimRight(string(e.attributes[attribute]), "\x00")
}

func (e netlinkEntry) address() (Address, bool) {
	bits, flags, scope := e.header[1], e.header[2], e.header[3]
	// On a point-to-point link, IFA_ADDRESS is the other end.
	ip, ok := netip.AddrFromSlice(e.attributes[syscall.IFA_LOCAL])
	if !ok {
		ip, ok = netip.AddrFromSlice(e.attributes[syscall.IFA_ADDRESS])
	}
	broadcast, _ := netip.AddrFromSlice(e.attributes[syscall.IFA_BROADCAST])
	return Address{
		Prefix:    netip.PrefixFrom(ip, int(bits)),
		Broadcast: broadcast,
		Label:     e.text(syscall.IFA_LABEL),
		Scope:     scope,
		Secondary: ip.Is4() && flags&syscall.IFA_F_SECONDARY != 0,
	}, ok
}
