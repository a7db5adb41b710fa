package x509

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/x509"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type csrArgs struct {
	PrivateKey reference   `arg:"private_key,required" doc:"The key that the request is for."`
	Passphrase string      `arg:"private_key_passphrase" doc:"What decrypts it."`
	Digest     string      `arg:"digest,alias=algorithm" default:"sha256" doc:"sha256, sha384 or sha512."`
	Encoding   string      `arg:"encoding" default:"pem" doc:"pem or der."`
	Subject    value.Value `arg:"subject" doc:"The subject, as RFC 4514 text, a list or a mapping."`
}

type csrDraft struct {
	x509.CertificateRequest
	key      crypto.Signer
	encoding string
}

func (a csrArgs) draft(h decl.Reader, terms *value.Map) (*csrDraft, error) {
	terms = canonical(terms)
	warnUnknown(h, unknownTerms(terms))
	key, err := loadKey(h.Reader, "private_key", a.PrivateKey, a.Passphrase)
	if err != nil {
		return nil, err
	}
	d := &csrDraft{key: key, encoding: a.Encoding}
	if d.SignatureAlgorithm, err = signatureAlgorithm(key.Public(), a.Digest); err != nil {
		return nil, err
	}
	if d.RawSubject, err = subjectName(a.Subject, terms); err != nil {
		return nil, err
	}
	if d.ExtraExtensions, err = (parties{subjectKey: key.Public()}).extensions(terms); err != nil {
		return nil, err
	}
	return d, checkEncoding(a.Encoding)
}

func (d *csrDraft) sign(context.Context, decl.Writer) (string, error) {
	der, err := x509.CreateCertificateRequest(rand.Reader, &d.CertificateRequest, d.key)
	if err != nil {
		return "", err
	}
	return encode("CERTIFICATE REQUEST", der, d.encoding)
}

func (d *csrDraft) compare(file *managedFile) *value.Map {
	now, err := parseCSR(file.content)
	if err != nil {
		return file.unreadable()
	}
	changes := value.NewMap()
	if !sameKey(now.PublicKey, d.key.Public()) {
		changes.Set("private_key", value.Bool(true))
	}
	if encodingOf(file.content) != d.encoding {
		changes.Set("encoding", value.String(d.encoding))
	}
	compareDigest(changes, now.SignatureAlgorithm, d.SignatureAlgorithm)
	compareName(changes, "subject_name", now.RawSubject, d.RawSubject)
	compareExtensions(changes, now.Extensions, d.ExtraExtensions)
	return changes
}

type createCSRArgs struct {
	csrArgs
	outputArgs
	Terms *value.Map `arg:"**" doc:"The subject's attributes and the extensions."`
}

var createCSR = decl.Action[createCSRArgs, value.Value]{
	Name: "x509.create_csr",
	Doc:  "Make a certificate signing request.",
	Run: func(ctx context.Context, w decl.Writer, a createCSRArgs) (value.Value, error) {
		d, err := a.draft(w.Reader(), a.Terms)
		if err != nil {
			return nil, err
		}
		content, err := d.sign(ctx, w)
		if err != nil {
			return nil, err
		}
		return a.deliver(w.Writer, "CSR", content, false)
	},
}

type csrManagedArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	csrArgs
	Rest *value.Map `arg:"**" doc:"The subject's attributes, the extensions, and arguments of file.managed."`
}

var csrManaged = decl.State[csrManagedArgs]{
	Name: "x509.csr_managed",
	Doc:  "Ensure that a file holds a certificate signing request as described.",
	Plan: func(ctx context.Context, h decl.Reader, a csrManagedArgs) (decl.Plan, error) {
		const what = "certificate signing request"
		file, err := openManaged(h, a.Name, a.Rest)
		if err != nil {
			return decl.Plan{}, err
		}
		d, err := a.draft(h, file.others)
		if err != nil {
			return decl.Plan{}, file.awaiting(what, err)
		}
		return file.plan(ctx, h, what, d.compare(file), d.sign)
	},
}
