package eauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
)

const slapdSettings = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile %[1]s/cert
TLSCertificateKeyFile %[1]s/key
database mdb
suffix dc=x
directory %[1]s
rootdn cn=lookup,dc=x
rootpw lookup-secret
access to attrs=userPassword by * auth
access to * by * read
`

func entries() string {
	user := func(rdn, name, more string) string {
		return fmt.Sprintf("dn: uid=%s,dc=x\nobjectClass: person\nobjectClass: uidObject\nuid: %s\ncn: admins\nsn: s\nuserPassword: s3cret\n%s", rdn, name, more)
	}
	return strings.Join([]string{
		"dn: dc=x\nobjectClass: domain\ndc: x\n",
		"dn: ou=Groups,dc=x\nobjectClass: organizationalUnit\nou: Groups\n",
		user("ann", "ann", "seeAlso: cn=dba,ou=Groups,dc=x\n"),
		user(`o\,d(d)*`, "o,d(d)*", ""),
		"dn: cn=ops,ou=Groups,dc=x\nobjectClass: posixGroup\ncn: ops\ngidNumber: 1\nmemberUid: ann\nmemberUid: bob\n",
		"dn: cn=web,ou=Groups,dc=x\nobjectClass: groupOfNames\ncn: web\nmember: uid=ann,dc=x\n",
	}, "\n")
}

func listen(t *testing.T) net.Listener {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func startSlapd(t *testing.T) (plain, secure, certificate string) {
	testenv.NeedPrograms(t, "/usr/sbin/slapd", "openssl")
	dir := t.TempDir()
	certificate, settings := filepath.Join(dir, "cert"), write(t, "slapd.conf", fmt.Sprintf(slapdSettings, dir))
	run(t, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", filepath.Join(dir, "key"), "-out", certificate)
	run(t, "/usr/sbin/slapadd", "-q", "-f", settings, "-l", write(t, "entries", entries()))
	first, second := listen(t), listen(t)
	plain, secure = "ldap://"+first.Addr().String(), "ldaps://"+second.Addr().String()
	testenv.Check(t, errors.Join(first.Close(), second.Close()))
	slapd := exec.CommandContext(t.Context(), "/usr/sbin/slapd", "-d", "0", "-f", settings, "-h", plain+" "+secure)
	testenv.Check(t, slapd.Start())
	t.Cleanup(func() { _ = slapd.Wait() })
	testenv.Eventually(t, "slapd listens", func() bool {
		conn, err := net.Dial("tcp", second.Addr().String())
		return err == nil && conn.Close() == nil
	})
	return plain, secure, certificate
}

// openLDAP takes settings without their prefix, with "; " between them.
func openLDAP(t *testing.T, uri, settings string) *Backends {
	return open(t, "external_auth: {ldap: {}}\nauth.ldap.basedn: dc=x\nauth.ldap.uri: %s\nauth.ldap.%s", uri, strings.ReplaceAll(settings, "; ", "\nauth.ldap."))
}

func TestLDAP(t *testing.T) {
	plain, secure, certificate := startSlapd(t)
	const (
		direct = "binddn: uid={{ username }},dc=x"
		search = "filter: uid={{username}}"
		lookup = search + "; binddn: cn=lookup,dc=x; bindpw: lookup-secret"
	)
	for settings, groups := range map[string]string{
		direct: "[ops]", search: "[ops]", lookup: "[ops]", direct + "; anonymous: true": "[ops]", direct + "; " + search: "[ops]",
		lookup + "; groupou: Missing": "[]",
		lookup + "; groupou: ''; groupclass: person; accountattributename: uid; groupattribute: seeAlso":         "[dba]",
		lookup + "; activedirectory: true; groupclass: groupOfNames; accountattributename: uid":                  "[web]",
		lookup + "; freeipa: true; accountattributename: member; group_filter: (member=uid={{ username }},dc=x)": "[web]",
		direct + "; starttls: true; ca_file: " + certificate:                                                     "[ops]",
	} {
		t.Run(settings, func(t *testing.T) {
			b := openLDAP(t, plain, settings)
			wantAccount(t, b, "ann", "s3cret", "ann "+groups)
			wantAccount(t, b, "ANN", "s3cret", "ann "+groups)
			wantAccount(t, b, "o,d(d)*", "s3cret", "o,d(d)* []")
			for _, wrong := range [][2]string{{"ann", "wrong"}, {"ann", ""}, {"ann", "lookup-secret"}, {"bob", "s3cret"}, {"an*", "s3cret"}, {"ann)(sn=s", "s3cret"}, {`\61nn`, "s3cret"}} {
				wantRefused(t, b, wrong[0], wrong[1])
			}
		})
	}
	wantRefused(t, openLDAP(t, plain, "filter: (|(uid={{username}})(sn=s))"), "ann", "s3cret")
	wantRefused(t, openLDAP(t, plain, direct+"; filter: (&(uid={{username}})(sn=other))"), "ann", "s3cret")
	wantFault(t, openLDAP(t, plain, lookup+"x"), "ann", "s3cret", "bindpw")
	wantFault(t, openLDAP(t, plain, direct+"; starttls: true"), "ann", "s3cret", "certificate")
	wantFault(t, openLDAP(t, secure, direct), "ann", "s3cret", "certificate")
	wantAccount(t, openLDAP(t, secure, direct+"; ca_file: "+certificate), "ann", "s3cret", "ann [ops]")
	wantAccount(t, openLDAP(t, secure, direct+"; no_verify: true"), "ann", "s3cret", "ann [ops]")
	wantAccount(t, openLDAP(t, secure+" "+plain, direct), "ann", "s3cret", "ann [ops]")
}

func TestSilentLDAPServer(t *testing.T) {
	b := openLDAP(t, "ldap://"+listen(t).Addr().String(), "filter: uid={{username}}")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := b.Verify(ctx, "ldap", "ann", "s3cret"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
