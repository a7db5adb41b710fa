package dns

import (
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

const exampleZone = "$ORIGIN a.test.\r\n@ IN SOA ns root.a.test. (\r\n 1 ; serial\r\n 1d 2h 4w 90 )\r\n NS ns\r\n@ MX 10 mail\r\nns 60 IN A 192.0.2.1\r\n TXT \"x;y\"\r\n"

func TestReadZone(t *testing.T) {
	want := `{'ORIGIN': 'a.test.', 'NETWORK': 'IN', 'SOURCE': 'ns', 'CONTACT': 'root@a.test.', 'SERIAL': '1', 'REFRESH': 86400, ` +
		`'RETRY': 7200, 'EXPIRE': 2419200, 'MINTTL': 90, 'NS': ['ns'], 'MX': [{'priority': '10', 'host': 'mail'}], ` +
		`'A': {'ns.a.test.': '192.0.2.1'}, 'TXT': {'ns.a.test.': '"x;y"'}}`
	if got := value.Repr(testenv.Must(readZone("z", exampleZone))(t)); got != want {
		t.Errorf("got %s", got)
	}
	_, err := readZone("z", "\n@ IN MX 10\n")
	testenv.WantError(t, err, "z:2")
}

func FuzzReadZone(f *testing.F) {
	f.Add(exampleZone)
	f.Fuzz(func(t *testing.T, text string) {
		if z, err := readZone("z", text); (z == nil) == (err == nil) {
			t.Errorf("got %v and %v", z, err)
		}
	})
}
