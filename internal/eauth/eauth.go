// Package eauth checks names and passwords with the backends of external_auth, and finds the rules that apply to an account.
package eauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
)

const (
	maxName     = 256
	maxPassword = 1024
	timeLimit   = 15 * time.Second
)

// ErrRefused does not say whether the backend, the name or the password was wrong.
var ErrRefused = errors.New("the name or the password is wrong")

// Account is someone who has given the right password.
type Account struct {
	Backend, Name string
	Groups        []string
	// Granted are rules that the backend itself gave.
	Granted []value.Value
}

// A verifier returns an account's groups and granted rules, or ErrRefused. The name and the password are never empty.
// One that ignores case also returns the name's own spelling, so that ANN cannot escape the rules of ann.
type verifier interface {
	verify(ctx context.Context, name, password string) (Account, error)
}

type backend struct {
	verifier
	name    string
	entries []entry
}

// Backends are those that external_auth names.
type Backends struct {
	all        []backend
	permissive bool
}

// New checks the settings of every backend.
func New(c *config.Master, log *slog.Logger) (*Backends, error) {
	global := &settings{config: c, values: c.Opts}
	b := &Backends{permissive: global.flag("permissive_acl")}
	for name, v := range c.ExternalAuth.Fields() {
		section, ok := v.(*value.Map)
		if !ok {
			return nil, c.Errorf("external_auth", "%s: must be a mapping of users and groups to their rules", name)
		}
		own := &settings{config: c, values: section, backend: name}
		verifier := newVerifier(own, global, log)
		b.all = append(b.all, backend{verifier, name, parseEntries(own)})
		if own.err != nil {
			return nil, own.err
		}
	}
	if global.err != nil {
		return nil, global.err
	}
	return b, nil
}

func newVerifier(own, global *settings, log *slog.Logger) verifier {
	switch own.backend {
	case "file":
		return newFile(own, log)
	case "ldap":
		return newDirectory(own, global, log)
	case "pam":
		return newPAM(own, global)
	case "rest":
		return newREST(own, log)
	case "sharedsecret":
		if global.text("sharedsecret", "") == "" {
			own.refuse("", "needs the setting sharedsecret")
		}
		return sharedSecret(global.text("sharedsecret", ""))
	}
	own.refuse("", "is not a backend of Brine; use file, ldap, pam, rest or sharedsecret")
	return nil
}

func (b *Backends) named(name string) backend {
	for _, backend := range b.all {
		if backend.name == name {
			return backend
		}
	}
	return backend{}
}

// Verify checks a password. Any error but ErrRefused is the backend's own fault.
func (b *Backends) Verify(ctx context.Context, backend, username, password string) (Account, error) {
	verifier := b.named(backend).verifier
	// A library in C would cut a password at a zero byte, and LDAP takes an empty one for an anonymous bind.
	if verifier == nil || !isName(username) || password == "" || len(password) > maxPassword || strings.Contains(password, "\x00") {
		return Account{}, ErrRefused
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	account, err := verifier.verify(ctx, username, password)
	if errors.Is(err, ErrRefused) {
		return Account{}, ErrRefused
	} else if err != nil {
		return Account{}, fmt.Errorf("external_auth: %s: %w", backend, err)
	}
	account.Backend, account.Name = backend, cmp.Or(account.Name, username)
	return account, nil
}

func isName(name string) bool {
	return name != "" && len(name) <= maxName && utf8.ValidString(name) && name == strings.TrimSpace(name) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

// sharedSecret lets in anyone who knows it, under any name.
type sharedSecret string

func (s sharedSecret) verify(_ context.Context, _, password string) (Account, error) {
	if !same(string(s), password) {
		return Account{}, ErrRefused
	}
	return Account{}, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// same compares secrets in a time that shows neither their content nor their length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// spelledAs returns the first of the spellings that differs from name at most in case, or else name.
func spelledAs(name string, spellings ...string) string {
	for _, spelling := range spellings {
		if strings.EqualFold(spelling, name) {
			return spelling
		}
	}
	return name
}
