package x509

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

const maxFileSize = 16 << 20

var (
	errPassphrase = errors.New("The provided passphrase cannot decrypt the private key")
	errEncrypted  = errors.New("The private key is encrypted, and no passphrase was given")
	errNotAKey    = errors.New("The data is not a private key of a supported kind")
)

// A reference is a file's path, or the data itself as PEM, DER, hex or base64. Errors never quote the data.
type reference string

func (r reference) read(h host.Reader) ([]byte, error) {
	text := string(r)
	switch {
	case text == "":
		return nil, errors.New("it is required")
	case strings.Contains(text, "-----BEGIN"):
		return []byte(text), nil
	case strings.HasPrefix(text, "/") || h.Exists(text):
		data, err := readFile(h, text)
		if host.IsAbsent(err) {
			return nil, decl.Missing("%s does not exist", text)
		}
		return data, err
	}
	packed := strings.Join(strings.Fields(strings.TrimPrefix(text, "b64:")), "")
	if data, err := hex.DecodeString(packed); err == nil {
		return data, nil
	}
	if data, err := base64.StdEncoding.DecodeString(packed); err == nil {
		return data, nil
	}
	return []byte(text), nil
}

func readFile(h host.Reader, path string) ([]byte, error) {
	file, err := h.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return data, err
}

// load reads and parses the argument with the given name.
func load[T any](h host.Reader, argument string, r reference, parse func([]byte) (T, error)) (parsed T, err error) {
	data, err := r.read(h)
	if err == nil {
		parsed, err = parse(data)
	}
	if err != nil {
		return parsed, fmt.Errorf("%s: %w", argument, err)
	}
	return parsed, nil
}

// blocks returns the PEM entries whose type ends in kind. Data that is not PEM counts as one entry of DER.
func blocks(data []byte, kind string) (found []*pem.Block) {
	if encodingOf(data) == "der" {
		return []*pem.Block{{Bytes: data}}
	}
	for _, block := range pemEntries(string(data)) {
		if strings.HasSuffix(block.Type, kind) {
			found = append(found, block)
		}
	}
	return found
}

func encodingOf(data []byte) string {
	if bytes.Contains(data, []byte("-----BEGIN")) {
		return "pem"
	}
	return "der"
}

func parseFirst[T any](data []byte, kind string, parse func([]byte) (*T, error)) (*T, error) {
	found := blocks(data, kind)
	if len(found) == 0 {
		return nil, fmt.Errorf("the data holds no valid PEM entry of type %s", kind)
	}
	parsed, err := parse(found[0].Bytes)
	if err != nil {
		return nil, fmt.Errorf("the data is not a valid %s: %w", strings.ToLower(kind), err)
	}
	return parsed, nil
}

func parseCertificate(data []byte) (*x509.Certificate, error) {
	return parseFirst(data, "CERTIFICATE", x509.ParseCertificate)
}

func parseCSR(data []byte) (*x509.CertificateRequest, error) {
	return parseFirst(data, "CERTIFICATE REQUEST", x509.ParseCertificateRequest)
}

func parseCRL(data []byte) (*x509.RevocationList, error) {
	return parseFirst(data, "X509 CRL", x509.ParseRevocationList)
}

func parseChain(data []byte) (chain []*x509.Certificate, err error) {
	for _, block := range blocks(data, "CERTIFICATE") {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		chain = append(chain, certificate)
	}
	if len(chain) == 0 {
		return nil, errors.New("the data holds no certificate")
	}
	return chain, nil
}

func loadKey(h host.Reader, argument string, r reference, passphrase string) (crypto.Signer, error) {
	return load(h, argument, r, func(data []byte) (crypto.Signer, error) {
		key, _, err := parseKey(data, passphrase)
		return key, err
	})
}

//nolint:staticcheck // Salt's older module wrote keys with the legacy PEM encryption.
func parseKey(data []byte, passphrase string) (key crypto.Signer, encrypted bool, err error) {
	found := blocks(data, "PRIVATE KEY")
	if len(found) == 0 {
		return nil, false, errNotAKey
	}
	block := found[0]
	if key := parsePlainKey(block.Bytes); key != nil {
		return key, false, nil
	}
	legacy := x509.IsEncryptedPEMBlock(block)
	switch {
	case !legacy && !isEncryptedPKCS8(block.Bytes):
		return nil, false, errNotAKey
	case passphrase == "":
		return nil, true, errEncrypted
	case legacy:
		der, _ := x509.DecryptPEMBlock(block, []byte(passphrase))
		key = parsePlainKey(der)
	default:
		parsed, _ := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(passphrase))
		key, _ = parsed.(crypto.Signer)
	}
	if key == nil {
		return nil, true, errPassphrase
	}
	return key, true, nil
}

func parsePlainKey(der []byte) crypto.Signer {
	if parsed, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		key, _ := parsed.(crypto.Signer)
		return key
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	return nil
}

// loadPublicKey takes the key from a public key, a certificate, a request or a private key.
func loadPublicKey(h host.Reader, argument string, r reference, passphrase string) (crypto.PublicKey, error) {
	return load(h, argument, r, func(data []byte) (crypto.PublicKey, error) { return parsePublicKey(data, passphrase) })
}

func parsePublicKey(data []byte, passphrase string) (crypto.PublicKey, error) {
	for _, block := range blocks(data, "PUBLIC KEY") {
		if key, err := x509.ParsePKIXPublicKey(block.Bytes); err == nil {
			return key, nil
		}
		if key, err := x509.ParsePKCS1PublicKey(block.Bytes); err == nil {
			return key, nil
		}
	}
	if certificate, err := parseCertificate(data); err == nil {
		return certificate.PublicKey, nil
	}
	if request, err := parseCSR(data); err == nil {
		return request.PublicKey, nil
	}
	key, _, err := parseKey(data, passphrase)
	if errors.Is(err, errNotAKey) {
		return nil, errors.New("the data holds no public key, certificate, request or private key")
	} else if err != nil {
		return nil, err
	}
	return key.Public(), nil
}

func sameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

func publicPEM(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return pemText("PUBLIC KEY", der), err
}
