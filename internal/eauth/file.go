package eauth

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
)

const maxFile = 16 << 20

// file checks passwords against a file, which it reads at each login.
type file struct {
	path, separator          string
	nameField, passwordField int // from 0
	realm                    string
	// matches tells whether a password is the stored one. An error is about the stored one's form.
	matches func(stored, name, password string) (bool, error)
	log     *slog.Logger
}

func newFile(s *settings, log *slog.Logger) *file {
	f := &file{path: s.required("^filename"), separator: ":", passwordField: 1, log: log}
	kind, realm := s.choice("^filetype", "text", "htpasswd", "htdigest"), s.text("^realm", "")
	hash := s.choice("^hashtype", "plaintext", "md5", "sha1", "sha224", "sha256", "sha384", "sha512")
	separator, nameField, passwordField := s.text("^field_separator", ":"), s.number("^username_field", 1, 1, 1000), s.number("^password_field", 2, 1, 1000)
	switch kind {
	case "htpasswd":
		f.matches = func(stored, _, password string) (bool, error) { return matchesHtpasswd(stored, password) }
	case "htdigest":
		f.realm, f.passwordField = s.required("^realm"), 2
		f.matches = func(stored, name, password string) (bool, error) {
			return same(strings.ToLower(stored), hexDigest("md5", name+":"+realm+":"+password)), nil
		}
	default:
		if separator == "" {
			s.refuse("^field_separator", "must not be empty")
		}
		if nameField == passwordField {
			s.refuse("^password_field", "must differ from ^username_field")
		}
		f.separator, f.nameField, f.passwordField = separator, nameField-1, passwordField-1
		f.matches = func(stored, _, password string) (bool, error) {
			if hash == "plaintext" {
				return same(stored, password), nil
			}
			return same(strings.ToLower(stored), hexDigest(hash, password)), nil
		}
	}
	// The file may be made later, by a state for example.
	if _, err := f.read(); err != nil && s.err == nil {
		log.Warn("Nobody can log in with the file backend yet", "error", err)
	}
	return f
}

func (f *file) read() (string, error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, maxFile+1))
	if len(data) > maxFile {
		return "", fmt.Errorf("%s is larger than %d MiB", f.path, maxFile>>20)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

func (f *file) verify(_ context.Context, name, password string) (Account, error) {
	text, err := f.read()
	if err != nil {
		return Account{}, err
	}
	stored, line := f.find(text, name)
	// For an unknown name this hashes the password as for another user, so that the time does not show who exists.
	right, err := f.matches(stored, name, password)
	if line > 0 && err != nil {
		f.log.Warn("A stored password cannot be checked", "at", fmt.Sprintf("%s:%d", f.path, line), "error", err)
	}
	if line == 0 || err != nil || !right {
		return Account{}, ErrRefused
	}
	return Account{}, nil
}

// find returns the first password stored for a name, and its line. Failing that it returns someone else's, and 0.
func (f *file) find(text, name string) (stored string, line int) {
	for i, row := range strings.Split(text, "\n") {
		fields := strings.Split(strings.TrimRight(row, "\r"), f.separator)
		if strings.HasPrefix(strings.TrimSpace(row), "#") || len(fields) <= max(f.nameField, f.passwordField) || f.realm != "" && fields[1] != f.realm {
			continue
		}
		if line == 0 {
			stored = strings.TrimSpace(fields[f.passwordField])
			if strings.TrimSpace(fields[f.nameField]) == name {
				line = i + 1
			}
		}
	}
	return stored, line
}
