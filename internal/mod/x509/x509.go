// Package x509 is Salt's x509_v2 module: keys, certificates, requests and revocation lists.
package x509

import (
	"context"
	"crypto/x509"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "x509", Defs: []decl.Def{
		&certificateManaged, &crlManaged, &csrManaged, &pemManaged, &privateKeyManaged,
		&createCertificate, &createCRL, &createCSR, &createPrivateKey, &getSigningPolicy, &signRemoteCertificate,
		&getPEMEntry, &getPEMEntries, &writePEM,
		query("read_certificate", "Describe a certificate.", readCertificate),
		query("read_certificates", "Describe the certificates in the matching files.", readCertificates),
		query("read_csr", "Describe a certificate signing request.", readCSR),
		query("read_crl", "Describe a certificate revocation list.", readCRL),
		query("expires", "Report whether a certificate expires within some days.", expires),
		query("expired", "Tell whether a certificate has expired, and its name.", expired),
		query("will_expire", "Tell whether a certificate expires within some days, and its name.", willExpire),
		query("get_public_key", "Return the public key of a key, certificate or request.", getPublicKey),
		query("get_private_key_size", "Return the size of a private key, in bits.", getPrivateKeySize),
		query("verify_private_key", "Report whether a private key belongs to a public key.", verifyPrivateKey),
		query("verify_signature", "Report whether a key signed a certificate.", verifySignature),
		query("verify_crl", "Report whether a certificate's key signed a revocation list.", verifyCRL),
	}}
}

func query[A, R any](name, doc string, run func(host.Reader, A) (R, error)) decl.Def {
	return &decl.Query[A, R]{Name: "x509." + name, Doc: doc, Run: func(_ context.Context, h decl.Reader, a A) (R, error) { return run(h.Reader, a) }}
}

type certificateArg struct {
	Certificate reference `arg:"certificate,required" doc:"The certificate, or its file."`
}

func (a certificateArg) load(h host.Reader) (*x509.Certificate, error) {
	return load(h, "certificate", a.Certificate, parseCertificate)
}

func readCertificate(h host.Reader, a certificateArg) (*value.Map, error) {
	certificate, err := a.load(h)
	if err != nil {
		return nil, err
	}
	return describeCertificate(certificate), nil
}

func readCertificates(h host.Reader, a globArgs) (*value.Map, error) {
	return a.each(h, func(path reference) (value.Value, error) { return readCertificate(h, certificateArg{path}) })
}

type csrArg struct {
	CSR reference `arg:"csr,required" doc:"The request, or its file."`
}

func readCSR(h host.Reader, a csrArg) (*value.Map, error) {
	request, err := load(h, "csr", a.CSR, parseCSR)
	if err != nil {
		return nil, err
	}
	return describeCSR(request), nil
}

type crlArg struct {
	CRL reference `arg:"crl,required" doc:"The revocation list, or its file."`
}

func readCRL(h host.Reader, a crlArg) (*value.Map, error) {
	list, err := load(h, "crl", a.CRL, parseCRL)
	if err != nil {
		return nil, err
	}
	return describeCRL(list), nil
}

type expiryArgs struct {
	certificateArg
	Days int `arg:"days" doc:"How many days to look ahead."`
}

func expires(h host.Reader, a expiryArgs) (bool, error) {
	certificate, err := a.load(h)
	return err == nil && certificate.NotAfter.Before(inDays(a.Days)), err
}

func (a expiryArgs) report(h host.Reader, report *value.Map, key string) (*value.Map, error) {
	certificate, err := a.load(h)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(string(a.Certificate), "/") {
		report.Set("path", value.String(a.Certificate))
	}
	report.Update(value.MapOf("cn", certificate.Subject.CommonName, key, certificate.NotAfter.Before(inDays(a.Days))))
	return report, nil
}

func expired(h host.Reader, a certificateArg) (*value.Map, error) {
	return expiryArgs{certificateArg: a}.report(h, value.NewMap(), "expired")
}

func willExpire(h host.Reader, a expiryArgs) (*value.Map, error) {
	return a.report(h, value.MapOf("check_days", a.Days), "will_expire")
}

type anyKeyArgs struct {
	Key        reference `arg:"key,required,alias=private_key" doc:"The key, or its file."`
	Passphrase string    `arg:"passphrase" doc:"What decrypts a private key."`
}

func getPublicKey(h host.Reader, a anyKeyArgs) (string, error) {
	key, err := loadPublicKey(h, "key", a.Key, a.Passphrase)
	if err != nil {
		return "", err
	}
	return publicPEM(key)
}

func getPrivateKeySize(h host.Reader, a anyKeyArgs) (value.Value, error) {
	key, err := loadKey(h, "private_key", a.Key, a.Passphrase)
	if err != nil {
		return nil, err
	}
	return keySize(key.Public()), nil
}

type keyPairArgs struct {
	PrivateKey reference `arg:"private_key,required" doc:"The private key, or its file."`
	PublicKey  reference `arg:"public_key,required" doc:"A public key, certificate or request."`
	Passphrase string    `arg:"passphrase" doc:"What decrypts the private key."`
}

func verifyPrivateKey(h host.Reader, a keyPairArgs) (bool, error) {
	key, err := loadKey(h, "private_key", a.PrivateKey, a.Passphrase)
	if err != nil {
		return false, err
	}
	public, err := loadPublicKey(h, "public_key", a.PublicKey, "")
	return err == nil && sameKey(key.Public(), public), err
}

type signatureArgs struct {
	certificateArg
	Signer     reference `arg:"signing_pub_key" doc:"The signer's key or certificate; by default the certificate itself."`
	Passphrase string    `arg:"signing_pub_key_passphrase" doc:"What decrypts a private key."`
}

func verifySignature(h host.Reader, a signatureArgs) (bool, error) {
	certificate, err := a.load(h)
	if err != nil {
		return false, err
	}
	key := certificate.PublicKey
	if a.Signer != "" {
		key, err = loadPublicKey(h, "signing_pub_key", a.Signer, a.Passphrase)
	}
	return err == nil && authority{public: key}.signed(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature), err
}

type verifyCRLArgs struct {
	crlArg
	Certificate reference `arg:"cert,required" doc:"The authority's certificate."`
}

func verifyCRL(h host.Reader, a verifyCRLArgs) (bool, error) {
	list, err := load(h, "crl", a.CRL, parseCRL)
	if err != nil {
		return false, err
	}
	key, err := loadPublicKey(h, "cert", a.Certificate, "")
	return err == nil && authority{public: key}.signed(list.SignatureAlgorithm, list.RawTBSRevocationList, list.Signature), err
}
