package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/hosts"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type hostnameArgs struct {
	Name string `arg:"hostname,required" doc:"The new host name."`
}

var modHostname = decl.Action[hostnameArgs, bool]{
	Name: "network.mod_hostname",
	Doc:  "Set the host name, now and after a reboot, and rename the machine in the hosts file.",
	Run: func(ctx context.Context, w decl.Writer, a hostnameArgs) (bool, error) {
		if !regexp.MustCompile(`^\w[\w.-]{0,63}$`).MatchString(a.Name) {
			return false, fmt.Errorf("%q is not a host name", a.Name)
		}
		old, args := w.Uname().Node, []string{"hostname", a.Name}
		if _, err := w.LookPath("hostnamectl"); err == nil && w.SystemdBooted() {
			args = []string{"hostnamectl", "set-hostname", a.Name}
		}
		if _, err := program.Run(ctx, w, args...); err != nil {
			return false, err
		}
		err := conffile.Edit(w, "/etc/hostname", func([]string) []string { return []string{a.Name} })
		return true, errors.Join(err, hosts.Rename(ctx, w, old, a.Name))
	},
}

var fqdns = decl.Query[decl.NoArgs, *value.Map]{
	Name: "network.fqdns",
	Doc:  "Return the names that the machine's addresses resolve to.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		all, err := h.Interfaces()
		var names []string
		for _, one := range all {
			for _, address := range one.Addresses {
				if address.Addr().IsGlobalUnicast() {
					names = append(names, namesOf(ctx, h, address.Addr())...)
				}
			}
		}
		slices.Sort(names)
		return value.MapOf("fqdns", slices.Compact(names)), err
	},
}

func namesOf(ctx context.Context, h decl.Reader, address netip.Addr) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, host.ResolveTimeout)
	defer cancel()
	found, _ := h.Resolver("").LookupAddr(ctx, address.String()) // many addresses have no name
	for i, name := range found {
		if name = strings.TrimSuffix(name, "."); i == 0 || strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names
}
