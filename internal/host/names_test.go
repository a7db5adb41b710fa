package host

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

func TestFindHost(t *testing.T) {
	hosts := "# 10.0.0.9 web\r\n10.0.0.1 web.example web # main\r\nbad web\nfd00::1\tWEB\n10.0.0.2 other # web\n"
	if got := fmt.Sprint(findHost(hosts, "web")); got != "web.example[10.0.0.1 fd00::1]" {
		t.Errorf("got %s", got)
	}
}

func TestParseRoute6(t *testing.T) {
	zero := strings.Repeat("0", 32)
	route := parseRoute6([]string{zero, "00", zero, "00", "fe80" + zero[5:] + "1", "400", "1", "0", "00000003", "eth0"})
	if !route.IsDefault() || route.Gateway.String() != "fe80::1" || route.Interface != "eth0" {
		t.Errorf("got %+v", route)
	}
}

func TestInterfacesAgreeWithPackageNet(t *testing.T) {
	interfaces, err := Reader{}.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for _, i := range interfaces {
		for _, address := range i.Addresses {
			got = append(got, address.String())
		}
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		want = append(want, address.String())
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
