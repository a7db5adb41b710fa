package identity

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Pin is what a minion knows of its master's key.
type Pin struct {
	// File keeps the key that was seen on first contact.
	File string
	// Finger, if set, lists the only fingerprints that are trusted, with spaces between them.
	Finger string
	// Master is the address that the key is seen at. With Several, each address gets its own file beside File.
	Master  string
	Several bool
}

// Check accepts the key if it has the fingerprint, or else if it is the one first seen.
func (p Pin) Check(key ed25519.PublicKey) error {
	if p.Finger != "" {
		if !slices.Contains(strings.Fields(strings.ToLower(p.Finger)), Fingerprint(key)) {
			return fmt.Errorf("the master's key has the fingerprint %s, which is not master_finger; if that is the master's own, correct the setting", Fingerprint(key))
		}
		return nil
	}
	own := p.fileOf(url.QueryEscape(p.Master))
	if _, err := os.Lstat(own); !errors.Is(err, fs.ErrNotExist) {
		return checkPinned(own, key)
	}
	if !p.Several {
		return checkPinned(p.File, key)
	}
	// Until some master has shown the key in File, this one may be the master that it was pinned for.
	if first, err := os.ReadFile(p.File); !errors.Is(err, fs.ErrNotExist) && !p.claimed(first) {
		if err := checkPinned(p.File, key); err != nil {
			return err
		}
	}
	if err := checkPinned(own, key); err != nil {
		return err
	}
	_, err := readOrCreate(p.File, func() ([]byte, error) { return []byte(PublicPEM(key)), nil })
	return err
}

// Peek is Check for those who must pin nothing. It reports whether there was anything to check against.
func (p Pin) Peek(key ed25519.PublicKey) (pinned bool, _ error) {
	if p.Finger != "" {
		return true, p.Check(key)
	}
	own := p.fileOf(url.QueryEscape(p.Master))
	if _, err := os.Stat(own); !errors.Is(err, fs.ErrNotExist) {
		return true, checkPinned(own, key)
	}
	if first, err := os.ReadFile(p.File); errors.Is(err, fs.ErrNotExist) || p.Several && p.claimed(first) {
		return false, nil
	}
	return true, checkPinned(p.File, key)
}

func (p Pin) fileOf(master string) string { return p.File + "." + master }

// claimed reports whether a master's own file holds the given text.
func (p Pin) claimed(text []byte) bool {
	dir := filepath.Dir(p.File)
	entries, _ := os.ReadDir(dir) // what cannot be read claims nothing
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		// An address has a port, so no draft or backup of File is taken for a master's.
		if !strings.HasPrefix(entry.Name(), filepath.Base(p.fileOf(""))) || !strings.Contains(entry.Name(), url.QueryEscape(":")) {
			return false
		}
		own, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		return err == nil && bytes.Equal(own, text)
	})
}

func checkPinned(file string, key ed25519.PublicKey) error {
	text, err := readOrCreate(file, func() ([]byte, error) { return []byte(PublicPEM(key)), nil })
	if err != nil {
		return err
	}
	pinned, err := parsePEM[ed25519.PublicKey](file, text, x509.ParsePKIXPublicKey)
	if err == nil && !pinned.Equal(key) {
		err = fmt.Errorf("the master's key has changed to %s; if you replaced it yourself, delete %s", Fingerprint(key), file)
	}
	return err
}
