// Package hashutil is Salt's hashutil module: digests, base64 and signatures.
package hashutil

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/source"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "hashutil", Defs: []decl.Def{
	&digest, &digestFile, &md5Digest, &sha256Digest, &sha512Digest, &hmacCompute, &hmacSignature, &githubSignature,
	&encode, &encodeLines, &encodeFile, &decode, &decodeFile,
}}

type textArgs struct {
	Text string `arg:"instr,required" doc:"The text."`
}

func (a textArgs) digest(hashType string) (string, error) {
	d, err := source.Hash(strings.NewReader(a.Text), hashType)
	return d.Hex, err
}

type checksumArgs struct {
	Checksum string `arg:"checksum" default:"md5" doc:"md5, sha1, sha224, sha256, sha384 or sha512."`
}

type digestArgs struct {
	textArgs
	checksumArgs
}

var digest = decl.Query[digestArgs, string]{
	Name:   "hashutil.digest",
	Doc:    "Return the digest of a text.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(_ context.Context, _ decl.Reader, a digestArgs) (string, error) { return a.digest(a.Checksum) },
}

type digestFileArgs struct {
	Path string `arg:"infile,required" doc:"The file."`
	checksumArgs
}

var digestFile = decl.Query[digestFileArgs, string]{
	Name: "hashutil.digest_file",
	Doc:  "Return the digest of a file.",
	Run: func(_ context.Context, h decl.Reader, a digestFileArgs) (string, error) {
		d, err := source.HashFile(h.Reader, a.Path, a.Checksum)
		return d.Hex, err
	},
}

var md5Digest = decl.Query[textArgs, string]{
	Name:   "hashutil.md5_digest",
	Doc:    "Return the MD5 digest of a text.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(_ context.Context, _ decl.Reader, a textArgs) (string, error) { return a.digest("md5") },
}

var sha256Digest = decl.Query[textArgs, string]{
	Name:   "hashutil.sha256_digest",
	Doc:    "Return the SHA-256 digest of a text.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(_ context.Context, _ decl.Reader, a textArgs) (string, error) { return a.digest("sha256") },
}

var sha512Digest = decl.Query[textArgs, string]{
	Name:   "hashutil.sha512_digest",
	Doc:    "Return the SHA-512 digest of a text.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(_ context.Context, _ decl.Reader, a textArgs) (string, error) { return a.digest("sha512") },
}

type signArgs struct {
	Text   string `arg:"string,required" doc:"The text that is signed."`
	Secret string `arg:"shared_secret,required" doc:"The key."`
}

func (a signArgs) sign(newHash func() hash.Hash) []byte {
	mac := hmac.New(newHash, []byte(a.Secret))
	mac.Write([]byte(a.Text))
	return mac.Sum(nil)
}

var hmacCompute = decl.Query[signArgs, string]{
	Name:   "hashutil.hmac_compute",
	Doc:    "Return the HMAC-SHA256 of a text, in hexadecimal.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a signArgs) (string, error) {
		return hex.EncodeToString(a.sign(sha256.New)), nil
	},
}

type verifyArgs struct {
	signArgs
	Signature string `arg:"challenge_hmac,required" doc:"The signature to check."`
}

var hmacSignature = decl.Query[verifyArgs, bool]{
	Name:   "hashutil.hmac_signature",
	Doc:    "Check an HMAC-SHA256 that is given in base64.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a verifyArgs) (bool, error) {
		return hmac.Equal(base64.StdEncoding.AppendEncode(nil, a.sign(sha256.New)), []byte(a.Signature)), nil
	},
}

var githubSignature = decl.Query[verifyArgs, bool]{
	Name:   "hashutil.github_signature",
	Doc:    "Check a webhook's signature, such as sha256=HEX.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a verifyArgs) (bool, error) {
		hashType, signature, _ := strings.Cut(a.Signature, "=")
		newHash := map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}[hashType]
		if newHash == nil {
			return false, fmt.Errorf("a signature starts with sha1=, sha256= or sha512=, not '%.10s'", a.Signature)
		}
		return hmac.Equal(hex.AppendEncode(nil, a.sign(newHash)), []byte(signature)), nil
	},
}
