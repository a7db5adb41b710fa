package x509

import (
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// An order is a request for a certificate, with its signing policy applied and its authority found.
type order struct {
	policyArgs
	request *value.Map
	args    issueArgs
	ca      authority
}

func (a policyArgs) order(ctx context.Context, h decl.Reader, given *value.Map) (*order, error) {
	o := &order{policyArgs: a, request: canonical(given)}
	var policy *value.Map
	var err error
	switch {
	case a.Server != "":
		if policy, err = a.remotePolicy(ctx, h.Env); err == nil {
			o.ca, err = remoteAuthority(policy)
		}
	case a.Policy != "":
		policy, err = localPolicy(ctx, h.Env, a.Policy)
	}
	if err != nil {
		return nil, err
	}
	if o.args, err = applyPolicy(o.request, policy); err != nil {
		return nil, err
	}
	warnUnknown(h, unknownTerms(o.args.Terms))
	if a.Server == "" {
		o.ca, err = o.args.authority(h.Reader)
	}
	return o, err
}

func unknownTerms(terms *value.Map) *value.Map {
	unknown := terms.Clone()
	for _, t := range slices.Concat(attributes, extensionTerms) {
		unknown.Delete(t.name)
	}
	return unknown
}

// remoteAuthority takes the signer out of a public policy, with anything else that would name a file on this minion.
func remoteAuthority(policy *value.Map) (ca authority, err error) {
	key, certificate := policy.Text("signing_public_key"), policy.Get("signing_cert")
	for _, name := range []string{"signing_public_key", "signing_cert", "public_key", "private_key", "csr"} {
		policy.Delete(name)
	}
	if ca.public, err = parsePublicKey([]byte(key), ""); err == nil && certificate != nil {
		ca.certificate, err = parseCertificate([]byte(value.Str(certificate)))
	}
	return ca, err
}

func (o *order) issue(ctx context.Context, w decl.Writer) (*x509.Certificate, error) {
	if o.Server == "" {
		return o.args.issue(w.Writer, o.ca)
	}
	key, csr, err := o.args.subjectKey(w.Writer.Reader)
	if err != nil {
		return nil, err
	} else if key == nil {
		return nil, errors.New("a ca_server needs one of public_key, private_key and csr")
	}
	public, err := publicPEM(key)
	if err != nil {
		return nil, err
	}
	request := o.request.Clone()
	request.Set("public_key", value.String(public))
	if csr != nil {
		request.Set("csr", value.String(pemText("CERTIFICATE REQUEST", csr.Raw)))
	}
	// The filter is the authority's own, and here it keeps the private key at home.
	if request, err = remoteRequest(request); err != nil {
		return nil, err
	}
	data, err := o.ask(ctx, w.Env, request, false)
	if err != nil {
		return nil, err
	}
	issued, err := parseCertificate([]byte(value.Str(data)))
	if err == nil && !sameKey(issued.PublicKey, key) {
		err = fmt.Errorf("the ca_server %s returned a certificate for another key", o.Server)
	}
	return issued, err
}

// compare lists what calls for a new certificate.
func (o *order) compare(now, wanted *x509.Certificate, daysRemaining int) *value.Map {
	changes := value.NewMap()
	if daysRemaining > 0 && now.NotAfter.Before(inDays(daysRemaining)) {
		changes.Set("expiration", value.Bool(true))
	}
	if !sameKey(now.PublicKey, wanted.PublicKey) {
		changes.Set("private_key", value.Bool(true))
	}
	if !o.ca.signed(now.SignatureAlgorithm, now.RawTBSCertificate, now.Signature) {
		changes.Set("signing_private_key", value.Bool(true))
	}
	compareDigest(changes, now.SignatureAlgorithm, wanted.SignatureAlgorithm)
	compareName(changes, "subject_name", now.RawSubject, wanted.RawSubject)
	compareName(changes, "issuer_name", now.RawIssuer, wanted.RawIssuer)
	if wanted.SerialNumber != nil && wanted.SerialNumber.Cmp(now.SerialNumber) != 0 {
		changes.Set("serial_number", value.IntOf(wanted.SerialNumber))
	}
	if !o.args.NotBefore.or(now.NotBefore).Equal(now.NotBefore) {
		changes.Set("not_before", value.String(wanted.NotBefore.Format(time.DateTime)))
	}
	if !o.args.NotAfter.or(now.NotAfter).Equal(now.NotAfter) {
		changes.Set("not_after", value.String(wanted.NotAfter.Format(time.DateTime)))
	}
	compareExtensions(changes, now.Extensions, wanted.ExtraExtensions)
	return changes
}

func compareName(changes *value.Map, key string, now, wanted []byte) {
	if nameText(now) != nameText(wanted) {
		changes.Set(key, value.String(nameText(wanted)))
	}
}

type bundleArgs struct {
	Encoding     string      `arg:"encoding" default:"pem" doc:"pem, der or pkcs12."`
	Append       []reference `arg:"append_certs" doc:"Certificates that follow it, such as its chain."`
	Password     string      `arg:"pkcs12_passphrase" doc:"What encrypts a pkcs12 file."`
	Compat       bool        `arg:"pkcs12_encryption_compat" doc:"Use the legacy encryption of PKCS #12."`
	FriendlyName string      `arg:"pkcs12_friendlyname,unsupported" doc:"The certificate's name in a pkcs12 file."`
}

// A bundle is what a certificate's file holds beside it.
type bundle struct {
	bundleArgs
	chain []*x509.Certificate
	key   crypto.Signer // only for pkcs12
}

func (a bundleArgs) bundle(h host.Reader, key reference, passphrase string) (b bundle, err error) {
	b.bundleArgs = a
	if a.Encoding == "der" && len(a.Append) > 0 {
		return b, errors.New("Cannot encode a certificate chain in DER")
	}
	for _, r := range a.Append {
		chain, err := load(h, "append_certs", r, parseChain)
		if err != nil {
			return b, err
		}
		b.chain = append(b.chain, chain...)
	}
	if a.Encoding == "pkcs12" {
		b.key, err = loadKey(h, "private_key", key, passphrase)
		return b, err
	}
	return b, checkEncoding(a.Encoding, "pkcs12")
}

func (b bundle) encode(certificate *x509.Certificate) (string, error) {
	if b.Encoding == "pkcs12" {
		encoder := pkcs12.Modern2023
		if b.Password == "" {
			encoder = pkcs12.Passwordless
		} else if b.Compat {
			encoder = pkcs12.LegacyDES
		}
		data, err := encoder.Encode(b.key, certificate, b.chain, b.Password)
		return string(data), err
	}
	content, err := encode("CERTIFICATE", certificate.Raw, b.Encoding)
	for _, link := range b.chain {
		content += pemText("CERTIFICATE", link.Raw)
	}
	return content, err
}

// compare returns the certificate in a file, or nil, and how the rest of the file differs.
func (b bundle) compare(content []byte) (*x509.Certificate, *value.Map) {
	encoding, changes := encodingOf(content), value.NewMap()
	chain, err := parseChain(content)
	if err != nil {
		_, first, rest, err := pkcs12.DecodeChain(content, b.Password)
		if err != nil {
			return nil, nil
		}
		encoding, chain = "pkcs12", append([]*x509.Certificate{first}, rest...)
	}
	if encoding != b.Encoding {
		changes.Set("encoding", value.String(b.Encoding))
	}
	if !slices.EqualFunc(chain[1:], b.chain, (*x509.Certificate).Equal) {
		changes.Set("additional_certs", value.Bool(true))
	}
	return chain[0], changes
}

type createCertificateArgs struct {
	policyArgs
	bundleArgs
	outputArgs
	Overwrite bool       `arg:"overwrite" default:"true" doc:"Replace the file at path."`
	Request   *value.Map `arg:"**" doc:"The keys, subject, validity and extensions, as in Salt's x509_v2."`
}

var createCertificate = decl.Action[createCertificateArgs, value.Value]{
	Name: "x509.create_certificate",
	Doc:  "Issue a certificate, here or through a ca_server.",
	Run: func(ctx context.Context, w decl.Writer, a createCertificateArgs) (value.Value, error) {
		if !a.Overwrite && w.Exists(a.Path) {
			return value.String("The file at " + a.Path + " exists and overwrite was set to false"), nil
		}
		o, err := a.order(ctx, w.Reader(), a.Request)
		if err != nil {
			return nil, err
		}
		b, err := a.bundle(w.Writer.Reader, o.args.PrivateKey, o.args.Passphrase)
		if err != nil {
			return nil, err
		}
		issued, err := o.issue(ctx, w)
		if err != nil {
			return nil, err
		}
		content, err := b.encode(issued)
		if err != nil {
			return nil, err
		}
		return a.deliver(w.Writer, "Certificate", content, b.key != nil)
	},
}

type certificateManagedArgs struct {
	Name          string `arg:"name,required" doc:"The file."`
	DaysRemaining int    `arg:"days_remaining" default:"90" doc:"Renew it when fewer days than this are left; 0 means never."`
	policyArgs
	bundleArgs
	Rest *value.Map `arg:"**" doc:"Arguments of x509.create_certificate and of file.managed."`
}

var certificateManaged = decl.State[certificateManagedArgs]{
	Name: "x509.certificate_managed",
	Doc:  "Ensure that a file holds a certificate as described, and renew it in time.",
	Plan: func(ctx context.Context, h decl.Reader, a certificateManagedArgs) (decl.Plan, error) {
		file, err := openManaged(h, a.Name, a.Rest)
		if err != nil {
			return decl.Plan{}, err
		}
		plan, err := a.plan(ctx, h, file)
		return plan, file.awaiting("certificate", err)
	},
}

func (a certificateManagedArgs) plan(ctx context.Context, h decl.Reader, file *managedFile) (decl.Plan, error) {
	o, err := a.order(ctx, h, file.others)
	if err != nil {
		return decl.Plan{}, err
	}
	wanted, err := o.args.template(h.Reader, o.ca)
	if err != nil {
		return decl.Plan{}, err
	}
	b, err := a.bundle(h.Reader, o.args.PrivateKey, o.args.Passphrase)
	if err != nil {
		return decl.Plan{}, err
	}
	if b.key != nil {
		file.defaultMode("0400")
	}
	kept, changes := b.compare(file.content)
	if kept == nil && holdsKey(string(file.content)) {
		return decl.Plan{}, fmt.Errorf("%s holds a private key, which a certificate would replace", a.Name)
	} else if kept == nil {
		changes = file.unreadable()
	} else if stale := o.compare(kept, wanted, a.DaysRemaining); stale.Len() > 0 {
		kept = nil
		changes.Update(stale)
	}
	return file.plan(ctx, h, "certificate", changes, func(ctx context.Context, w decl.Writer) (_ string, err error) {
		certificate := kept
		if certificate == nil {
			if certificate, err = o.issue(ctx, w); err != nil {
				return "", err
			}
		}
		return b.encode(certificate)
	})
}
