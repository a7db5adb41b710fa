package postgres

import (
	"crypto/hmac"
	"crypto/md5" //nolint:gosec // It is PostgreSQL's older scheme.
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/brine-cm/brine/internal/value"
)

const scramPrefix = "SCRAM-SHA-256$"

// A scheme is how a password is stored.
type scheme int

const (
	withMD5 scheme = iota
	withSCRAM
	byServer
)

func (s *scheme) Parse(v value.Value) error {
	var ok bool
	if *s, ok = map[string]scheme{"True": withMD5, "md5": withMD5, "scram-sha-256": withSCRAM, "False": byServer}[value.Str(v)]; !ok {
		return fmt.Errorf("must be True, False, md5 or scram-sha-256, not %s", value.Repr(v))
	}
	return nil
}

func isHashed(password string) bool {
	digits, ok := strings.CutPrefix(password, "md5")
	return ok && len(digits) == 32 && strings.Trim(digits, "0123456789abcdef") == "" || strings.HasPrefix(password, scramPrefix)
}

// hash keeps the plain password from the server and its log.
func (s scheme) hash(role, password string) (string, error) {
	switch {
	case isHashed(password) || s == byServer:
		return password, nil
	case s == withSCRAM:
		return scram(password, []byte(rand.Text()[:16]), 4096)
	}
	return md5Hash(role, password), nil
}

func (s scheme) matches(role, password, stored string) bool {
	if isHashed(password) {
		return stored == password
	}
	if stored == md5Hash(role, password) {
		return s != withSCRAM
	}
	parameters, _, _ := strings.Cut(strings.TrimPrefix(stored, scramPrefix), "$")
	count, encodedSalt, _ := strings.Cut(parameters, ":")
	iterations, _ := strconv.Atoi(count)
	salt, _ := base64.StdEncoding.DecodeString(encodedSalt)
	if s == withMD5 || iterations < 1 || iterations > 10_000_000 { // A role can set its own hash.
		return false
	}
	hashed, err := scram(password, salt, iterations)
	return err == nil && hashed == stored
}

func md5Hash(role, password string) string {
	return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role))) //nolint:gosec // See the import.
}

// scram makes the verifier of RFC 7677.
func scram(password string, salt []byte, iterations int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, norm.NFKC.String(password), salt, iterations, sha256.Size)
	derive := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	storedKey, text := sha256.Sum256(derive("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, iterations, text(salt), text(storedKey[:]), text(derive("Server Key"))), err
}
