package ipaddr

import (
	"fmt"
	"net/netip"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"10.0.0.1":               "10.0.0.1 10.0.0.1/32 1 [10.0.0.1]",
		"10.0.0.1/31":            "10.0.0.1/31 10.0.0.0/31 2 [10.0.0.0 10.0.0.1]",
		"10.0.0.5/0.0.0.3":       "10.0.0.5/30 10.0.0.4/30 4 [10.0.0.5 10.0.0.6]",
		"10.0.3.4/255.255.0.0":   "10.0.3.4/16 10.0.0.0/16 65536 []",
		"255.255.255.255/30":     "255.255.255.255/30 255.255.255.252/30 4 [255.255.255.253 255.255.255.254]",
		"2001:DB8:0::1%eth0/126": "2001:db8::1%eth0/126 2001:db8::/126 4 [2001:db8::1 2001:db8::2 2001:db8::3]",
	} {
		i, err := Parse(text)
		hosts, _ := i.Hosts(4)
		if got := fmt.Sprint(i, " ", i.Network(), i.Size(), hosts); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "name", "010.0.0.1", " 1.1.1.1", "1.1.1.1/", "1.1.1.1/33", "1.1.1.1/255.0.255.0", "::1/255.0.0.0"} {
		if i, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, i)
		}
	}
}

func TestKinds(t *testing.T) {
	for text, want := range map[string][3]bool{
		"8.8.8.8": {}, "100.64.0.1": {}, "2600::1": {}, "192.0.2.1": {true}, "fe80::1%eth0": {true},
		"240.0.0.1": {true, true}, "::1": {true, true}, "4000::1": {false, true}, "fec0::1": {false, false, true},
	} {
		addr := netip.MustParseAddr(text)
		if got := [3]bool{IsPrivate(addr), IsReserved(addr), IsSiteLocal(addr)}; got != want {
			t.Errorf("%s: private, reserved, site-local = %v, want %v", text, got, want)
		}
	}
}
