package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/eauth"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// maxVerifying bounds the passwords that are checked at once, and so how far guesses can pass their limit.
	maxVerifying  = 8
	maxCredential = 4096
	tokenBytes    = 32
)

var (
	// ErrUnknown says that a login or a token was refused. It does not say why.
	ErrUnknown = errors.New("Authentication failure: the login or token is not valid")
	// ErrTooManyLogins says that too many logins have failed lately.
	ErrTooManyLogins = errors.New("too many logins have failed; try again in a minute")
)

// Logins issues tokens for the users of external_auth.
type Logins struct {
	config    *config.Master
	ledger    *ledger.Ledger
	backends  *eauth.Backends
	log       *slog.Logger
	verifying chan struct{}
	failures  failures
}

// NewLogins checks the setting external_auth.
func NewLogins(c *config.Master, l *ledger.Ledger, log *slog.Logger) (*Logins, error) {
	backends, err := eauth.New(c, log)
	if err != nil {
		return nil, err
	}
	if _, err := ParseRules(value.ListOf(backends.AllRules()...)); err != nil {
		return nil, c.Errorf("external_auth", "%w", err)
	}
	return &Logins{config: c, ledger: l, backends: backends, log: log, verifying: make(chan struct{}, maxVerifying)}, nil
}

// Login checks a password, and returns its user with a new token. The address must be one that the user cannot choose.
func (l *Logins) Login(ctx context.Context, c *wire.Credentials, address string) (*wire.Visitor, error) {
	account, err := l.verify(ctx, c, address)
	if err != nil {
		return nil, err
	}
	random := make([]byte, tokenBytes)
	_, _ = rand.Read(random) // it never fails
	token, began := hex.EncodeToString(random), time.Now()
	login := ledger.Login{Issued: began, Expires: began.Add(l.lifetime(account, c.GetExpireSeconds()))}
	login.Account, err = wire.Pack(value.MapOf(
		"eauth", account.Backend, "name", account.Name, "groups", account.Groups, "granted", value.ListOf(account.Granted...)))
	if err != nil {
		return nil, err
	}
	visitor, _, err := l.describe(login)
	if err != nil {
		return nil, err
	}
	visitor.Token = token
	return visitor, l.ledger.AddLogin(ctx, token, login)
}

func (l *Logins) verify(ctx context.Context, c *wire.Credentials, address string) (none eauth.Account, _ error) {
	if max(len(c.GetEauth()), len(c.GetUsername()), len(c.GetPassword()), len(address)) > maxCredential {
		return none, ErrUnknown
	}
	select {
	case l.verifying <- struct{}{}:
		defer func() { <-l.verifying }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if l.failures.tooMany(c.GetUsername(), address) {
		return none, ErrTooManyLogins
	}
	account, err := l.backends.Verify(ctx, c.GetEauth(), c.GetUsername(), c.GetPassword())
	if err == nil && len(l.backends.Rules(account)) == 0 {
		err = errors.New("external_auth gives this user no rules")
	}
	if err != nil {
		l.failures.add(c.GetUsername(), address)
		l.log.Warn("refused a login", "eauth", fmt.Sprintf("%.40s", c.GetEauth()), "user", fmt.Sprintf("%.100s", c.GetUsername()), "from", address, "reason", err)
		return none, ErrUnknown
	}
	return account, nil
}

func (l *Logins) lifetime(account eauth.Account, askedSeconds int64) time.Duration {
	const longest = 100 * 365 * 24 * time.Hour
	asked := time.Duration(min(max(askedSeconds, 0), int64(longest.Seconds()))) * time.Second
	byBackend, _ := l.config.TokenExpireOverride.(*value.Map)
	if l.config.TokenExpireOverride != value.Bool(true) && !slices.Contains(value.Listed(byBackend.Get(account.Backend)), value.Value(value.String(account.Name))) {
		asked = min(asked, l.config.TokenExpire)
	}
	return cmp.Or(asked, l.config.TokenExpire)
}

// Identify returns a token's holder, with what the master's settings allow them now.
func (l *Logins) Identify(token string) (*wire.Visitor, Grant, error) {
	login, found, err := l.ledger.LoginOf(token)
	if !found {
		return nil, Grant{}, cmp.Or(err, ErrUnknown)
	}
	return l.describe(login)
}

// Logout ends a token.
func (l *Logins) Logout(ctx context.Context, token string) error {
	return l.ledger.EndLogin(ctx, token)
}

func (l *Logins) describe(login ledger.Login) (*wire.Visitor, Grant, error) {
	stored, err := wire.UnpackMap(login.Account, wire.MaxUnpacked)
	if err != nil {
		return nil, Grant{}, err
	}
	account := eauth.Account{Backend: stored.Text("eauth"), Name: stored.Text("name"), Granted: value.Listed(stored.Get("granted"))}
	for _, group := range value.Listed(stored.Get("groups")) {
		account.Groups = append(account.Groups, value.Str(group))
	}
	listed := value.ListOf(l.backends.Rules(account)...)
	if len(listed.Items) == 0 {
		return nil, Grant{}, ErrUnknown
	}
	rules, err1 := ParseRules(listed)
	perms, err2 := wire.Pack(listed)
	return &wire.Visitor{
		User: account.Name, Eauth: account.Backend, Groups: account.Groups, Perms: perms,
		StartMs: login.Issued.UnixMilli(), ExpireMs: login.Expires.UnixMilli(),
	}, Grant{account.Name, rules}, errors.Join(err1, err2)
}
