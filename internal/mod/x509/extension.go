package x509

import (
	"bytes"
	"crypto"
	"crypto/sha1" //nolint:gosec // RFC 5280 makes key identifiers with it.
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

var extensionTerms = vocabulary{
	{"basicConstraints", "2.5.29.19", "X509v3 Basic Constraints"},
	{"keyUsage", "2.5.29.15", "X509v3 Key Usage"},
	{"extendedKeyUsage", "2.5.29.37", "X509v3 Extended Key Usage"},
	{"subjectKeyIdentifier", "2.5.29.14", "X509v3 Subject Key Identifier"},
	{"authorityKeyIdentifier", "2.5.29.35", "X509v3 Authority Key Identifier"},
	{"issuerAltName", "2.5.29.18", "X509v3 Issuer Alternative Name,issuserAltName"},
	{"authorityInfoAccess", "1.3.6.1.5.5.7.1.1", "Authority Information Access"},
	{"subjectAltName", "2.5.29.17", "X509v3 Subject Alternative Name"},
	{"crlDistributionPoints", "2.5.29.31", "X509v3 CRL Distribution Points"},
	{"issuingDistributionPoint", "2.5.29.28", "X509v3 Issuing Distribution Point"},
	{"certificatePolicies", "2.5.29.32", "X509v3 Certificate Policies"},
	{"policyConstraints", "2.5.29.36", "X509v3 Policy Constraints"},
	{"inhibitAnyPolicy", "2.5.29.54", "X509v3 Inhibit Any Policy"},
	{"nameConstraints", "2.5.29.30", "X509v3 Name Constraints"},
	{"noCheck", "1.3.6.1.5.5.7.48.1.5", "OCSP No Check"},
	{"tlsfeature", "1.3.6.1.5.5.7.1.24", "TLS Feature"},
	{"nsComment", "2.16.840.1.113730.1.13", "Netscape Comment"},
	{"nsCertType", "2.16.840.1.113730.1.1", "Netscape Certificate Type"},
	{"cRLNumber", "2.5.29.20", ""},
	{"deltaCRLIndicator", "2.5.29.27", ""},
	{"freshestCRL", "2.5.29.46", ""},
	{"certificateIssuer", "2.5.29.29", ""},
	{"invalidityDate", "2.5.29.24", ""},
	{"CRLReason", "2.5.29.21", ""},
}

var purposes = vocabulary{
	{"serverAuth", "1.3.6.1.5.5.7.3.1", "TLS Web Server Authentication"},
	{"clientAuth", "1.3.6.1.5.5.7.3.2", "TLS Web Client Authentication"},
	{"codeSigning", "1.3.6.1.5.5.7.3.3", ""},
	{"emailProtection", "1.3.6.1.5.5.7.3.4", ""},
	{"timeStamping", "1.3.6.1.5.5.7.3.8", ""},
	{"OCSPSigning", "1.3.6.1.5.5.7.3.9", ""},
	{"ipsecIKE", "1.3.6.1.5.5.7.3.17", ""},
	{"msSmartcardLogin", "1.3.6.1.4.1.311.20.2.2", ""},
	{"pkInitKDC", "1.3.6.1.5.2.3.5", ""},
	{"anyExtendedKeyUsage", "2.5.29.37.0", ""},
}

var accessMethods = vocabulary{{"OCSP", "1.3.6.1.5.5.7.48.1", ""}, {"caIssuers", "1.3.6.1.5.5.7.48.2", ""}}

// These are in the order of their bits.
const (
	keyUsages = "digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign encipherOnly decipherOnly"
	certTypes = "client server email objsign reserved sslCA emailCA objCA"
)

// parties are those that an extension may refer to.
type parties struct {
	subjectKey, issuerKey crypto.PublicKey
	issuer                *x509.Certificate // nil without a signing_cert
}

// extensions encodes those that args ask for.
func (p parties) extensions(args *value.Map) (list []pkix.Extension, err error) {
	for _, t := range extensionTerms {
		if args.Get(t.name) == nil {
			continue
		}
		var extension pkix.Extension
		extension.Id, _ = extensionTerms.identifier(t.name)
		var words []string
		if words, extension.Critical, err = extensionWords(args.Get(t.name)); err == nil {
			extension.Value, err = p.encode(t.name, words)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		list = append(list, extension)
	}
	return list, nil
}

// extensionWords brings the text, list and mapping forms into one: OpenSSL's, split at commas.
func extensionWords(spec value.Value) (words []string, critical bool, err error) {
	items, ok := value.Items(spec)
	if _, isMap := spec.(*value.Map); isMap {
		items = []value.Value{spec}
	} else if !ok {
		items = value.Strings(value.CommaList(spec)).Items
	}
	for _, item := range items {
		fields, isMap := item.(*value.Map)
		if word := strings.TrimSpace(value.Str(item)); !isMap {
			rest, marked := strings.CutPrefix(word+" ", "critical ")
			if critical = critical || marked; rest != "" {
				words = append(words, strings.TrimSpace(rest))
			}
			continue
		}
		for key, v := range fields.All() {
			if key == value.String("critical") {
				critical = value.Truthy(v)
				continue
			}
			for _, one := range value.Listed(v) {
				if _, nested := one.(*value.Map); nested {
					return nil, false, fmt.Errorf("a mapping under '%s' is not supported", value.Str(key))
				}
				words = append(words, value.Str(key)+":"+value.Str(one))
			}
		}
	}
	return words, critical, nil
}

// cutWord splits "key:rest" or "key;rest".
func cutWord(word string) (key, rest string) {
	if i := strings.IndexAny(word, ":;"); i >= 0 {
		return strings.TrimSpace(word[:i]), strings.TrimSpace(word[i+1:])
	}
	return word, ""
}

func (p parties) encode(name string, words []string) ([]byte, error) {
	if len(words) == 0 && name != "noCheck" {
		return nil, errors.New("it is empty")
	}
	switch name {
	case "basicConstraints":
		return basicConstraints(words)
	case "keyUsage":
		return bitString(words, keyUsages)
	case "nsCertType":
		return bitString(words, certTypes)
	case "extendedKeyUsage":
		return sequenceOf(words, purposes.encode)
	case "subjectKeyIdentifier":
		return p.subjectKeyIdentifier(words[0])
	case "authorityKeyIdentifier":
		return p.authorityKeyIdentifier(words)
	case "subjectAltName", "certificateIssuer":
		return sequenceOf(words, generalName)
	case "issuerAltName":
		return sequenceOf(words, p.issuerName)
	case "authorityInfoAccess":
		return sequenceOf(words, accessDescription)
	case "crlDistributionPoints", "freshestCRL":
		return sequenceOf(words, distributionPoint)
	case "certificatePolicies":
		return sequenceOf(words, certificatePolicy)
	case "policyConstraints":
		return policyConstraints(words)
	case "nameConstraints":
		return nameConstraints(words)
	case "inhibitAnyPolicy", "deltaCRLIndicator":
		return integer(words[0], "")
	case "noCheck":
		return asn1.NullBytes, nil
	case "tlsfeature":
		return sequenceOf(words, tlsFeature)
	case "nsComment":
		return asn1.MarshalWithParams(strings.Join(words, ", "), "ia5")
	case "invalidityDate":
		date, err := parseDate(words[0])
		der, _ := asn1.MarshalWithParams(date, "generalized")
		return der, err
	}
	return nil, errors.New("this extension is not supported here")
}

type constraints struct {
	CA      bool `asn1:"optional"`
	PathLen int  `asn1:"optional,default:-1"`
}

func basicConstraints(words []string) (_ []byte, err error) {
	c := constraints{PathLen: -1}
	for _, word := range words {
		switch key, rest := cutWord(strings.ToLower(word)); key {
		case "ca":
			c.CA, err = strconv.ParseBool(rest)
		case "pathlen":
			c.PathLen, err = strconv.Atoi(rest)
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return nil, fmt.Errorf("'%s' is not CA:true, CA:false or pathlen:N", word)
		}
	}
	return asn1.Marshal(c)
}

func bitString(words []string, names string) ([]byte, error) {
	bits := asn1.BitString{Bytes: make([]byte, 2)}
	for _, word := range words {
		i := slices.Index(strings.Fields(strings.ToLower(names)), strings.ToLower(word))
		if i < 0 {
			return nil, fmt.Errorf("'%s' is not one of: %s", word, names)
		}
		bits.Bytes[i/8] |= 0x80 >> (i % 8)
		bits.BitLength = max(bits.BitLength, i+1)
	}
	bits.Bytes = bits.Bytes[:(bits.BitLength+7)/8]
	return asn1.Marshal(bits)
}

func keyIdentifier(key crypto.PublicKey) []byte {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	der, _ := x509.MarshalPKIXPublicKey(key) // Signing refuses a key of another kind.
	_, _ = asn1.Unmarshal(der, &info)
	sum := sha1.Sum(info.Key.Bytes) //nolint:gosec // See the import.
	return sum[:]
}

func (p parties) subjectKeyIdentifier(word string) ([]byte, error) {
	if word == "hash" {
		return asn1.Marshal(keyIdentifier(p.subjectKey))
	}
	id, err := hex.DecodeString(strings.ReplaceAll(word, ":", ""))
	if err != nil {
		return nil, fmt.Errorf("'%s' is neither hash nor hexadecimal", word)
	}
	return asn1.Marshal(id)
}

func (p parties) issuerKeyIdentifier() []byte {
	if p.issuer != nil && len(p.issuer.SubjectKeyId) > 0 {
		return p.issuer.SubjectKeyId
	}
	return keyIdentifier(p.issuerKey)
}

func (p parties) authorityKeyIdentifier(words []string) ([]byte, error) {
	asked := map[string]string{}
	for _, word := range words {
		key, rest := cutWord(word)
		if key != "keyid" && key != "issuer" {
			return nil, fmt.Errorf("'%s' is neither keyid nor issuer", word)
		}
		asked[key] = rest
	}
	if p.issuerKey == nil {
		return nil, errors.New("a request has no issuer")
	}
	var parts [][]byte
	if _, ok := asked["keyid"]; ok || p.issuer == nil {
		parts = append(parts, tagged(0, false, p.issuerKeyIdentifier()))
	}
	if p.issuer != nil && (asked["issuer"] == "always" || len(parts) == 0) {
		serial, _ := asn1.MarshalWithParams(p.issuer.SerialNumber, "tag:2")
		parts = append(parts, tagged(1, true, tagged(tagDirectory, true, p.issuer.RawIssuer)), serial)
	}
	return sequence(parts...), nil
}

func (p parties) issuerName(word string) ([]byte, error) {
	if word != "issuer:copy" {
		return generalName(word)
	}
	if p.issuer != nil {
		var names asn1.RawValue
		if _, err := asn1.Unmarshal(findExtension(p.issuer.Extensions, "subjectAltName").Value, &names); err == nil {
			return names.Bytes, nil
		}
	}
	return nil, errors.New("issuer:copy needs a signing_cert that has a subjectAltName")
}

func accessDescription(word string) ([]byte, error) {
	key, rest := cutWord(word)
	method, err := accessMethods.encode(key)
	if err != nil {
		return nil, err
	}
	location, err := generalName(rest)
	return sequence(method, location), err
}

func distributionPoint(word string) ([]byte, error) {
	name, err := generalName(strings.TrimPrefix(word, "fullname:"))
	return sequence(tagged(0, true, tagged(0, true, name))), err
}

func certificatePolicy(word string) ([]byte, error) {
	key, statement := cutWord(word)
	id, err := vocabulary{}.encode(key)
	if err != nil || statement == "" {
		return sequence(id), err
	}
	qualifier, _ := vocabulary{}.encode("1.3.6.1.5.5.7.2.1")
	address, err := asn1.MarshalWithParams(statement, "ia5")
	return sequence(id, sequence(sequence(qualifier, address))), err
}

func policyConstraints(words []string) ([]byte, error) {
	var parts [2][]byte
	for _, word := range words {
		key, rest := cutWord(word)
		tag := slices.Index([]string{"requireExplicitPolicy", "inhibitPolicyMapping"}, key)
		if tag < 0 {
			return nil, fmt.Errorf("'%s' is neither requireExplicitPolicy nor inhibitPolicyMapping", key)
		}
		var err error
		if parts[tag], err = integer(rest, "tag:"+strconv.Itoa(tag)); err != nil {
			return nil, err
		}
	}
	return sequence(parts[:]...), nil
}

func nameConstraints(words []string) ([]byte, error) {
	var trees [2][]byte
	for _, word := range words {
		key, rest := cutWord(word)
		tag := slices.Index([]string{"permitted", "excluded"}, key)
		if tag < 0 {
			return nil, fmt.Errorf("'%s' is neither permitted nor excluded", key)
		}
		name, err := subtreeName(rest)
		if err != nil {
			return nil, err
		}
		trees[tag] = append(trees[tag], sequence(name)...)
	}
	for tag, tree := range trees {
		if tree != nil {
			trees[tag] = tagged(tag, true, tree)
		}
	}
	return sequence(trees[:]...), nil
}

func tlsFeature(word string) ([]byte, error) {
	if number, ok := map[string]string{"status_request": "5", "status_request_v2": "17"}[word]; ok {
		word = number
	}
	return integer(word, "")
}

// findExtension returns the zero Extension if the list has none by that name.
func findExtension(list []pkix.Extension, name string) pkix.Extension {
	for _, extension := range list {
		if extensionTerms.nameOf(extension.Id) == name {
			return extension
		}
	}
	return pkix.Extension{}
}

func compareExtensions(changes *value.Map, now, wanted []pkix.Extension) {
	var added, changed, removed []string
	for _, extension := range wanted {
		name := extensionTerms.nameOf(extension.Id)
		if old := findExtension(now, name); old.Id == nil {
			added = append(added, name)
		} else if old.Critical != extension.Critical || !bytes.Equal(old.Value, extension.Value) {
			changed = append(changed, name)
		}
	}
	for _, extension := range now {
		if name := extensionTerms.nameOf(extension.Id); findExtension(wanted, name).Id == nil {
			removed = append(removed, name)
		}
	}
	if len(added)+len(changed)+len(removed) > 0 {
		changes.Set("extensions", value.MapOf("added", added, "changed", changed, "removed", removed))
	}
}
