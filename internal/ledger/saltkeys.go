package ledger

import (
	"cmp"
	"context"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// ImportSaltKeys replaces the Salt keys that admit a minion, and returns those whose minions have yet to enrol.
// An id that has ever been accepted or rejected since its import is not admitted again.
func (l *Ledger) ImportSaltKeys(ctx context.Context, keys []*wire.Key) (waiting []*wire.Key, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		err := tx.Do(`DELETE FROM salt_keys WHERE NOT spent`)
		for _, key := range keys {
			spent := true
			_, addErr := tx.Get(`INSERT INTO salt_keys (minion, public_key, spent)
				VALUES ($1, $2, EXISTS (SELECT 1 FROM minion_keys WHERE minion = $1 AND status IN ('accepted', 'rejected')))
				ON CONFLICT DO NOTHING RETURNING spent`, sqldb.Args(key.GetMinion(), key.GetPublicKey()), &spent)
			if err = cmp.Or(err, addErr); !spent {
				waiting = append(waiting, key)
			}
		}
		return err
	})
	return waiting, err
}

// EnrolBySaltKey accepts a key whose minion proves that it holds an imported Salt key. It displaces a pending key with that id.
func (l *Ledger) EnrolBySaltKey(ctx context.Context, peer identity.Peer, proof []byte) (accepted bool, err error) {
	const unspent = `SELECT public_key FROM salt_keys WHERE minion = $1 AND NOT spent`
	var public []byte
	if found, err := l.db.Read().Get(unspent, sqldb.Args(peer.ID), &public); !found || !peer.HoldsSaltKey(public, proof) {
		return false, err
	}
	err = l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		if accepted, err = tx.Get(unspent+` AND public_key = $2`, sqldb.Args(peer.ID, public), new([]byte)); !accepted {
			return err
		}
		return decideKey(tx, peer, identity.Accepted)
	})
	return accepted && err == nil, err
}
