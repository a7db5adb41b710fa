package x509

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/file"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

const signer = "signing_private_key: ./ca.key, signing_cert: ./ca.crt"

// A workshop is a folder with an authority and a key. In arguments, "./" stands for it.
type workshop struct {
	*testing.T
	env *decl.Env
	dir string
}

func newWorkshop(t *testing.T, pillar string) workshop {
	testenv.NeedPrograms(t, "openssl")
	w := workshop{T: t, dir: t.TempDir()}
	w.env = decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module(), file.Module()}, Pillar: w.expand(pillar)})
	w.converge("private_key", "name: ./ca.key, algo: ec")
	w.converge("private_key", "name: ./web.key, algo: ed25519")
	w.converge("certificate", "name: ./ca.crt, signing_private_key: ./ca.key, CN: Root, basicConstraints: 'critical, CA:true', subjectAltName: 'DNS:ca'")
	return w
}

func (w workshop) expand(text string) string { return strings.ReplaceAll(text, "./", w.dir+"/") }

func (w workshop) converge(kind, args string) string {
	w.Helper()
	outcome := decltest.Converge(w, w.env, "x509."+kind+"_managed", w.expand("{"+args+"}"))
	return value.Repr(outcome.Changes)
}

func (w workshop) refuses(kind, args, cause string) {
	w.Helper()
	if got := decltest.Run(w, w.env, "x509."+kind+"_managed", w.expand("{"+args+"}"), false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, cause) {
		w.Errorf("%s: got %q, want a failure with %q", args, got.Comment, cause)
	}
}

func (w workshop) openssl(command string, wanted ...string) string {
	w.Helper()
	output, err := exec.Command("openssl", strings.Fields(w.expand(command))...).CombinedOutput()
	if err != nil {
		w.Fatalf("openssl %s: %v\n%s", command, err, output)
	}
	for _, part := range wanted {
		if !strings.Contains(string(output), part) {
			w.Errorf("openssl %s lacks %q:\n%s", command, part, output)
		}
	}
	return string(output)
}

func TestAKeySurvivesEverythingButAnotherAlgorithm(t *testing.T) {
	w := newWorkshop(t, "")
	w.converge("private_key", "name: ./k, bits: 1024")
	public := w.openssl("pkey -in ./k -pubout")
	w.converge("private_key", "name: ./k, passphrase: one")
	w.refuses("private_key", "name: ./k, passphrase: two", "overwrite: true")
	w.refuses("private_key", "name: ./k", "overwrite: true")
	w.refuses("certificate", "name: ./k, signing_private_key: ./ca.key", "holds a private key")
	w.converge("private_key", "name: ./k, passphrase: one, encoding: der")
	w.converge("private_key", "name: ./k, passphrase: one, encoding: der, mode: '0640'")
	w.openssl("pkey -in ./k -inform der -passin pass:one -pubout", public)
	w.openssl("rsa -in ./k -inform der -passin pass:one -traditional -aes128 -passout pass:old -out ./legacy")
	decltest.Expect(t, w.env, w.expand("x509.get_private_key_size | ./legacy | old => 1024"))
	if changes := w.converge("private_key", "name: ./k, algo: ec, overwrite: True"); changes != "{'passphrase': True}" {
		t.Error(changes)
	}
}

func TestOpenSSLReadsEveryExtension(t *testing.T) {
	w := newWorkshop(t, "")
	w.converge("certificate", "name: ./web.crt, private_key: ./web.key, "+signer+`, subject: 'CN=a\,b+UID=7,O=Ærø,C=NO',
  basicConstraints: {critical: true, ca: true, pathlen: 0}, keyUsage: [critical, decipherOnly, keyAgreement],
  extendedKeyUsage: 'clientAuth, 1.2.3.4', subjectKeyIdentifier: '01:02', authorityKeyIdentifier: 'keyid,issuer:always',
  subjectAltName: ['DNS:*.bücher.test', 'IP:2001:db8::1', {email: a@b.test}, 'RID:1.2.3'], issuerAltName: 'issuer:copy',
  authorityInfoAccess: 'OCSP;URI:http://ocsp.test/', crlDistributionPoints: 'URI:http://crl.test/',
  certificatePolicies: {1.2.3.5: 'https://cps.test/'}, policyConstraints: 'inhibitPolicyMapping:1,requireExplicitPolicy:3',
  nameConstraints: {permitted: ['IP:192.0.2.0/255.255.255.0'], excluded: ['DNS:bad.test']}, inhibitAnyPolicy: 2,
  noCheck: True, tlsfeature: status_request, not_after: '2099-01-02 03:04:05'`)
	w.openssl("x509 -in ./web.crt -noout -text -nameopt RFC2253,-esc_msb", `CN=a\,b`, "O=Ærø,C=NO", "CA:TRUE, pathlen:0", "Key Agreement, Decipher Only",
		"Client Authentication, 1.2.3.4", "01:02", "DirName:/CN=Root", "DNS:*.xn--bcher-kva.test", "2001:DB8:0:0:0:0:0:1", "email:a@b.test",
		"Registered ID:1.2.3", "DNS:ca", "OCSP - URI:http://ocsp.test/", "URI:http://crl.test/", "CPS: https://cps.test/",
		"Require Explicit Policy:3", "IP:192.0.2.0/255.255.255.0", "DNS:bad.test", "OCSP No Check", "status_request", "03:04:05 2099")
	w.refuses("certificate", "name: ./x, "+signer+", keyUsage: flying", "keyUsage: 'flying'")
	w.refuses("certificate", "name: ./x, "+signer+", C: NO", "needs quotes")
}

func TestRequestsBundlesAndRevocations(t *testing.T) {
	w := newWorkshop(t, "")
	w.converge("csr", "name: ./web.csr, private_key: ./web.key, commonName: web, subjectAltName: 'DNS:web'")
	w.converge("certificate", "name: ./web.crt, csr: ./web.csr, "+signer)
	w.openssl("x509 -in ./web.crt -noout -text -nameopt RFC2253", "CN=web", "DNS:web")
	w.converge("certificate", "name: ./web.p12, private_key: ./web.key, CN: web, encoding: pkcs12, pkcs12_passphrase: p, append_certs: ./ca.crt, "+signer)
	w.openssl("pkcs12 -in ./web.p12 -passin pass:p -nodes", "PRIVATE KEY", "Root")
	w.converge("crl", "name: ./crl, revoked: [], "+signer)
	w.converge("crl", "name: ./crl, revoked: [{certificate: ./web.crt, reason: superseded}], "+signer)
	w.openssl("crl -in ./crl -CAfile ./ca.crt -noout -text -crlnumber", "verify OK", "Superseded", "crlNumber=0x02")
	w.converge("pem", "name: ./copy, text: ./web.key")
	if changes := w.converge("pem", "name: ./copy, text: ./ca.key"); strings.Contains(changes, "KEY") {
		t.Errorf("a private key shows: %s", changes)
	}
	decltest.Expect(t, w.env, w.expand(`
		x509.verify_private_key | ./web.key | ./web.crt => True
		x509.verify_private_key | ./ca.key | ./web.crt => False
		x509.verify_signature | ./web.crt | ./ca.crt => True
		x509.verify_signature | ./web.crt => False
		x509.verify_crl | ./crl | ./ca.crt => True
		x509.expires | ./web.crt | 364 => False
		x509.expires | ./web.crt | 366 => True
		x509.read_certificate | ./web.key => error: no valid PEM entry`))
}

func TestTheAuthorityKeepsToItsPolicy(t *testing.T) {
	w := newWorkshop(t, `x509_signing_policies:
  www: [minions: 'web*', {`+signer+`}, O: Fixed, basicConstraints: 'CA:false', days_valid: 10]
  grains: {minions: 'not G@role:db', `+signer+`}`)
	public := w.openssl("pkey -in ./web.key -pubout")
	sign := func(peer, policy string, request *value.Map, policyOnly bool) *value.Map {
		w.env.Peer = peer
		args := value.Args{Named: value.MapOf("signing_policy", policy, "kwargs", request, "get_signing_policy_only", policyOnly, "__pub_id", "web1")}
		return testenv.Must(w.env.Call(t.Context(), decl.FromCommandLine, "x509.sign_remote_certificate", args))(t).Value.(*value.Map)
	}
	for _, c := range []struct{ peer, policy, key, cause string }{
		{"db1", "www", public, "not permitted"},
		{"", "www", public, "could not be identified"},
		{"web1", "other", public, "not defined"},
		{"web1", "grains", public, "only on ids"},
		{"web1", "www", w.expand("./ca.key"), "must be PEM text"},
	} {
		if got := sign(c.peer, c.policy, value.MapOf("public_key", c.key), false); got.Get("data") != nil || !strings.Contains(got.Text("errors"), c.cause) {
			t.Errorf("%s under %s: got %s, want %q", c.peer, c.policy, value.Repr(got), c.cause)
		}
	}
	if policy := value.Repr(sign("web1", "www", nil, true)); strings.Contains(policy, "ca.key") || !strings.Contains(policy, "BEGIN CERTIFICATE") {
		t.Error(policy)
	}
	copies := t.TempDir()
	issued := sign("web1", "www", value.MapOf("public_key", public, "CN", "web1", "organizationName", "Mine", "subject", "O=Mine",
		"X509v3 Basic Constraints", "CA:true", "not_after", "2099-01-01 00:00:00", "copypath", copies), false)
	certificate := testenv.Must(parseCertificate([]byte(issued.Text("data"))))(t)
	if certificate.Subject.String() != "CN=web1,O=Fixed" || certificate.IsCA || certificate.NotAfter.After(inDays(10)) || len(testenv.Must(os.ReadDir(copies))(t)) > 0 {
		t.Errorf("the request overrode the policy: %s", value.Repr(describeCertificate(certificate)))
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("-----BEGIN X----- A: b QUJD -----END X-----")
	f.Add(`CN=a\2Cb+O=c\`)
	f.Add("critical, permitted;IP:10.0.0.0/8")
	f.Fuzz(func(t *testing.T, text string) {
		for _, block := range pemEntries(text) {
			if !strings.Contains(text, block.Type) && !strings.Contains(text, `\n`) {
				t.Errorf("the type %q is not in the text", block.Type)
			}
		}
		_, _, _ = parseKey([]byte(text), "x")
		_, _ = subjectName(value.String(text), nil)
		for _, term := range extensionTerms {
			_, _ = parties{}.extensions(value.MapOf(term.name, text))
			describeExtension(term.name, []byte(text))
		}
	})
}
