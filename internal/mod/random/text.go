package random

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-crypt/x/crypt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/source"
)

const (
	lowercase   = "abcdefghijklmnopqrstuvwxyz"
	uppercase   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	whitespace  = " \t\n\r\v\f"

	maxLength = 1 << 20
)

func randomText(length int, alphabet string) (string, error) {
	if length > maxLength {
		return "", fmt.Errorf("the length is more than %d", maxLength)
	}
	choices, text := []rune(alphabet), make([]rune, max(length, 0))
	for i := range text {
		drawn, err := below(int64(len(choices)), nil)
		if err != nil {
			return "", errors.New("there are no characters to choose from")
		}
		text[i] = choices[drawn]
	}
	return string(text), nil
}

type getStrArgs struct {
	Length      int    `arg:"length" default:"20" doc:"How many characters."`
	Chars       string `arg:"chars" doc:"The characters to use, whatever the other arguments say."`
	Lowercase   bool   `arg:"lowercase" default:"true" doc:"Use small letters."`
	Uppercase   bool   `arg:"uppercase" default:"true" doc:"Use capital letters."`
	Digits      bool   `arg:"digits" default:"true" doc:"Use digits."`
	Punctuation bool   `arg:"punctuation" default:"true" doc:"Use punctuation."`
	Whitespace  bool   `arg:"whitespace" doc:"Use white space."`
	Printable   bool   `arg:"printable" doc:"Use all of those."`
}

var getStr = decl.Query[getStrArgs, string]{
	Name: "random.get_str",
	Doc:  "Return a random text that is fit for a password.",
	Run: func(_ context.Context, _ decl.Reader, a getStrArgs) (string, error) {
		alphabet := ""
		for chars, wanted := range map[string]bool{
			lowercase: a.Lowercase, uppercase: a.Uppercase, digits: a.Digits, punctuation: a.Punctuation, whitespace: a.Whitespace,
		} {
			if wanted || a.Printable {
				alphabet += chars
			}
		}
		return randomText(a.Length, cmp.Or(a.Chars, alphabet))
	},
}

type hashArgs struct {
	Text      string `arg:"value,required" doc:"The text."`
	Algorithm string `arg:"algorithm" default:"sha512" doc:"md5, sha1, sha224, sha256, sha384 or sha512."`
}

var hashText = decl.Query[hashArgs, string]{
	Name:   "random.hash",
	Doc:    "Return the digest of a text.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a hashArgs) (string, error) {
		digest, err := source.Hash(strings.NewReader(a.Text), a.Algorithm)
		return digest.Hex, err
	},
}

type encodeArgs struct {
	Text    string `arg:"value,required" doc:"The text."`
	Encoder string `arg:"encoder" default:"base64" doc:"base64 or hex."`
}

var strEncode = decl.Query[encodeArgs, string]{
	Name:   "random.str_encode",
	Doc:    "Encode a text.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a encodeArgs) (string, error) {
		switch a.Encoder {
		case "base64":
			return base64.StdEncoding.EncodeToString([]byte(a.Text)), nil
		case "hex":
			return hex.EncodeToString([]byte(a.Text)), nil
		}
		return "", fmt.Errorf("the encoder '%s' is not supported; use base64 or hex", a.Encoder)
	},
}

type shadowHashArgs struct {
	Salt      string           `arg:"crypt_salt" doc:"The salt. By default, a random one."`
	Password  decl.Opt[string] `arg:"password" doc:"The password. By default, a random one."`
	Algorithm string           `arg:"algorithm" default:"sha512" doc:"sha512, sha256 or md5."`
}

var shadowHash = decl.Query[shadowHashArgs, string]{
	Name: "random.shadow_hash",
	Doc:  "Hash a password for /etc/shadow.",
	Run: func(_ context.Context, _ decl.Reader, a shadowHashArgs) (string, error) {
		return ShadowHash(a.Password, a.Salt, a.Algorithm)
	},
}

// ShadowHash hashes a password for /etc/shadow. A password or salt that is not given is random.
func ShadowHash(given decl.Opt[string], givenSalt, algorithm string) (string, error) {
	const saltAlphabet, saltLength, rounds = lowercase + uppercase + digits + "./", 16, 5000
	if strings.Trim(givenSalt, saltAlphabet) != "" {
		return "", errors.New("crypt_salt may hold only letters, digits, '.' and '/'")
	}
	random, err := randomText(3*saltLength, saltAlphabet)
	if err != nil {
		return "", err
	}
	salt, password := []byte(cmp.Or(givenSalt, random)), []byte(given.Or(random[saltLength:]))
	switch salt = salt[:min(len(salt), saltLength)]; algorithm {
	case "sha512":
		return fmt.Sprintf("$6$%s$%s", salt, crypt.KeySHACrypt(sha512.New, password, salt, rounds)), nil
	case "sha256":
		return fmt.Sprintf("$5$%s$%s", salt, crypt.KeySHACrypt(sha256.New, password, salt, rounds)), nil
	case "md5":
		salt = salt[:min(len(salt), saltLength/2)]
		return fmt.Sprintf("$1$%s$%s", salt, crypt.KeyMD5Crypt(password, salt)), nil
	}
	return "", fmt.Errorf("the algorithm '%s' is not supported; use sha512, sha256 or md5", algorithm)
}
