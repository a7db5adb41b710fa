package x509

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// These are in the order of their codes.
const reasons = "unspecified keyCompromise cACompromise affiliationChanged superseded cessationOfOperation certificateHold - removeFromCRL privilegeWithdrawn aACompromise"

type crlArgs struct {
	SigningKey        reference    `arg:"signing_private_key,required" doc:"The authority's key."`
	Revoked           []*value.Map `arg:"revoked" doc:"Mappings with certificate or serial_number, and perhaps revocation_date, not_after and extensions."`
	SigningCert       reference    `arg:"signing_cert,required" doc:"The authority's certificate."`
	SigningPassphrase string       `arg:"signing_private_key_passphrase" doc:"What decrypts the key."`
	IncludeExpired    bool         `arg:"include_expired" doc:"List certificates that have expired too."`
	DaysValid         int          `arg:"days_valid" default:"100" doc:"The days until the next update."`
	Digest            string       `arg:"digest" default:"sha256" doc:"sha256, sha384 or sha512."`
	Encoding          string       `arg:"encoding" default:"pem" doc:"pem or der."`
	Extensions        *value.Map   `arg:"extensions" doc:"The list's extensions. cRLNumber may be auto."`
}

type revocationArgs struct {
	Certificate reference    `arg:"certificate"`
	Serial      serialNumber `arg:"serial_number"`
	NotAfter    date         `arg:"not_after"`
	Date        date         `arg:"revocation_date"`
	Reason      string       `arg:"reason"`
	Extensions  *value.Map   `arg:"extensions"`
}

type crlDraft struct {
	x509.RevocationList // Number is nil if it counts by itself, and so is a time of revocation that was not given.
	ca                  authority
	encoding            string
}

func (a crlArgs) draft(h host.Reader) (*crlDraft, error) {
	ca, err := signerArgs{a.SigningKey, a.SigningPassphrase, a.SigningCert}.authority(h)
	if err != nil {
		return nil, err
	} else if ca.certificate == nil {
		return nil, errors.New("signing_cert is required")
	}
	d := &crlDraft{ca: ca, encoding: a.Encoding}
	d.ThisUpdate, d.NextUpdate = inDays(0), inDays(a.DaysValid)
	if d.SignatureAlgorithm, err = signatureAlgorithm(ca.public, a.Digest); err != nil {
		return nil, err
	}
	terms := canonical(a.Extensions)
	terms.Delete("authorityKeyIdentifier") // Go always adds it, and a number, as RFC 5280 demands.
	if number, _ := terms.Delete("cRLNumber"); number != nil && number != value.String("auto") {
		var ok bool
		if d.Number, ok = new(big.Int).SetString(value.Str(number), 10); !ok {
			return nil, errors.New("cRLNumber must be a whole number, or auto")
		}
	}
	if d.ExtraExtensions, err = d.extensions(terms); err != nil {
		return nil, err
	}
	for i, fields := range a.Revoked {
		if err := d.revoke(h, fields, a.IncludeExpired); err != nil {
			return nil, fmt.Errorf("entry %d of revoked: %w", i+1, err)
		}
	}
	return d, checkEncoding(a.Encoding)
}

func (d *crlDraft) extensions(terms *value.Map) ([]pkix.Extension, error) {
	if unknown := unknownTerms(terms); unknown.Len() > 0 {
		return nil, fmt.Errorf("the extension %s is not known", value.Repr(unknown.Keys()[0]))
	}
	return parties{issuerKey: d.ca.public, issuer: d.ca.certificate}.extensions(terms)
}

func (d *crlDraft) revoke(h host.Reader, fields *value.Map, includeExpired bool) error {
	a, err := decl.Bind[revocationArgs](value.Args{Named: fields})
	if err != nil {
		return err
	}
	if a.Certificate != "" {
		certificate, err := load(h, "certificate", a.Certificate, parseCertificate)
		if err != nil {
			return err
		}
		a.Serial.Int, a.NotAfter.Time = certificate.SerialNumber, certificate.NotAfter
	}
	if a.Serial.Int == nil {
		return errors.New("it needs a certificate or a serial_number")
	}
	entry, terms := x509.RevocationListEntry{SerialNumber: a.Serial.Int, RevocationTime: a.Date.Time}, canonical(a.Extensions)
	if reason, ok := terms.Delete("CRLReason"); ok {
		a.Reason = value.Str(reason)
	}
	if a.Reason != "" {
		if entry.ReasonCode = slices.Index(strings.Fields(strings.ToLower(reasons)), strings.ToLower(a.Reason)); entry.ReasonCode < 0 {
			return fmt.Errorf("'%s' is not a reason for revocation", a.Reason)
		}
	}
	entry.ExtraExtensions, err = d.extensions(terms)
	if includeExpired || !a.NotAfter.or(d.ThisUpdate).Before(d.ThisUpdate) {
		d.RevokedCertificateEntries = append(d.RevokedCertificateEntries, entry)
	}
	return err
}

// sign continues the earlier list's numbers, and keeps its times of revocation. That list may be empty.
func (d *crlDraft) sign(earlier *x509.RevocationList) (string, error) {
	list, before := d.RevocationList, bySerial(earlier)
	if list.Number == nil {
		if list.Number = big.NewInt(1); earlier.Number != nil {
			list.Number.Add(list.Number, earlier.Number)
		}
	}
	for i := range list.RevokedCertificateEntries {
		entry := &list.RevokedCertificateEntries[i]
		entry.RevocationTime = date{entry.RevocationTime}.or(date{before[serialOf(*entry)].RevocationTime}.or(d.ThisUpdate))
	}
	issuer := *d.ca.certificate
	issuer.SubjectKeyId = parties{issuerKey: d.ca.public, issuer: d.ca.certificate}.issuerKeyIdentifier()
	if issuer.KeyUsage == 0 { // Without the extension, every use is allowed.
		issuer.KeyUsage = x509.KeyUsageCRLSign
	}
	der, err := x509.CreateRevocationList(rand.Reader, &list, &issuer, d.ca.key)
	if err != nil {
		return "", err
	}
	return encode("X509 CRL", der, d.encoding)
}

func serialOf(entry x509.RevocationListEntry) string { return colonHex(entry.SerialNumber.Bytes()) }

func bySerial(list *x509.RevocationList) map[string]x509.RevocationListEntry {
	entries := map[string]x509.RevocationListEntry{}
	for _, entry := range list.RevokedCertificateEntries {
		entries[serialOf(entry)] = entry
	}
	return entries
}

// chosen leaves out the extensions that Go writes from other fields.
func chosen(list []pkix.Extension) []pkix.Extension {
	return slices.DeleteFunc(slices.Clone(list), func(e pkix.Extension) bool {
		return slices.Contains([]string{"cRLNumber", "authorityKeyIdentifier", "CRLReason"}, extensionTerms.nameOf(e.Id))
	})
}

func (d *crlDraft) compare(now *x509.RevocationList, encoding string, daysRemaining int) *value.Map {
	changes := value.NewMap()
	if daysRemaining > 0 && now.NextUpdate.Before(inDays(daysRemaining)) {
		changes.Set("expiration", value.Bool(true))
	}
	if !d.ca.signed(now.SignatureAlgorithm, now.RawTBSRevocationList, now.Signature) {
		changes.Set("public_key", value.Bool(true))
	}
	if encoding != d.encoding {
		changes.Set("encoding", value.String(d.encoding))
	}
	compareDigest(changes, now.SignatureAlgorithm, d.SignatureAlgorithm)
	compareName(changes, "issuer_name", now.RawIssuer, d.ca.certificate.RawSubject)
	if d.Number != nil && (now.Number == nil || now.Number.Cmp(d.Number) != 0) {
		changes.Set("extensions", value.MapOf("added", []string{}, "changed", []string{"cRLNumber"}, "removed", []string{}))
	}
	compareExtensions(changes, chosen(now.Extensions), d.ExtraExtensions)
	d.compareRevocations(changes, now)
	return changes
}

func (d *crlDraft) compareRevocations(changes *value.Map, now *x509.RevocationList) {
	var added, changed, removed []string
	before, wanted := bySerial(now), bySerial(&d.RevocationList)
	for _, entry := range d.RevokedCertificateEntries {
		old, listed := before[serialOf(entry)]
		differences := value.NewMap()
		compareExtensions(differences, chosen(old.Extensions), entry.ExtraExtensions)
		switch {
		case !listed:
			added = append(added, serialOf(entry))
		case differences.Len() > 0 || old.ReasonCode != entry.ReasonCode || !(date{entry.RevocationTime}).or(old.RevocationTime).Equal(old.RevocationTime):
			changed = append(changed, serialOf(entry))
		}
	}
	for _, entry := range now.RevokedCertificateEntries {
		if _, stays := wanted[serialOf(entry)]; !stays {
			removed = append(removed, serialOf(entry))
		}
	}
	if len(added)+len(changed)+len(removed) > 0 {
		changes.Set("revocations", value.MapOf("added", added, "changed", changed, "removed", removed))
	}
}

type createCRLArgs struct {
	crlArgs
	outputArgs
}

var createCRL = decl.Action[createCRLArgs, value.Value]{
	Name: "x509.create_crl",
	Doc:  "Make a certificate revocation list.",
	Run: func(_ context.Context, w decl.Writer, a createCRLArgs) (value.Value, error) {
		d, err := a.draft(w.Writer.Reader)
		if err != nil {
			return nil, err
		}
		content, err := d.sign(&x509.RevocationList{})
		if err != nil {
			return nil, err
		}
		return a.deliver(w.Writer, "CRL", content, false)
	},
}

type crlManagedArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	crlArgs
	DaysRemaining int        `arg:"days_remaining" default:"30" doc:"Renew it when fewer days than this are left; 0 means never."`
	Rest          *value.Map `arg:"**" doc:"Arguments of file.managed."`
}

var crlManaged = decl.State[crlManagedArgs]{
	Name: "x509.crl_managed",
	Doc:  "Ensure that a file holds a certificate revocation list as described, and renew it in time.",
	Plan: func(ctx context.Context, h decl.Reader, a crlManagedArgs) (decl.Plan, error) {
		const what = "certificate revocation list"
		file, err := openManaged(h, a.Name, a.Rest)
		if err != nil {
			return decl.Plan{}, err
		}
		warnUnknown(h, file.others)
		d, err := a.draft(h.Reader)
		if err != nil {
			return decl.Plan{}, file.awaiting(what, err)
		}
		earlier, changes := &x509.RevocationList{}, file.unreadable()
		if now, err := parseCRL(file.content); err == nil {
			earlier, changes = now, d.compare(now, encodingOf(file.content), a.DaysRemaining)
		}
		return file.plan(ctx, h, what, changes, func(context.Context, decl.Writer) (string, error) { return d.sign(earlier) })
	},
}
