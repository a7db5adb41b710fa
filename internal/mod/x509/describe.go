package x509

import (
	"crypto/md5"  //nolint:gosec // Only for fingerprints.
	"crypto/sha1" //nolint:gosec // Only for fingerprints.
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

func describeCertificate(c *x509.Certificate) *value.Map {
	algorithm, _ := describeKey(c.PublicKey)
	public, _ := publicPEM(c.PublicKey)                                           // Empty for a kind of key that Go lacks.
	first, second, third := sha1.Sum(c.Raw), sha256.Sum256(c.Raw), md5.Sum(c.Raw) //nolint:gosec // See the imports.
	return value.MapOf("version", c.Version, "key_size", keySize(c.PublicKey), "key_type", algorithm,
		"serial_number", colonHex(c.SerialNumber.Bytes()),
		"fingerprints", value.MapOf("sha1", colonHex(first[:]), "sha256", colonHex(second[:]), "md5", colonHex(third[:])),
		"subject", nameFields(c.RawSubject), "subject_hash", nameHash(c.RawSubject), "subject_str", nameText(c.RawSubject),
		"issuer", nameFields(c.RawIssuer), "issuer_hash", nameHash(c.RawIssuer), "issuer_str", nameText(c.RawIssuer),
		"not_before", c.NotBefore.Format(time.DateTime), "not_after", c.NotAfter.Format(time.DateTime), "public_key", public,
		"extensions", describeExtensions(c.Extensions), "signature_algorithm", signatureName(c.SignatureAlgorithm))
}

func describeCSR(c *x509.CertificateRequest) *value.Map {
	algorithm, _ := describeKey(c.PublicKey)
	return value.MapOf("key_size", keySize(c.PublicKey), "key_type", algorithm,
		"subject", nameFields(c.RawSubject), "subject_hash", nameHash(c.RawSubject), "subject_str", nameText(c.RawSubject),
		"public_key_hash", colonHex(keyIdentifier(c.PublicKey)), "extensions", describeExtensions(c.Extensions))
}

func describeCRL(c *x509.RevocationList) *value.Map {
	revoked := value.NewMap()
	for _, entry := range c.RevokedCertificateEntries {
		revoked.Set(fmt.Sprintf("%X", entry.SerialNumber.Bytes()),
			value.MapOf("revocation_date", entry.RevocationTime.Format(time.DateTime), "extensions", describeExtensions(entry.Extensions)))
	}
	return value.MapOf("issuer", nameFields(c.RawIssuer),
		"last_update", c.ThisUpdate.Format(time.DateTime), "next_update", c.NextUpdate.Format(time.DateTime),
		"revoked_certificates", revoked, "extensions", describeExtensions(c.Extensions), "signature_algorithm", signatureName(c.SignatureAlgorithm))
}

func signatureName(algorithm x509.SignatureAlgorithm) string {
	switch name := algorithm.String(); {
	case strings.HasPrefix(name, "ECDSA"):
		return "ecdsa-with-" + strings.ToUpper(digestOf(algorithm))
	case strings.HasSuffix(name, "-RSA"):
		return digestOf(algorithm) + "WithRSAEncryption"
	default:
		return strings.ToLower(name)
	}
}

// nameHash is Salt's. OpenSSL's differs, because it folds the name first.
func nameHash(der []byte) string {
	sum := sha1.Sum(der) //nolint:gosec // See the import.
	slices.Reverse(sum[:4])
	return colonHex(sum[:4])
}

func describeExtensions(list []pkix.Extension) *value.Map {
	all := value.NewMap()
	for _, extension := range list {
		name, fields := extensionTerms.nameOf(extension.Id), value.MapOf("critical", extension.Critical)
		fields.Update(describeExtension(name, extension.Value))
		all.Set(name, fields)
	}
	return all
}

// decoded gives what is malformed as zero.
func decoded[T any](der []byte) (v T) {
	_, _ = asn1.Unmarshal(der, &v)
	return v
}

func describeExtension(name string, der []byte) *value.Map {
	switch name {
	case "basicConstraints":
		c := decoded[constraints](der)
		if !c.CA || c.PathLen < 0 {
			return value.MapOf("ca", c.CA, "pathlen", nil)
		}
		return value.MapOf("ca", c.CA, "pathlen", c.PathLen)
	case "keyUsage":
		bits, usages := decoded[asn1.BitString](der), value.NewMap()
		for i, usage := range strings.Fields(keyUsages) {
			usages.Set(usage, value.Bool(bits.At(i) == 1))
		}
		return usages
	case "extendedKeyUsage":
		var names []string
		for _, id := range decoded[[]asn1.ObjectIdentifier](der) {
			names = append(names, purposes.nameOf(id))
		}
		return value.MapOf("value", names)
	case "subjectKeyIdentifier":
		return value.MapOf("value", colonHex(decoded[[]byte](der)))
	case "authorityKeyIdentifier":
		return describeAuthority(der)
	case "subjectAltName", "issuerAltName", "certificateIssuer":
		return value.MapOf("value", describeGeneralNames(der))
	case "cRLNumber", "deltaCRLIndicator", "inhibitAnyPolicy":
		if n := decoded[*big.Int](der); n != nil {
			return value.MapOf("value", value.IntOf(n))
		}
	case "CRLReason":
		if code, names := int(decoded[asn1.Enumerated](der)), strings.Fields(reasons); code >= 0 && code < len(names) {
			return value.MapOf("value", names[code])
		}
	}
	return value.MapOf("value", colonHex(der))
}

func describeAuthority(der []byte) *value.Map {
	fields := value.MapOf("keyid", nil, "issuer", nil, "issuer_sn", nil)
	for _, part := range decoded[[]asn1.RawValue](der) {
		switch part.Tag {
		case 0:
			fields.Set("keyid", value.String(colonHex(part.Bytes)))
		case 1:
			fields.Set("issuer", value.Strings(describeGeneralNames(sequence(part.Bytes))))
		case 2:
			fields.Set("issuer_sn", value.String(colonHex(new(big.Int).SetBytes(part.Bytes).Bytes())))
		}
	}
	return fields
}
