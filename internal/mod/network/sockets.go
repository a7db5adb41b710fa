package network

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

const established = 1

// socket is a line of /proc/net/tcp or its like.
type socket struct {
	proto, user, inode    string
	local, remote         netip.AddrPort
	state, unsent, unread int
}

// endpoint reads an address, which the kernel prints as 32-bit words in the machine's byte order.
func endpoint(text string) netip.AddrPort {
	digits, portDigits, _ := strings.Cut(text, ":")
	var raw []byte
	for word := range slices.Chunk([]byte(digits), 8) {
		n, _ := strconv.ParseUint(string(word), 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(n))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

func sockets(h decl.Reader, protos ...string) (all []socket, _ error) {
	for _, proto := range protos {
		lines, err := conffile.Read(h.Reader, "/proc/net/"+proto)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if f := strings.Fields(line); len(f) > 9 {
				s := socket{proto: proto, user: f[7], inode: f[9], local: endpoint(f[1]), remote: endpoint(f[2])}
				if _, err := fmt.Sscanf(f[3]+" "+f[4], "%x %x:%x", &s.state, &s.unsent, &s.unread); err == nil {
					all = append(all, s)
				}
			}
		}
	}
	return all, nil
}

// owners returns "PID/NAME" by the inode of each socket whose process this user may inspect.
func owners(h decl.Reader) map[string]string {
	byInode := map[string]string{}
	links, _ := h.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		target, _ := h.Readlink(link)
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			pid := strings.Split(link, "/")[2]
			name, _ := h.ReadFile("/proc/" + pid + "/comm")
			byInode[strings.TrimSuffix(inode, "]")] = pid + "/" + strings.TrimSpace(string(name))
		}
	}
	return byInode
}

func asNetstat(e netip.AddrPort) string {
	if e.Port() == 0 {
		return e.Addr().String() + ":*"
	}
	return fmt.Sprintf("%s:%d", e.Addr(), e.Port())
}

var netstat = decl.Query[decl.NoArgs, []*value.Map]{
	Name: "network.netstat", Doc: "Describe the TCP and UDP sockets.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (rows []*value.Map, _ error) {
		states := strings.Fields("UNKNOWN ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING SYN_RECV")
		all, err := sockets(h, "tcp", "tcp6", "udp", "udp6")
		programs := owners(h)
		for _, s := range all {
			row := value.MapOf("proto", s.proto, "recv-q", strconv.Itoa(s.unread), "send-q", strconv.Itoa(s.unsent),
				"local-address", asNetstat(s.local), "remote-address", asNetstat(s.remote))
			if strings.HasPrefix(s.proto, "tcp") && s.state < len(states) {
				row.Set("state", value.String(states[s.state]))
			}
			row.Update(value.MapOf("user", s.user, "inode", s.inode, "program", cmp.Or(programs[s.inode], "-")))
			rows = append(rows, row)
		}
		return rows, err
	},
}

var activeTCP = decl.Query[decl.NoArgs, *value.Map]{
	Name: "network.active_tcp", Doc: "Return the established TCP connections.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		all, err := sockets(h, "tcp", "tcp6")
		found := value.NewMap()
		for _, s := range all {
			if s.state == established {
				found.SetKey(value.Int(found.Len()), value.MapOf("local_addr", s.local.Addr().String(), "local_port", s.local.Port(),
					"remote_addr", s.remote.Addr().String(), "remote_port", s.remote.Port()))
			}
		}
		return found, err
	},
}
