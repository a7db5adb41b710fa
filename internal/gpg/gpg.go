// Package gpg decrypts the PGP messages in a text.
//
// It runs the machine's gpg, because only that opens every key folder: GnuPG 2 keeps private keys in
// a format of its own, and they may lie behind a passphrase that gpg-agent was given, or on a card.
package gpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
)

const (
	begin = "-----BEGIN PGP MESSAGE-----"
	end   = "-----END PGP MESSAGE-----"
)

// Holds reports whether a message begins in text.
func Holds(text string) bool { return strings.Contains(text, begin) }

// Keys is a key folder as it is now.
type Keys struct {
	config *config.Minion
	host   host.Reader
	dir    string
	// version changes when a private key is added or removed, which outdates what was decrypted.
	version string
}

// Open finds the folder that gpg_keydir names.
func Open(h host.Reader, c *config.Minion) (*Keys, error) {
	k := &Keys{config: c, host: h, dir: cmp.Or(c.GPGKeyDir, filepath.Join(c.Dir, "gpgkeys"))}
	if _, err := h.Stat(k.dir); err != nil {
		return nil, fmt.Errorf("gpg_keydir cannot be read: %w", err)
	}
	for _, name := range []string{"private-keys-v1.d", "secring.gpg"} {
		if info, err := h.Stat(filepath.Join(k.dir, name)); err == nil {
			k.version += fmt.Sprint(info.Modified.UnixNano(), " ")
		}
	}
	return k, nil
}

// Replace returns text with each message replaced by what open makes of it.
func Replace(text string, open func(message string) (string, error)) (string, error) {
	var replaced strings.Builder
	for {
		before, rest, found := strings.Cut(text, begin)
		if replaced.WriteString(before); !found {
			return replaced.String(), nil
		}
		body, after, ended := strings.Cut(rest, end)
		if !ended || Holds(body) {
			return "", errors.New("the message lacks the line " + end)
		}
		plain, err := open(begin + body + end)
		if err != nil {
			return "", err
		}
		replaced.WriteString(plain)
		text = after
	}
}

// Decrypt opens one message, whose lines may be indented, or parted by a backslash and an n.
func (k *Keys) Decrypt(ctx context.Context, message string) (string, error) {
	return k.config.Secrets.Decrypted(ctx, k.dir+"\x00"+k.version+message, func() (string, error) {
		return k.run(context.WithoutCancel(ctx), tidy(message))
	})
}

func tidy(message string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(message, `\n`, "\n")) {
		lines.WriteString(strings.TrimSpace(line) + "\n")
	}
	return lines.String()
}

func (k *Keys) run(ctx context.Context, message string) (string, error) {
	program, err := k.host.LookPath("gpg")
	if err != nil {
		return "", fmt.Errorf("install GnuPG: %w", err)
	}
	exit, err := k.host.Probe(ctx, host.Command{
		// A signer's key is rarely in the folder, and gpg would fail for the lack of it.
		Args:  []string{program, "--homedir", k.dir, "--batch", "--no-tty", "--quiet", "--no-permission-warning", "--skip-verify", "--decrypt"},
		Stdin: strings.NewReader(message), Timeout: k.config.ExternalTimeout,
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("gpg: %w", err)
	case exit.Code != 0:
		exit.Stdout = "" // it may hold a part of the secret
		return "", exit.Failure("gpg")
	case len(exit.Stdout) > host.MaxOutput:
		return "", fmt.Errorf("the secret is longer than %d MiB", host.MaxOutput>>20)
	}
	return exit.Stdout, nil
}
