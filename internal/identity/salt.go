package identity

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"os"
)

const minSaltKeyBits = 2048

// claim is what a minion signs with its Salt key. It names the Brine key, so the proof is of no use to anyone else.
func (p Peer) claim() []byte {
	digest := sha256.Sum256([]byte("Brine: this Salt minion's key\x00" + p.ID + "\x00" + string(p.Key)))
	return digest[:]
}

func readPEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if block := firstBlock(text); block != nil {
		return block.Bytes, nil
	} else if err == nil {
		err = fmt.Errorf("%s does not hold a key in PEM form", path)
	}
	return nil, err
}

// ProveSaltKey shows that the peer holds the private key that a Salt minion keeps at path.
func (p Peer) ProveSaltKey(path string) ([]byte, error) {
	der, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParsePKCS1PrivateKey(der)
	if err != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(der)
		if key, _ = parsed.(*rsa.PrivateKey); key == nil {
			return nil, fmt.Errorf("%s does not hold an RSA private key", path)
		}
	}
	return rsa.SignPSS(rand.Reader, key, crypto.SHA256, p.claim(), nil)
}

// HoldsSaltKey checks a proof against a key that ReadSaltKey returned.
func (p Peer) HoldsSaltKey(public, proof []byte) bool {
	key, err := x509.ParsePKCS1PublicKey(public)
	return err == nil && rsa.VerifyPSS(key, crypto.SHA256, p.claim(), proof, nil) == nil
}

// ReadSaltKey reads a minion's public key as a Salt master keeps it.
func ReadSaltKey(path string) ([]byte, error) {
	der, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, ok := parsed.(*rsa.PublicKey)
	if !ok {
		key, _ = x509.ParsePKCS1PublicKey(der)
	}
	if key == nil || key.N.BitLen() < minSaltKeyBits {
		return nil, fmt.Errorf("%s does not hold an RSA public key of at least %d bits", path, minSaltKeyBits)
	}
	return x509.MarshalPKCS1PublicKey(key), nil
}
