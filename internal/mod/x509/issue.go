package x509

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type signerArgs struct {
	SigningKey        reference `arg:"signing_private_key" doc:"The key that signs."`
	SigningPassphrase string    `arg:"signing_private_key_passphrase" doc:"What decrypts it."`
	SigningCert       reference `arg:"signing_cert" doc:"The authority's certificate."`
}

// An authority signs. The key of one on another minion is nil.
type authority struct {
	key         crypto.Signer
	public      crypto.PublicKey
	certificate *x509.Certificate // nil if what it signs is self-signed
}

func (a signerArgs) authority(h host.Reader) (ca authority, err error) {
	if ca.key, err = loadKey(h, "signing_private_key", a.SigningKey, a.SigningPassphrase); err != nil {
		return ca, err
	}
	if ca.public = ca.key.Public(); a.SigningCert == "" {
		return ca, nil
	}
	if ca.certificate, err = load(h, "signing_cert", a.SigningCert, parseCertificate); err != nil {
		return ca, err
	}
	if !sameKey(ca.public, ca.certificate.PublicKey) {
		return ca, decl.Missing("Signing private key does not match the certificate's public key")
	}
	return ca, nil
}

// signed reports whether the authority's key made a signature.
func (ca authority) signed(algorithm x509.SignatureAlgorithm, content, signature []byte) bool {
	return (&x509.Certificate{PublicKey: ca.public}).CheckSignature(algorithm, content, signature) == nil
}

// issueArgs say what a certificate holds. They are bound after the signing policy is applied.
type issueArgs struct {
	signerArgs
	Digest     string       `arg:"digest" default:"sha256"`
	PublicKey  reference    `arg:"public_key"`
	PrivateKey reference    `arg:"private_key"`
	Passphrase string       `arg:"private_key_passphrase"`
	CSR        reference    `arg:"csr"`
	Subject    value.Value  `arg:"subject"`
	Serial     serialNumber `arg:"serial_number"`
	NotBefore  date         `arg:"not_before"`
	NotAfter   date         `arg:"not_after"`
	DaysValid  int          `arg:"days_valid"`
	CopyPath   string       `arg:"copypath"`
	PrependCN  bool         `arg:"prepend_cn"`
	Version    int          `arg:"version,unsupported" default:"3"`
	SerialBits int          `arg:"serial_bits"` // The older module's. A serial number always has 159 random bits.
	ManagedKey value.Value  `arg:"managed_private_key,unsupported"`
	Terms      *value.Map   `arg:"**"`
}

type serialNumber struct{ *big.Int }

func (s *serialNumber) Parse(v value.Value) error {
	text, base := value.Str(v), 10
	if _, isText := v.(value.String); isText {
		text, base = strings.TrimPrefix(strings.ReplaceAll(text, ":", ""), "0x"), 16
	}
	var ok bool
	if s.Int, ok = new(big.Int).SetString(text, base); !ok || s.Sign() <= 0 {
		return fmt.Errorf("%s is not a positive number, or hexadecimal text", value.Repr(v))
	}
	return nil
}

type date struct{ time.Time }

func (d *date) Parse(v value.Value) (err error) {
	d.Time, err = parseDate(value.Str(v))
	return err
}

func (d date) or(fallback time.Time) time.Time {
	if d.IsZero() {
		return fallback
	}
	return d.Time
}

func parseDate(text string) (time.Time, error) {
	parsed, err := time.Parse(time.DateTime, text)
	if err != nil {
		return parsed, fmt.Errorf("'%s' is not a time such as 2030-12-31 23:59:00", text)
	}
	return parsed, nil
}

func inDays(days int) time.Time { return time.Now().UTC().AddDate(0, 0, days) }

// subjectKey is nil if the arguments name none.
func (a issueArgs) subjectKey(h host.Reader) (key crypto.PublicKey, request *x509.CertificateRequest, err error) {
	if a.CSR != "" {
		if request, err = load(h, "csr", a.CSR, parseCSR); err != nil {
			return nil, nil, err
		}
		if err := request.CheckSignature(); err != nil {
			return nil, nil, fmt.Errorf("csr: %w", err)
		}
		key = request.PublicKey
	}
	switch {
	case a.PublicKey != "":
		key, err = loadPublicKey(h, "public_key", a.PublicKey, a.Passphrase)
	case a.PrivateKey != "":
		key, err = loadPublicKey(h, "private_key", a.PrivateKey, a.Passphrase)
	}
	return key, request, err
}

// template is the certificate that the authority would issue.
func (a issueArgs) template(h host.Reader, ca authority) (*x509.Certificate, error) {
	key, request, err := a.subjectKey(h)
	if err != nil {
		return nil, err
	}
	if key == nil {
		key = ca.public
	}
	if ca.certificate == nil && !sameKey(key, ca.public) {
		return nil, errors.New("signing_cert is required, unless the certificate is for signing_private_key itself")
	}
	t := &x509.Certificate{
		PublicKey: key, SerialNumber: a.Serial.Int,
		NotBefore: a.NotBefore.or(inDays(0)), NotAfter: a.NotAfter.or(inDays(cmp.Or(a.DaysValid, 365))),
	}
	if !t.NotAfter.After(t.NotBefore) {
		return nil, fmt.Errorf("the certificate would expire at %s, before it is valid", t.NotAfter.Format(time.DateTime))
	}
	if t.SignatureAlgorithm, err = signatureAlgorithm(ca.public, a.Digest); err != nil {
		return nil, err
	}
	if t.RawSubject, err = subjectName(a.Subject, a.Terms); err != nil {
		return nil, err
	}
	if t.ExtraExtensions, err = (parties{key, ca.public, ca.certificate}).extensions(a.Terms); err != nil {
		return nil, err
	}
	if request != nil {
		a.adopt(t, request)
	}
	if t.RawIssuer = t.RawSubject; ca.certificate != nil {
		t.RawIssuer = ca.certificate.RawSubject
	}
	return t, nil
}

// adopt takes from a request what the arguments leave open. An extension that is given as None stays out.
func (a issueArgs) adopt(t *x509.Certificate, request *x509.CertificateRequest) {
	if len(decodeName(t.RawSubject)) == 0 {
		t.RawSubject = request.RawSubject
	}
	for _, extension := range request.Extensions {
		if known, ok := extensionTerms.named(extension.Id.String()); ok && !a.Terms.Has(known.name) {
			t.ExtraExtensions = append(t.ExtraExtensions, extension)
		}
	}
}

func (a issueArgs) issue(w host.Writer, ca authority) (*x509.Certificate, error) {
	t, err := a.template(w.Reader, ca)
	if err != nil {
		return nil, err
	}
	// A parent that has only a name keeps Go from adding extensions that nobody asked for.
	der, err := x509.CreateCertificate(rand.Reader, t, &x509.Certificate{RawSubject: t.RawIssuer}, t.PublicKey, ca.key)
	if err != nil {
		return nil, err
	}
	issued, err := x509.ParseCertificate(der)
	if err != nil || a.CopyPath == "" {
		return issued, err
	}
	name := colonHex(issued.SerialNumber.Bytes()) + ".crt"
	if a.PrependCN {
		name = strings.ReplaceAll(issued.Subject.CommonName, "/", "_") + "-" + name
	}
	return issued, writeFile(w, filepath.Join(a.CopyPath, name), pemText("CERTIFICATE", der), false)
}
