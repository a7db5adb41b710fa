// Package netaddress is Salt's netaddress module.
package netaddress

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/brine-cm/brine/internal/decl"
)

// maxHostBits bounds a list at about a million addresses.
const maxHostBits = 20

// Module holds the module's functions.
var Module = decl.Module{Name: "netaddress", Defs: []decl.Def{&list}}

type listArgs struct {
	CIDR string `arg:"cidr,required" doc:"A network, such as 10.0.0.0/24."`
}

var list = decl.Query[listArgs, []string]{
	Name:   "netaddress.list_cidr_ips",
	Doc:    "Return every address in a network, the first and last included.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a listArgs) (addresses []string, _ error) {
		if single, err := netip.ParseAddr(a.CIDR); err == nil {
			return []string{single.String()}, nil
		}
		network, err := netip.ParsePrefix(a.CIDR)
		if err != nil {
			return nil, fmt.Errorf("'%s' is not a network", a.CIDR)
		}
		if network.Addr().BitLen()-network.Bits() > maxHostBits {
			return nil, fmt.Errorf("%s has more than %d addresses", a.CIDR, 1<<maxHostBits)
		}
		for address := network.Masked().Addr(); network.Contains(address); address = address.Next() {
			addresses = append(addresses, address.String())
		}
		return addresses, nil
	},
}
