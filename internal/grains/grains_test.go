package grains

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// machineWith returns a machine with the files of a txtar archive. Its name needs no DNS.
func machineWith(t testing.TB, files string) *machine {
	t.Helper()
	root := t.TempDir()
	tree, err := txtar.FS(txtar.Parse([]byte(files)))
	if err == nil {
		err = os.CopyFS(root, tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &machine{
		host:   host.Open().Reader,
		config: &config.Minion{ID: "solo", Dir: filepath.Join(root, "etc/salt"), EnableGPUGrains: true},
		uname:  host.Uname{Kernel: "Linux", Node: "localhost", Machine: "x86_64"},
		root:   root, grains: value.NewMap(),
	}
}

func expect(t *testing.T, grains *value.Map, want string) {
	t.Helper()
	wanted, err := yaml.Load(want)
	if err != nil {
		t.Fatal(err)
	}
	for name, v := range wanted.(*value.Map).Fields() {
		got, _ := value.JSON(grains.Get(name), value.JSONOptions{})
		if want, _ := value.JSON(v, value.JSONOptions{}); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestDetectedGrains(t *testing.T) {
	archive, err := os.ReadFile("testdata/machine.txtar")
	if err != nil {
		t.Fatal(err)
	}
	grains, err := machineWith(t, string(archive)).collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	expect(t, grains, string(txtar.Parse(archive).Comment))
}

func TestDistributions(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/distributions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			release, want, _ := strings.Cut(string(file.Data), "\n\n")
			m := machineWith(t, "-- etc/os-release --\n"+release)
			m.distribution()
			expect(t, m.grains, want)
		})
	}
}

func TestNetworkGrains(t *testing.T) {
	m, prefix := machineWith(t, ""), netip.MustParsePrefix
	m.interfaces([]host.Interface{{Name: "d0", Addresses: []host.Address{
		{Prefix: prefix("10.1.2.30/24")}, {Prefix: prefix("10.1.2.4/24"), Secondary: true}, {Prefix: prefix("fd00::3/64")},
	}}})
	m.gateways([]host.Route{
		{Destination: prefix("0.0.0.0/0"), Gateway: netip.MustParseAddr("10.1.2.1")},
		{Destination: prefix("::/0"), Gateway: netip.IPv6Unspecified()},
	})
	expect(t, m.grains, `{ipv4: [10.1.2.4, 10.1.2.30], ip_interfaces: {d0: [10.1.2.30, 'fd00::3', 10.1.2.4]},
  ip6_interfaces: {d0: ['fd00::3']}, ip_gw: true, ip4_gw: 10.1.2.1, ip6_gw: true}`)
}

func TestStaticGrains(t *testing.T) {
	for deep, site := range map[bool]string{false: "{city: oslo}", true: "{city: oslo, rack: 4}"} {
		m := machineWith(t, "-- etc/salt/grains --\nkernel: Plan9\nsite: {city: rome, rack: 4}\n")
		m.config.Grains, m.config.GrainsDeepMerge = value.MapOf("site", value.MapOf("city", "oslo")), deep
		m.config.GrainsBlacklist = []string{"salt*", "p(id|s)"}
		grains, err := m.collect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		expect(t, grains, "{kernel: Plan9, saltversion: null, pid: null, site: "+site+"}")
	}
}

func TestBadGrainsFileNamesFileAndLine(t *testing.T) {
	for content, want := range map[string]string{"a: 1\nb: c: d\n": "/grains:2: ", "- a\n": "/grains:1: "} {
		if _, err := machineWith(t, "-- etc/salt/grains --\n"+content).withStatic(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func BenchmarkCollect(b *testing.B) {
	m := machineWith(b, "")
	for m.root = ""; b.Loop(); m.grains = value.NewMap() {
		if _, err := m.collect(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
