package ssh

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/source"
)

var errInvalidKey = errors.New("Invalid public ssh key")

func isKeyType(word string) bool {
	return !strings.ContainsAny(word, "=,\" \t\r\n") &&
		slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// keyType expands the short names that Salt takes.
func keyType(enc string) string {
	switch enc {
	case "r", "rsa":
		return "ssh-rsa"
	case "d", "dsa", "dss":
		return "ssh-dss"
	case "e", "ecdsa":
		return "ecdsa-sha2-nistp256"
	case "ed25519":
		return "ssh-ed25519"
	}
	return enc
}

func checkPublicKey(enc, key string) error {
	if _, err := base64.StdEncoding.DecodeString(key); err != nil || key == "" || strings.ContainsAny(key, "\r\n") {
		return fmt.Errorf("%w: it is not base64", errInvalidKey)
	}
	if !isKeyType(enc) {
		return fmt.Errorf("%w: %q is not a type of key", errInvalidKey, enc)
	}
	return nil
}

type hashArgs struct {
	HashType string `arg:"fingerprint_hash_type" doc:"The hash that fingerprints are made with. By default, sha256."`
}

// fingerprint returns a key's digest as pairs of hex digits between colons, or "" if the key is not base64.
func (a hashArgs) fingerprint(key string) (string, error) {
	raw, invalid := base64.StdEncoding.DecodeString(key)
	digest, err := source.Hash(bytes.NewReader(raw), strings.ToLower(cmp.Or(a.HashType, "sha256")))
	if err != nil || invalid != nil {
		return "", err
	}
	return withColons(digest.Hex), nil
}

func withColons(digits string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(digits), 2)), []byte(":")))
}

// normalFingerprint also takes the forms that ssh-keygen -l prints.
func normalFingerprint(text string) string {
	if encoded, ok := strings.CutPrefix(text, "SHA256:"); ok {
		if digest, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err == nil {
			return withColons(hex.EncodeToString(digest))
		}
	}
	return strings.ToLower(strings.TrimPrefix(text, "MD5:"))
}

// cutUnquoted splits text at the first of the separators that is outside double quotes.
func cutUnquoted(text, separators string) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && strings.HasPrefix(text[i+1:], `"`):
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(separators, c) >= 0:
			return text[:i], strings.TrimLeft(text[i:], separators)
		}
	}
	return text, ""
}

func cutWord(text string) (word, rest string) { return cutUnquoted(text, " \t") }
