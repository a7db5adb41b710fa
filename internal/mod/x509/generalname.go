package x509

import (
	"encoding/asn1"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/idna"

	"github.com/brine-cm/brine/internal/value"
)

// The kinds of GeneralName in RFC 5280.
const (
	tagEmail      = 1
	tagDNS        = 2
	tagDirectory  = 4
	tagURI        = 6
	tagIP         = 7
	tagRegistered = 8
)

// generalName encodes a name such as DNS:example.com.
func generalName(word string) ([]byte, error) {
	kind, text := cutWord(word)
	if text == "" {
		return nil, fmt.Errorf("'%s' is not a name such as DNS:example.com", word)
	}
	switch strings.ToLower(kind) {
	case "email":
		return tagged(tagEmail, false, []byte(text)), nil
	case "dns":
		ascii, err := idna.Punycode.ToASCII(strings.ToLower(text))
		return tagged(tagDNS, false, []byte(ascii)), err
	case "uri":
		return tagged(tagURI, false, []byte(text)), nil
	case "ip", "ip address":
		address, err := netip.ParseAddr(text)
		return tagged(tagIP, false, address.AsSlice()), err
	case "dirname":
		name, err := subjectName(value.String(text), nil)
		return tagged(tagDirectory, true, name), err
	case "rid":
		id, err := vocabulary{}.identifier(text)
		if err != nil {
			return nil, err
		}
		return asn1.MarshalWithParams(id, fmt.Sprint("tag:", tagRegistered))
	}
	return nil, fmt.Errorf("'%s' is not supported: use DNS, IP, email, URI, RID or dirName", kind)
}

// subtreeName is a generalName whose addresses are networks, with a length or a mask.
func subtreeName(word string) ([]byte, error) {
	kind, text := cutWord(word)
	if !strings.EqualFold(kind, "ip") {
		return generalName(word)
	}
	if _, network, err := net.ParseCIDR(text); err == nil {
		return tagged(tagIP, false, network.IP, network.Mask), nil
	}
	first, second, _ := strings.Cut(text, "/")
	address, _ := netip.ParseAddr(first)
	if mask, err := netip.ParseAddr(second); err == nil && mask.BitLen() == address.BitLen() {
		return tagged(tagIP, false, address.AsSlice(), mask.AsSlice()), nil
	}
	return nil, fmt.Errorf("'%s' is not a network", text)
}

func describeGeneralNames(der []byte) (texts []string) {
	var names []asn1.RawValue
	_, _ = asn1.Unmarshal(der, &names) // What is malformed has no names.
	for _, name := range names {
		switch name.Tag {
		case tagEmail:
			texts = append(texts, "mail:"+string(name.Bytes))
		case tagDNS:
			texts = append(texts, "DNS:"+string(name.Bytes))
		case tagURI:
			texts = append(texts, "URI:"+string(name.Bytes))
		case tagIP:
			texts = append(texts, "IP:"+net.IP(name.Bytes).String())
		case tagDirectory:
			texts = append(texts, "dirName:"+nameText(name.Bytes))
		default:
			texts = append(texts, colonHex(name.FullBytes))
		}
	}
	return texts
}

func colonHex(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("% X", data), " ", ":") }
