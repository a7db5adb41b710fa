package pkgrepo

import (
	"crypto/sha1" //nolint:gosec // RFC 9580 defines a version 4 fingerprint with it
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	armorBegin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	armorEnd   = "-----END PGP PUBLIC KEY BLOCK-----"

	publicKeyTag, subkeyTag = 6, 14
)

var errNotKey = errors.New("it is not an OpenPGP public key")

// key is an OpenPGP public key. Brine only tells keys apart; apt is what checks signatures.
type key struct {
	packets []byte
	// fingerprints are the primary key's, then those of its subkeys.
	fingerprints []string
}

// hasID takes a fingerprint, or its last 8 or 16 digits.
func (k key) hasID(id string) bool {
	return slices.ContainsFunc(k.fingerprints, func(fingerprint string) bool { return strings.HasSuffix(fingerprint, id) })
}

// parseKeys reads a keyring, in binary or in armor.
func parseKeys(data []byte) (keys []key, err error) {
	if len(data) > 0 && !slices.Contains([]byte{0x98, 0x99, 0x9a, 0xc6}, data[0]) { // the headers of a key's packet
		if data, err = dearmor(string(data)); err != nil {
			return nil, err
		}
	}
	for len(data) > 0 {
		tag, start, end := packetAt(data)
		if tag == publicKeyTag {
			keys = append(keys, key{})
		}
		if end == 0 || len(keys) == 0 {
			return nil, errNotKey
		}
		k := &keys[len(keys)-1]
		if tag == publicKeyTag || tag == subkeyTag {
			k.fingerprints = append(k.fingerprints, fingerprint(data[start:end]))
		}
		k.packets, data = append(k.packets, data[:end]...), data[end:]
	}
	if len(keys) == 0 {
		return nil, errNotKey
	}
	return keys, nil
}

// packetAt returns the tag of the first packet and the range of its body. The end is 0 if the packet is malformed.
func packetAt(data []byte) (tag byte, start, end int) {
	var header [6]byte
	copy(header[:], data)
	var length uint64
	switch tag = header[0] & 0x3f; {
	case header[0]&0x80 == 0:
		return 0, 0, 0
	case header[0]&0x40 == 0 && tag&3 < 3: // the old format
		tag, start = tag>>2, 1+1<<(tag&3)
		for _, b := range header[1:start] {
			length = length<<8 | uint64(b)
		}
	case header[0]&0x40 == 0:
		return 0, 0, 0
	case header[1] < 192:
		start, length = 2, uint64(header[1])
	case header[1] < 224:
		start, length = 3, uint64(header[1]-192)<<8+uint64(header[2])+192
	case header[1] == 255:
		start, length = 6, uint64(binary.BigEndian.Uint32(header[2:]))
	}
	if length == 0 || uint64(start)+length > uint64(len(data)) {
		return 0, 0, 0
	}
	return tag, start, start + int(length)
}

func fingerprint(body []byte) string {
	if version := body[0]; version > 4 {
		return fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x95 + version}, uint32(len(body))), body...)))
	}
	return fmt.Sprintf("%X", sha1.Sum(append(binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body))), body...)))
}

func dearmor(text string) (data []byte, err error) {
	for _, block := range strings.Split(text, armorBegin)[1:] {
		block, _, ended := strings.Cut(block, armorEnd)
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != len("=XXXX") || line[0] != '=') { // a header; the checksum
				encoded.WriteString(line)
			}
		}
		decoded, err := base64.StdEncoding.DecodeString(encoded.String())
		if err != nil || !ended {
			return nil, errNotKey
		}
		data = append(data, decoded...)
	}
	return data, nil
}

// formatKeys returns a keyring in the form that apt expects of its name. No keys give no text.
func formatKeys(keys []key, path string) string {
	var data []byte
	for _, k := range keys {
		data = append(data, k.packets...)
	}
	if !strings.HasSuffix(path, ".asc") || len(data) == 0 {
		return string(data)
	}
	lines := []string{armorBegin, ""}
	for chunk := range slices.Chunk(data, 48) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	return strings.Join(append(lines, "="+base64.StdEncoding.EncodeToString(crc24(data)), armorEnd, ""), "\n")
}

func crc24(data []byte) []byte {
	sum := uint32(0xb704ce)
	for _, b := range data {
		sum ^= uint32(b) << 16
		for range 8 {
			if sum <<= 1; sum&0x1000000 != 0 {
				sum ^= 0x1864cfb
			}
		}
	}
	return binary.BigEndian.AppendUint32(nil, sum)[1:]
}
