// Package identity holds the ed25519 keys of minions and masters, and the mutual TLS that proves them.
package identity

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/host"
)

// The names of the key files in pki_dir. They differ from Salt's, so that both can share the folder.
const (
	MinionKeyFile  = "brine-minion.key"
	ClusterKeyFile = "brine-cluster.key"
	PinFile        = "brine-master.pub"
)

// SaltKeyFile is the name of a Salt minion's key in pki_dir.
const SaltKeyFile = "minion.pem"

// MinionKeyPath returns where a minion's key is. Salt's own keys are RSA, so an ed25519 key under
// Salt's name was put there by a provisioner, and outranks one that the minion has made for itself.
func MinionKeyPath(pkiDir string) string {
	provided := filepath.Join(pkiDir, SaltKeyFile)
	if _, err := ReadKey(provided); err == nil {
		return provided
	}
	return filepath.Join(pkiDir, MinionKeyFile)
}

// Status is what a master has decided about a key.
type Status string

const (
	// Pending waits for an operator.
	Pending Status = "pending"
	// Accepted may run jobs.
	Accepted Status = "accepted"
	// Rejected was refused by an operator.
	Rejected Status = "rejected"
	// Denied claimed an id that belongs to another key.
	Denied Status = "denied"
)

const maxIDLength = 255

// CheckMinionID refuses an id that could be taken for a path, a list or a terminal's control sequence.
func CheckMinionID(id string) error {
	unfit := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`/\,`, r) }
	if id == "" || id == "." || id == ".." || len(id) > maxIDLength || !utf8.ValidString(id) || strings.ContainsFunc(id, unfit) {
		return fmt.Errorf("%.300q cannot be a minion's id: use 1 to %d bytes of printable text without slashes or commas", id, maxIDLength)
	}
	return nil
}

// LoadKey reads the private key at path, and makes one if there is none.
func LoadKey(path string) (ed25519.PrivateKey, error) {
	text, err := readOrCreate(path, func() ([]byte, error) {
		_, key, err := ed25519.GenerateKey(nil)
		if err != nil {
			return nil, err
		}
		return []byte(PrivatePEM(key)), nil
	})
	if err != nil {
		return nil, err
	}
	return parsePEM[ed25519.PrivateKey](path, text, x509.ParsePKCS8PrivateKey)
}

// ReadKey is LoadKey for those who must not make one.
func ReadKey(path string) (ed25519.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parsePEM[ed25519.PrivateKey](path, text, x509.ParsePKCS8PrivateKey)
}

// ReadPublic returns the public key in a file that holds either half of one.
func ReadPublic(path string) (ed25519.PublicKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if private, err := parsePEM[ed25519.PrivateKey](path, text, x509.ParsePKCS8PrivateKey); err == nil {
		return Public(private), nil
	}
	return parsePEM[ed25519.PublicKey](path, text, x509.ParsePKIXPublicKey)
}

// Public returns the public half of a key.
func Public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// PublicPEM returns a public key as text.
func PublicPEM(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // cannot fail for this type
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// PrivatePEM returns a private key as text.
func PrivatePEM(key ed25519.PrivateKey) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // cannot fail for this type
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// Fingerprint is the SHA-256 of a public key, in pairs of digits as Salt prints it.
func Fingerprint(key ed25519.PublicKey) string {
	return strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(key)), " ", ":")
}

// firstBlock returns nil for text that is not PEM. It passes over the mark that some editors put first.
func firstBlock(text []byte) *pem.Block {
	block, _ := pem.Decode(bytes.TrimPrefix(text, []byte("\ufeff")))
	return block
}

func parsePEM[K any](path string, text []byte, parse func([]byte) (any, error)) (none K, _ error) {
	if block := firstBlock(text); block != nil {
		parsed, _ := parse(block.Bytes)
		if key, ok := parsed.(K); ok {
			return key, nil
		}
	}
	return none, fmt.Errorf("%s does not hold an ed25519 key in PEM form", path)
}

// readOrCreate never replaces a file, so processes that race all end up with the same content.
func readOrCreate(path string, content func() ([]byte, error)) ([]byte, error) {
	text, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if text, err = content(); err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	// Above pki/ROLE is the configuration folder, which other users' commands read.
	if err := cmp.Or(os.MkdirAll(filepath.Dir(filepath.Dir(dir)), 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(dir, ".new")
	if err != nil { // whose random name would make each try's error a new one
		return nil, &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(text)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return nil, err
	}
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := host.SyncDir(dir); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
