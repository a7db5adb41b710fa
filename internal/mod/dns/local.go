package dns

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type hostsArgs struct {
	File  string `arg:"hostsfile" default:"/etc/hosts" doc:"The file to read."`
	Hosts string `arg:"hosts" doc:"Text to parse instead of the file."`
}

var parseHosts = decl.Query[hostsArgs, *value.Map]{
	Name: "dnsutil.parse_hosts",
	Doc:  "Return the names of each address in a hosts file.",
	Run: func(_ context.Context, h decl.Reader, a hostsArgs) (*value.Map, error) {
		if a.Hosts == "" {
			content, err := h.ReadFile(a.File)
			if err != nil {
				return nil, err
			}
			a.Hosts = string(content)
		}
		hosts := value.NewMap()
		for line := range strings.Lines(a.Hosts) {
			line, _, _ = strings.Cut(line, "#")
			if fields := strings.Fields(line); len(fields) > 0 {
				hosts.AppendTo(fields[0], value.Strings(fields[1:]).Items...)
			}
		}
		return hosts, nil
	},
}

type serialArgs struct {
	Zone   string `arg:"zone" doc:"The zone, whose serial is kept in the grain dnsserial_ZONE."`
	Update bool   `arg:"update" doc:"Advance the serial, and store it."`
}

var serial = decl.Action[serialArgs, value.Value]{
	Name: "dnsutil.serial",
	Doc:  "Return a zone's serial number, which starts as today's date and 01.",
	Run: func(ctx context.Context, w decl.Writer, a serialArgs) (value.Value, error) {
		grains, err := w.Grains(ctx)
		if err != nil {
			return nil, err
		}
		grain := "dnsserial"
		if a.Zone != "" {
			grain += "_" + a.Zone
		}
		stored, next := grains.Get(grain), value.String(time.Now().Format("20060102")+"01")
		if value.Truthy(stored) {
			if !a.Update {
				return stored, nil
			}
			number, err := strconv.ParseUint(value.Str(stored), 10, 32)
			if err != nil {
				return nil, fmt.Errorf("the grain %s is not a serial number: %s", grain, value.Repr(stored))
			}
			next = max(next, value.String(fmt.Sprintf("%010d", number+1)))
		}
		if a.Update {
			_, err = w.Call(ctx, w.From, "grains.setval", value.Positional(value.String(grain), next))
		}
		return next, err
	},
}
