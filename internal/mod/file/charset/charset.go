// Package charset encodes text by the names of Python's codecs and error handlers.
package charset

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

const byteOrderMark = "\ufeff"

// Encode converts UTF-8 text. An empty encoding is UTF-8.
func Encode(text, encoding, onError string) (string, error) {
	switch name := normalize(encoding); name {
	case "", "utf8":
		return text, nil
	case "utf8sig":
		return byteOrderMark + text, nil
	case "utf16", "utf32":
		return Encode(byteOrderMark+text, name+"le", onError)
	case "utf16le", "utf16be":
		return wide(name, utf16.Encode([]rune(text)))
	case "utf32le", "utf32be":
		return wide(name, []rune(text))
	case "ascii", "usascii":
		return narrow(text, encoding, onError, func(r rune) (byte, bool) { return byte(r), r <= unicode.MaxASCII })
	case "latin1", "latin":
		return Encode(text, "iso-8859-1", onError)
	default:
		for _, known := range charmap.All {
			if table, ok := known.(*charmap.Charmap); ok && normalize(table.String()) == name {
				return narrow(text, encoding, onError, table.EncodeRune)
			}
		}
	}
	return "", fmt.Errorf("the encoding '%s' is not supported by Brine", encoding)
}

var spellings = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp", "ibm code page", "cp")
})

func normalize(name string) string { return spellings().Replace(strings.ToLower(name)) }

func wide[Unit uint16 | rune](name string, units []Unit) (string, error) {
	var order binary.ByteOrder = binary.LittleEndian
	if strings.HasSuffix(name, "be") {
		order = binary.BigEndian
	}
	encoded, err := binary.Append(nil, order, units)
	return string(encoded), err
}

func narrow(text, encoding, onError string, encode func(rune) (byte, bool)) (string, error) {
	var out []byte
	for at, r := range text {
		switch b, ok := encode(r); {
		case ok:
			out = append(out, b)
		case onError == "ignore":
		case onError == "replace":
			out = append(out, '?')
		case onError == "xmlcharrefreplace":
			out = fmt.Appendf(out, "&#%d;", r)
		case onError == "backslashreplace" && r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case onError == "backslashreplace" && r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		case onError == "backslashreplace":
			out = fmt.Appendf(out, `\U%08x`, r)
		default:
			return "", fmt.Errorf("line %d holds a character that %s lacks", 1+strings.Count(text[:at], "\n"), encoding)
		}
	}
	return string(out), nil
}
