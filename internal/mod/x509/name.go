package x509

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// A term is something that a certificate holds, with the names by which users ask for it.
type term struct{ name, oid, aliases string }

type vocabulary []term

func (terms vocabulary) named(name string) (term, bool) {
	for _, t := range terms {
		if strings.EqualFold(t.name, name) || t.oid == name || slices.Contains(strings.Split(t.aliases, ","), name) && name != "" {
			return t, true
		}
	}
	return term{}, false
}

func (terms vocabulary) nameOf(id asn1.ObjectIdentifier) string {
	if t, ok := terms.named(id.String()); ok {
		return t.name
	}
	return id.String()
}

// identifier takes a term's name, or a dotted number.
func (terms vocabulary) identifier(name string) (id asn1.ObjectIdentifier, err error) {
	if t, ok := terms.named(name); ok {
		name = t.oid
	}
	for part := range strings.SplitSeq(name, ".") {
		n, err := strconv.ParseUint(part, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("'%s' is neither a known name nor an object identifier", name)
		}
		id = append(id, int(n))
	}
	if _, err := asn1.Marshal(id); err != nil {
		return nil, fmt.Errorf("'%s' is not a valid object identifier", name)
	}
	return id, nil
}

// attributes are in the order in which a subject gets them.
var attributes = vocabulary{
	{"C", "2.5.4.6", "countryName"},
	{"ST", "2.5.4.8", "SP,stateOrProvinceName"},
	{"L", "2.5.4.7", "localityName"},
	{"STREET", "2.5.4.9", "streetAddress"},
	{"O", "2.5.4.10", "organizationName"},
	{"OU", "2.5.4.11", "organizationUnitName,organizationalUnitName"},
	{"CN", "2.5.4.3", "commonName"},
	{"MAIL", "1.2.840.113549.1.9.1", "Email,emailAddress"},
	{"SN", "2.5.4.4", "surname"},
	{"GN", "2.5.4.42", "givenName"},
	{"UID", "0.9.2342.19200300.100.1.1", ""},
	{"SERIALNUMBER", "2.5.4.5", ""},
	{"DC", "0.9.2342.19200300.100.1.25", ""},
}

// canonical gives attributes and extensions their one name, so that a policy overrides every spelling.
func canonical(args *value.Map) *value.Map {
	renamed := value.NewMap()
	for name, v := range args.Fields() {
		if t, ok := slices.Concat(attributes, extensionTerms, olderArguments).named(name); ok {
			name = t.name
		}
		renamed.Set(name, v)
	}
	return renamed
}

var olderArguments = vocabulary{{name: "digest", aliases: "algorithm"}, {name: "private_key_passphrase", aliases: "public_key_passphrase"}}

// subjectName encodes the subject argument if there is one, and otherwise the attributes among args.
func subjectName(subject value.Value, args *value.Map) ([]byte, error) {
	var name pkix.RDNSequence
	var parts []string
	if fields, ok := subject.(*value.Map); ok {
		args = canonical(fields)
		for key := range args.Fields() {
			if _, known := attributes.named(key); !known {
				return nil, fmt.Errorf("subject: '%s' is not a known attribute", key)
			}
		}
	} else if _, ok := value.Items(subject); ok {
		parts = value.Texts(subject)
	} else if subject != nil {
		parts = splitUnescaped(value.Str(subject), ',')
		slices.Reverse(parts)
	}
	for _, part := range parts {
		var set pkix.RelativeDistinguishedNameSET
		for _, pair := range splitUnescaped(part, '+') {
			key, text, _ := strings.Cut(pair, "=")
			one, err := attribute(strings.TrimSpace(key), unescape(text))
			if err != nil {
				return nil, err
			}
			set = append(set, one)
		}
		name = append(name, set)
	}
	for _, t := range attributes {
		if len(parts) > 0 || args.Get(t.name) == nil {
			continue
		}
		for _, v := range value.Listed(args.Get(t.name)) {
			one, err := attribute(t.name, value.Str(v))
			if err != nil {
				return nil, err
			}
			name = append(name, pkix.RelativeDistinguishedNameSET{one})
		}
	}
	return asn1.Marshal(name)
}

// attribute picks the string types that Salt does, so that its certificates are not issued again.
func attribute(key, text string) (pkix.AttributeTypeAndValue, error) {
	id, err := attributes.identifier(key)
	tag := asn1.TagUTF8String
	switch attributes.nameOf(id) {
	case "C", "SERIALNUMBER":
		tag = asn1.TagPrintableString
	case "MAIL", "DC":
		tag = asn1.TagIA5String
	}
	switch {
	case err != nil:
	case text == "":
		err = fmt.Errorf("the attribute %s is empty", key)
	case attributes.nameOf(id) == "C" && len(text) != 2:
		err = fmt.Errorf("the country must have two letters, not '%s' (in YAML, NO needs quotes)", text)
	}
	return pkix.AttributeTypeAndValue{Type: id, Value: asn1.RawValue{Tag: tag, Bytes: []byte(text)}}, err
}

func splitUnescaped(text string, separator byte) (parts []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			if decoded, err := hex.DecodeString(text[i:min(i+2, len(text))]); err == nil {
				plain, i = append(plain, decoded...), i+1
				continue
			}
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

func decodeName(der []byte) (name pkix.RDNSequence) {
	_, _ = asn1.Unmarshal(der, &name) // It was parsed or made before.
	return name
}

// nameText is the form of RFC 4514.
func nameText(der []byte) string { return decodeName(der).String() }

func nameFields(der []byte) *value.Map {
	fields := value.NewMap()
	for _, set := range decodeName(der) {
		for _, one := range set {
			fields.Set(attributes.nameOf(one.Type), value.String(fmt.Sprint(one.Value)))
		}
	}
	return fields
}
