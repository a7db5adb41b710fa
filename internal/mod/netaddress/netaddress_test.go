package netaddress

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestList(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		netaddress.list_cidr_ips | 10.0.0.5/30 => ['10.0.0.4', '10.0.0.5', '10.0.0.6', '10.0.0.7']
		netaddress.list_cidr_ips | 255.255.255.255/32 => ['255.255.255.255']
		netaddress.list_cidr_ips | 10.0.0.5 => ['10.0.0.5']
		netaddress.list_cidr_ips | fd00::/64 => error: more than
		netaddress.list_cidr_ips | x => error: not a network
	`)
}
