package identity

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
)

// Sealer encrypts secrets under the cluster key, which is never in the ledger with them.
type Sealer struct{ aead cipher.AEAD }

// NewSealer derives an AES-256-GCM key from the cluster key.
func NewSealer(cluster ed25519.PrivateKey) (Sealer, error) {
	key, err := hkdf.Key(sha256.New, cluster.Seed(), nil, "brine ledger seal 1", 32)
	if err != nil {
		return Sealer{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return Sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return Sealer{aead}, err
}

// Seal encrypts a secret. It opens only under the same label, so it cannot be moved to another owner.
func (s Sealer) Seal(label string, secret []byte) []byte {
	return s.aead.Seal(nil, nil, secret, []byte(label))
}

// Open decrypts what Seal made.
func (s Sealer) Open(label string, sealed []byte) ([]byte, error) {
	return s.aead.Open(nil, nil, sealed, []byte(label))
}
