package dns

import (
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

// serve answers for example.test on loopback, and returns its address.
func serve(t *testing.T) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	server := dnsmessage.MustNewName("server.example.test.")
	records := map[dnsmessage.Type]dnsmessage.ResourceBody{
		dnsmessage.TypeA:     &dnsmessage.AResource{A: [4]byte{127, 0, 0, 9}},
		dnsmessage.TypeAAAA:  &dnsmessage.AAAAResource{AAAA: [16]byte{15: 1}},
		dnsmessage.TypeNS:    &dnsmessage.NSResource{NS: server},
		dnsmessage.TypeMX:    &dnsmessage.MXResource{Pref: 10, MX: server},
		dnsmessage.TypeTXT:   &dnsmessage.TXTResource{TXT: []string{`say "hi"`}},
		dnsmessage.TypePTR:   &dnsmessage.PTRResource{PTR: server},
		dnsmessage.TypeCNAME: &dnsmessage.CNAMEResource{CNAME: server},
	}
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			q := m.Questions[0]
			if strings.HasPrefix(q.Name.String(), "www.") {
				q.Type = dnsmessage.TypeCNAME
			}
			if strings.HasPrefix(q.Name.String(), "gone.") {
				m.RCode = dnsmessage.RCodeNameError
			} else {
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: records[q.Type]}}
			}
			answer, _ := m.Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
	return conn.LocalAddr().String()
}

func TestLookups(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}})
	decltest.Expect(t, env, strings.ReplaceAll(`
		dig.A | example.test. | @ => ['127.0.0.9']
		dig.AAAA | example.test. | @ => ['::1']
		dig.A | gone.example.test. | @ => []
		dnsutil.A | example.test. | @ => ['127.0.0.9']
		dnsutil.A | gone.example.test. | @ => 'Unable to resolve gone.example.test.'
		dig.NS | example.test. | @ => ['127.0.0.9']
		dig.NS | example.test. | False | @ => ['server.example.test.']
		dig.MX | example.test. | @ => [['10', 'server.example.test.']]
		dnsutil.MX | example.test. | True | @ => [['10', '127.0.0.9']]
		dig.TXT | example.test. | @ => ['"say \\"hi\\""']
		dig.PTR | 127.0.0.9 | @ => ['server.example.test.']
		dig.CNAME | www.example.test. | @ => 'server.example.test.'
	`, "@", "nameserver="+serve(t)))
}

func TestLocalFunctions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Grains: "{dnsserial_a: '2001010105', dnsserial_bad: x}"})
	decltest.Expect(t, env, `
		dig.check_ip | 10.0.0.0/8 => True
		dig.check_ip | 10.0.0 => False
		dnsutil.parse_hosts | hosts=10.0.0.1 a b => {'10.0.0.1': ['a', 'b']}
		dnsutil.serial | a => '2001010105'
		dnsutil.serial | bad | True => error: not a serial number
		dnsutil.serial | new => '`+time.Now().Format("20060102")+`01'
	`)
}
