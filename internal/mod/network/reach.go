package network

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type connectArgs struct {
	Host    string  `arg:"host,required" doc:"A name or an address."`
	Port    int     `arg:"port,required" doc:"The port."`
	Proto   string  `arg:"proto" default:"tcp" doc:"tcp or udp."`
	Timeout float64 `arg:"timeout" default:"5" doc:"Seconds to wait."`
	Family  string  `arg:"family" doc:"ipv4 or ipv6. By default, either."`
}

var connect = decl.Action[connectArgs, *value.Map]{
	Name: "network.connect", Doc: "Return whether a port of a host can be reached.", Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a connectArgs) (*value.Map, error) {
		if !slices.Contains([]string{"tcp", "udp"}, a.Proto) || !slices.Contains([]string{"", "ipv4", "ipv6"}, a.Family) {
			return nil, errors.New("proto must be tcp or udp, and family ipv4 or ipv6")
		}
		ctx, cancel := context.WithTimeout(ctx, time.Duration(a.Timeout*float64(time.Second)))
		defer cancel()
		addresses, err := w.Resolver("").LookupNetIP(ctx, "ip"+strings.TrimPrefix(a.Family, "ipv"), a.Host)
		result := value.MapOf("result", false, "comment", fmt.Sprintf("Unable to resolve host %s on %s port %d", a.Host, a.Proto, a.Port))
		for _, address := range addresses {
			target := fmt.Sprintf("%s (%s) on %s port %d", a.Host, address.Unmap(), a.Proto, a.Port)
			if err = a.reach(ctx, w, address.Unmap()); err == nil {
				return value.MapOf("result", true, "comment", "Successfully connected to "+target), nil
			}
			result.Set("comment", value.String("Unable to connect to "+target))
		}
		w.Log.Debug("network.connect failed", "error", err)
		return result, nil
	},
}

// reach takes only an answer as proof that a UDP port is open.
func (a connectArgs) reach(ctx context.Context, w decl.Writer, address netip.Addr) error {
	conn, err := w.Dial(ctx, a.Proto, net.JoinHostPort(address.String(), strconv.Itoa(a.Port)))
	if err != nil {
		return err
	}
	defer conn.Close()
	if a.Proto == "tcp" {
		return nil
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err = conn.Write([]byte("\n")); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return err
}

type wakeArgs struct {
	MAC       string `arg:"mac,required" doc:"The hardware address to wake."`
	Broadcast string `arg:"bcast" default:"255.255.255.255" doc:"Where to send the packet."`
	Port      int    `arg:"destport" default:"9" doc:"The UDP port."`
}

var wakeOnLAN = decl.Action[wakeArgs, bool]{
	Name: "network.wol", Doc: "Send a Wake-on-LAN packet.",
	Run: func(ctx context.Context, w decl.Writer, a wakeArgs) (bool, error) {
		mac, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "").Replace(a.MAC))
		if err != nil || len(mac) != 6 {
			return false, fmt.Errorf("'%s' is not a hardware address", a.MAC)
		}
		conn, err := w.Dial(ctx, "udp", net.JoinHostPort(a.Broadcast, strconv.Itoa(a.Port)))
		if err != nil {
			return false, err
		}
		defer conn.Close()
		_, err = conn.Write(append(bytes.Repeat([]byte{0xff}, 6), bytes.Repeat(mac, 16)...))
		return true, err
	},
}

type hostArg struct {
	Host conffile.Word `arg:"host,required" doc:"A name or an address."`
}

var dig = decl.Query[hostArg, string]{
	Name: "network.dig", Doc: "Return what the dig program says of a name.",
	Run: func(ctx context.Context, h decl.Reader, a hostArg) (string, error) {
		return program.Ask(ctx, h, "dig", "-q", string(a.Host))
	},
}

var traceroute = decl.Query[hostArg, []value.Value]{
	Name: "network.traceroute", Doc: "Return the hops on the way to a host.",
	Run: func(ctx context.Context, h decl.Reader, a hostArg) (hops []value.Value, _ error) {
		output, err := program.Ask(ctx, h, "traceroute", string(a.Host))
		for line := range strings.Lines(output) {
			if words := strings.Fields(line); len(words) > 1 && words[0] != "traceroute" {
				hops = append(hops, hop(words))
			}
		}
		return hops, err
	},
}

func hop(words []string) *value.Map {
	described, times := value.MapOf("count", words[0], "hostname", "*"), 0
	for i, word := range words[1:] {
		if before := words[i]; word[0] == '(' && !described.Has("ip") {
			described.Update(value.MapOf("hostname", before, "ip", strings.Trim(word, "()")))
		} else if ms, err := strconv.ParseFloat(before, 64); err == nil && word == "ms" {
			times++
			described.Set("ms"+strconv.Itoa(times), value.Float(ms))
		}
	}
	return described
}
