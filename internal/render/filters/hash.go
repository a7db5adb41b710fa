package filters

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"

	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// uuidNamespace is the one under which Salt derives a UUID from a name.
const uuidNamespace = "91633ebf-1c86-5e33-935a-28061f4b480e"

func hashFilters() []filter {
	filters := []filter{
		ofText("base64_encode", func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		def("base64_decode", base64Decode),
		ofText("uuid", func(name string) string { return uuid.NewSHA1(uuid.MustParse(uuidNamespace), []byte(name)).String() }),
		def("hmac_compute", func(c *call) (value.Value, error) {
			return value.String(hex.EncodeToString(c.signature())), nil
		}, required("shared_secret")),
		def("hmac", func(c *call) (value.Value, error) {
			want := base64.StdEncoding.EncodeToString(c.signature())
			return value.Bool(hmac.Equal([]byte(want), []byte(c.text(c.arg("challenge_hmac"))))), nil
		}, required("shared_secret"), required("challenge_hmac")),
	}
	for _, hashType := range []string{"md5", "sha1", "sha256", "sha512"} {
		filters = append(filters, def(hashType, func(c *call) (value.Value, error) { return digest(c.text(c.subject), hashType) }))
	}
	return filters
}

func digest(text, hashType string) (value.Value, error) {
	d, err := source.Hash(strings.NewReader(text), hashType)
	return value.String(d.Hex), err
}

func (c *call) signature() []byte {
	mac := hmac.New(sha256.New, []byte(c.text(c.arg("shared_secret"))))
	mac.Write([]byte(c.text(c.subject)))
	return mac.Sum(nil)
}

// base64Decode skips characters outside the alphabet, as Python does.
func base64Decode(c *call) (value.Value, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	text := strings.Map(func(r rune) rune {
		if strings.ContainsRune(alphabet, r) {
			return r
		}
		return -1
	}, c.text(c.subject))
	data, err := base64.StdEncoding.DecodeString(text[:len(text)-len(text)%4])
	if extra := text[len(text)-len(text)%4:]; err == nil && strings.Trim(extra, "=") != "" {
		err = base64.CorruptInputError(len(text))
	}
	return textIfValid(string(data)), err
}
