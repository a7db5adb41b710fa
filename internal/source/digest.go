package source

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

// Digest is a hash of a file's content. The zero Digest is unknown.
type Digest struct {
	Type string `value:"hash_type"`
	Hex  string `value:"hsum"`
}

func newHash(hashType string) (hash.Hash, error) {
	switch strings.ToLower(hashType) {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	}
	return nil, fmt.Errorf("Invalid hash type: %s", hashType)
}

func typeOfLength(digits int) string {
	return map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[digits]
}

// Sum returns the SHA-256 of a text.
func Sum(text string) Digest {
	sum := sha256.Sum256([]byte(text))
	return Digest{"sha256", hex.EncodeToString(sum[:])}
}

// Hash hashes a stream.
func Hash(content io.Reader, hashType string) (Digest, error) {
	sum, err := newHash(hashType)
	if err != nil {
		return Digest{}, err
	}
	// Most files are small. Hiding WriteTo stops a file from bringing a larger buffer of its own.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{content}, make([]byte, 8<<10))
	return Digest{hashType, hex.EncodeToString(sum.Sum(nil))}, err
}

// HashFile hashes a file on this machine.
func HashFile(h host.Reader, path, hashType string) (Digest, error) {
	file, err := h.Open(path)
	if err != nil {
		return Digest{}, err
	}
	defer file.Close()
	return Hash(file, hashType)
}

// ParseDigest reads "HEX", "TYPE=HEX" or "TYPE:HEX".
func ParseDigest(text string) (Digest, error) {
	named, digits := "", strings.ToLower(strings.TrimSpace(text))
	if i := strings.IndexAny(digits, "=:"); i >= 0 {
		named, digits = digits[:i], digits[i+1:]
	}
	d := Digest{typeOfLength(len(digits)), digits}
	if d.Type == "" || strings.Trim(digits, "0123456789abcdef") != "" || named != "" && named != d.Type {
		return Digest{}, fmt.Errorf("'%s' is not an md5, sha1, sha224, sha256, sha384 or sha512 hash", text)
	}
	return d, nil
}

// Describes reports whether the file at path has this digest.
func (d Digest) Describes(h host.Reader, path string) bool {
	actual, err := HashFile(h, path, d.Type)
	return err == nil && actual == d
}

// Verify returns a stream that fails at its end unless it had this digest. The zero Digest accepts anything.
func (d Digest) Verify(content io.Reader) io.Reader {
	sum, err := newHash(d.Type)
	if err != nil {
		return content
	}
	return &verifier{content, sum, d}
}

type verifier struct {
	content io.Reader
	sum     hash.Hash
	want    Digest
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.content.Read(p)
	v.sum.Write(p[:n])
	if err == io.EOF {
		if actual := hex.EncodeToString(v.sum.Sum(nil)); actual != v.want.Hex {
			return n, fmt.Errorf("the %s checksum is %s, but %s was expected", v.want.Type, actual, v.want.Hex)
		}
	}
	return n, err
}

// Expected returns the digest that o.Hash gives for the source at address: the
// hash itself, or the right line of the checksum file that it names.
func Expected(ctx context.Context, h decl.Reader, address string, o Options) (Digest, error) {
	if o.Hash == "" || o.SkipVerify {
		return Digest{}, nil
	}
	if !strings.Contains(o.Hash, "/") {
		return ParseDigest(o.Hash)
	}
	sums, err := Read(ctx, h, o.Hash, Options{SaltEnv: o.SaltEnv, InsecureTLS: o.InsecureTLS})
	if err != nil {
		return Digest{}, fmt.Errorf("source_hash: %w", err)
	}
	address, _, _ = strings.Cut(address, "?")
	d := FindDigest(string(sums), o.HashName, o.Target, address)
	if d == (Digest{}) {
		return d, errors.New("the file that source_hash names holds no hash")
	}
	return d, nil
}

// FindDigest picks from a checksum file the strongest hash that is listed under
// entry, or else under the base name of one of paths, or else the first hash.
func FindDigest(sums, entry string, paths ...string) Digest {
	listed := parseSums(sums)
	wanted := []func(word string) bool{func(word string) bool { return word == entry }}
	for _, name := range paths {
		wanted = append(wanted, func(word string) bool { return name != "" && path.Base(word) == path.Base(name) })
	}
	for _, matches := range wanted {
		var best Digest
		for _, line := range listed {
			if len(line.Hex) > len(best.Hex) && slices.ContainsFunc(line.names, matches) {
				best = line.Digest
			}
		}
		if best.Hex != "" {
			return best
		}
	}
	if len(listed) == 0 {
		return Digest{}
	}
	return listed[0].Digest
}

type sumLine struct {
	Digest
	names []string
}

// parseSums reads the formats of sha256sum, BSD and Debian's .dsc, with the name on either side.
func parseSums(sums string) (listed []sumLine) {
	for text := range strings.Lines(strings.TrimPrefix(sums, "\ufeff")) {
		var line sumLine
		for word := range strings.FieldsSeq(text) {
			if d, err := ParseDigest(word); err == nil {
				line.Digest = cmp.Or(line.Digest, d)
			} else if name := strings.Trim(strings.TrimPrefix(word, "SHA256("), "*()=:"); name != "" {
				line.names = append(line.names, name)
			}
		}
		if line.Hex != "" {
			line.names = append(line.names, strings.Join(line.names, " "))
			listed = append(listed, line)
		}
	}
	return listed
}
