package x509

import (
	"cmp"
	"context"
	"crypto"
	"crypto/aes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type keyArgs struct {
	Algorithm  string `arg:"algo" default:"rsa" doc:"rsa, ec or ed25519."`
	Size       int    `arg:"keysize,alias=bits" doc:"The size in bits; by default 2048 for rsa and 256 for ec."`
	Passphrase string `arg:"passphrase" doc:"What encrypts the key."`
	Encoding   string `arg:"encoding" default:"pem" doc:"pem or der."`
	Compat     bool   `arg:"pkcs12_encryption_compat,unsupported" doc:"Use the legacy encryption of PKCS #12."`
}

type olderKeyArgs struct {
	Cipher  string `arg:"cipher" doc:"From the older module, and without effect: the cipher is always AES-256."`
	Verbose bool   `arg:"verbose" doc:"From the older module, and without effect."`
}

// generator checks the arguments, and returns what makes such a key.
func (a keyArgs) generator() (func() (crypto.Signer, error), error) {
	if err := checkEncoding(a.Encoding); err != nil {
		return nil, err
	}
	switch a.Algorithm {
	case "rsa":
		bits := cmp.Or(a.Size, 2048)
		if bits < 1024 || bits > 16384 {
			return nil, fmt.Errorf("the keysize of rsa must be from 1024 to 16384, not %d", bits)
		}
		return func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, bits) }, nil
	case "ec":
		curve, ok := map[int]elliptic.Curve{256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[cmp.Or(a.Size, 256)]
		if !ok {
			return nil, fmt.Errorf("the keysize of ec must be 256, 384 or 521, not %d", a.Size)
		}
		return func() (crypto.Signer, error) { return ecdsa.GenerateKey(curve, rand.Reader) }, nil
	case "ed25519":
		return func() (crypto.Signer, error) {
			_, key, err := ed25519.GenerateKey(rand.Reader)
			return key, err
		}, nil
	}
	return nil, fmt.Errorf("the algo '%s' is not supported: use rsa, ec or ed25519", a.Algorithm)
}

func encodeKey(key crypto.Signer, passphrase, encoding string) (string, error) {
	kind := "PRIVATE KEY"
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if passphrase != "" {
		kind = "ENCRYPTED PRIVATE KEY"
		der, err = pkcs8.MarshalPrivateKey(key, []byte(passphrase), &pkcs8.Opts{
			Cipher: pkcs8.AES256CBC, KDFOpts: pkcs8.PBKDF2Opts{SaltSize: 16, IterationCount: 100_000, HMACHash: crypto.SHA256},
		})
	}
	if err != nil {
		return "", err
	}
	return encode(kind, der, encoding)
}

func isEncryptedPKCS8(der []byte) bool {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	_, err := asn1.Unmarshal(der, &info)
	return err == nil && len(info.Data)%aes.BlockSize == 0
}

// describeKey gives a size of 0 where there is no choice of it.
func describeKey(key crypto.PublicKey) (algorithm string, size int) {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return "rsa", key.N.BitLen()
	case *ecdsa.PublicKey:
		return "ec", key.Curve.Params().BitSize
	case ed25519.PublicKey:
		return "ed25519", 0
	}
	return "unknown", 0
}

func keySize(key crypto.PublicKey) value.Value {
	if _, size := describeKey(key); size > 0 {
		return value.Int(size)
	}
	return nil
}

func signatureAlgorithm(key crypto.PublicKey, digest string) (x509.SignatureAlgorithm, error) {
	algorithm, _ := describeKey(key)
	if algorithm == "ed25519" {
		return x509.PureEd25519, nil
	}
	found, ok := map[string]x509.SignatureAlgorithm{
		"rsa sha256": x509.SHA256WithRSA, "rsa sha384": x509.SHA384WithRSA, "rsa sha512": x509.SHA512WithRSA,
		"ec sha256": x509.ECDSAWithSHA256, "ec sha384": x509.ECDSAWithSHA384, "ec sha512": x509.ECDSAWithSHA512,
	}[algorithm+" "+strings.ToLower(digest)]
	if !ok {
		return 0, fmt.Errorf("the digest '%s' is not supported: use sha256, sha384 or sha512", digest)
	}
	return found, nil
}

// digestOf names the hash of a signature, and is empty for Ed25519.
func digestOf(algorithm x509.SignatureAlgorithm) string {
	for part := range strings.SplitSeq(strings.ToLower(algorithm.String()), "-") {
		if strings.HasPrefix(part, "sha") || part == "md5" {
			return part
		}
	}
	return ""
}

// compareDigest notes another hash, but not another kind of key.
func compareDigest(changes *value.Map, now, wanted x509.SignatureAlgorithm) {
	if digestOf(now) != "" && digestOf(wanted) != "" && digestOf(now) != digestOf(wanted) {
		changes.Set("digest", value.String(digestOf(wanted)))
	}
}

type createKeyArgs struct {
	keyArgs
	outputArgs
	olderKeyArgs
}

var createPrivateKey = decl.Action[createKeyArgs, value.Value]{
	Name: "x509.create_private_key",
	Doc:  "Make a private key.",
	Run: func(_ context.Context, w decl.Writer, a createKeyArgs) (value.Value, error) {
		generate, err := a.generator()
		if err != nil {
			return nil, err
		}
		key, err := generate()
		if err != nil {
			return nil, err
		}
		content, err := encodeKey(key, a.Passphrase, a.Encoding)
		if err != nil {
			return nil, err
		}
		return a.deliver(w.Writer, "Private key", content, true)
	},
}

type keyManagedArgs struct {
	Name string `arg:"name,required" doc:"The file."`
	keyArgs
	New       bool `arg:"new" doc:"Always make a new key; with prereq, this rotates it with its certificate."`
	Overwrite bool `arg:"overwrite" doc:"Replace a file that cannot be read as a key with this passphrase."`
	olderKeyArgs
	Rest *value.Map `arg:"**" doc:"Arguments of file.managed. The mode is 0400 by default."`
}

var privateKeyManaged = decl.State[keyManagedArgs]{
	Name: "x509.private_key_managed",
	Doc:  "Ensure that a file holds a private key.",
	Plan: func(ctx context.Context, h decl.Reader, a keyManagedArgs) (decl.Plan, error) {
		generate, err := a.generator()
		if err != nil {
			return decl.Plan{}, err
		}
		file, err := openManaged(h, a.Name, a.Rest)
		if err != nil {
			return decl.Plan{}, err
		}
		warnUnknown(h, file.others)
		file.defaultMode("0400")
		kept, changes, err := a.compare(file)
		if err != nil {
			return decl.Plan{}, err
		}
		return file.plan(ctx, h, "private key", changes, func(context.Context, decl.Writer) (_ string, err error) {
			key := kept
			if key == nil {
				if key, err = generate(); err != nil {
					return "", err
				}
			}
			return encodeKey(key, a.Passphrase, a.Encoding)
		})
	},
}

// compare returns the present key if it can stay, perhaps in another wrapping.
func (a keyManagedArgs) compare(file *managedFile) (crypto.Signer, *value.Map, error) {
	if len(file.content) == 0 || a.New {
		return nil, file.unreadable(), nil
	}
	key, encrypted, err := parseKey(file.content, a.Passphrase)
	switch {
	case err != nil && !a.Overwrite:
		return nil, nil, fmt.Errorf("%s: %w. Pass overwrite: true to force regeneration", a.Name, err)
	case err != nil && encrypted:
		return nil, value.MapOf("passphrase", true), nil
	case err != nil:
		return nil, file.unreadable(), nil
	}
	changes := value.NewMap()
	algorithm, size := describeKey(key.Public())
	if algorithm != a.Algorithm {
		changes.Set("algo", value.String(a.Algorithm))
	}
	if a.Algorithm != "ed25519" && a.Size != 0 && a.Size != size {
		changes.Set("keysize", value.Int(a.Size))
	}
	if changes.Len() > 0 {
		key = nil
	}
	if encodingOf(file.content) != a.Encoding {
		changes.Set("encoding", value.String(a.Encoding))
	}
	if !encrypted && a.Passphrase != "" {
		changes.Set("passphrase", value.Bool(true))
	}
	return key, changes, nil
}
