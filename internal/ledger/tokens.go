package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/sqldb"
)

// Login is what a token stands for. The token itself is never stored.
type Login struct {
	Account         []byte
	Issued, Expires time.Time
}

func digestOf(token string) []byte {
	digest := sha256.Sum256([]byte(token))
	return digest[:]
}

// AddLogin stores a new token's login, and drops those that have expired.
func (l *Ledger) AddLogin(ctx context.Context, token string, login Login) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return errors.Join(tx.Do(`DELETE FROM tokens WHERE expires_at <= $1`, now()),
			tx.Do(`INSERT INTO tokens (digest, account, issued_at, expires_at) VALUES ($1, $2, $3, $4)`,
				digestOf(token), login.Account, login.Issued.UnixMilli(), login.Expires.UnixMilli()))
	})
}

// LoginOf finds a token's login, unless it has expired.
func (l *Ledger) LoginOf(token string) (login Login, found bool, err error) {
	found, err = l.db.Read().Get(`SELECT account, issued_at, expires_at FROM tokens WHERE digest = $1 AND expires_at > $2`,
		sqldb.Args(digestOf(token), now()), &login.Account, millis{&login.Issued}, millis{&login.Expires})
	return login, found, err
}

// EndLogin makes a token worthless.
func (l *Ledger) EndLogin(ctx context.Context, token string) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error { return tx.Do(`DELETE FROM tokens WHERE digest = $1`, digestOf(token)) })
}
