package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Keys lists all keys, sorted by minion.
func (l *Ledger) Keys() ([]*wire.Key, error) {
	return sqldb.All(l.db.Read(), `SELECT minion, public_key, status FROM minion_keys ORDER BY minion`, nil, func(k **wire.Key) []any {
		*k = &wire.Key{}
		return []any{&(*k).Minion, &(*k).PublicKey, &(*k).Status}
	})
}

// KeyStatus returns what was decided about a key, or "" if it is unknown.
func (l *Ledger) KeyStatus(peer identity.Peer) (identity.Status, error) {
	type asked = call[struct{}, identity.Status]
	return l.statuses.do(context.Background(), &asked{peer: peer}, func(round []*asked) error {
		statuses, err := keyStatuses(l.db.Read(), round)
		for _, c := range round {
			c.answer = statuses[c.peer.ID]
		}
		return err
	})
}

func keyStatus(r sqldb.Reader, minion string, public []byte) (status identity.Status, err error) {
	_, err = r.Get(`SELECT status FROM minion_keys WHERE minion = $1 AND public_key = $2`, sqldb.Args(minion, public), &status)
	return status, err
}

// keyAction is the word for a decision in Salt's events.
func keyAction(status identity.Status) string {
	return map[identity.Status]string{
		identity.Accepted: "accept", identity.Pending: "pend", identity.Rejected: "reject", identity.Denied: "denied", "": "delete",
	}[status]
}

// ChangeKeys gives each key its status, or deletes it if that is empty. It returns
// those that changed. A key that is no longer there is skipped, so that a
// decision never falls on a key that the operator did not see.
func (l *Ledger) ChangeKeys(ctx context.Context, keys []*wire.Key) (changed []*wire.Key, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, key := range keys {
			status := identity.Status(key.GetStatus())
			if status != identity.Accepted && status != identity.Rejected && status != "" {
				return fmt.Errorf("a key can be accepted, rejected or deleted, but not made %q", status)
			}
			before, err := keyStatus(tx.Reader, key.GetMinion(), key.GetPublicKey())
			if err != nil {
				return err
			}
			if before == "" || before == status {
				continue
			}
			event := value.MapOf("result", true, "act", keyAction(status), "id", key.GetMinion())
			if err := errors.Join(setKey(tx, key.GetMinion(), key.GetPublicKey(), status), addEvent(tx, "salt/key", event)); err != nil {
				return err
			}
			changed = append(changed, key)
		}
		return nil
	})
	return changed, err
}

// SeedKey accepts a key that no minion has offered yet. Unless force is set, an accepted
// or rejected key of the same id stays, and its status is returned.
func (l *Ledger) SeedKey(ctx context.Context, peer identity.Peer, force bool) (kept identity.Status, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		if !force {
			decided, err := tx.Get(`SELECT status FROM minion_keys WHERE minion = $1 AND status IN ('accepted', 'rejected')`, sqldb.Args(peer.ID), &kept)
			if decided || err != nil {
				return err
			}
		}
		event := value.MapOf("result", true, "act", keyAction(identity.Accepted), "id", peer.ID)
		return errors.Join(setKey(tx, peer.ID, peer.Key, identity.Accepted), addEvent(tx, "salt/key", event))
	})
	return kept, err
}

// setKey replaces whichever key holds the place that this one takes.
func setKey(tx sqldb.Tx, minion string, public []byte, status identity.Status) error {
	removed, err := sqldb.Column[identity.Status](tx.Reader, `DELETE FROM minion_keys
		WHERE minion = $1 AND (public_key = $2 OR $3 <> '' AND (status = 'denied') = ($3 = 'denied')) RETURNING status`,
		minion, public, status)
	if err != nil {
		return err
	}
	if slices.Contains(removed, identity.Accepted) {
		if err := errors.Join(forgetBelow(tx, minion), forgetMinion(tx, minion)); err != nil {
			return err
		}
	}
	if status == "" {
		return nil
	}
	if status == identity.Accepted || status == identity.Rejected { // an operator's decision outranks a syndic's claim
		if err := unroute(tx, minion); err != nil {
			return err
		}
	}
	err = tx.Do(`INSERT INTO minion_keys (minion, public_key, status) VALUES ($1, $2, $3)`, minion, public, status)
	if err == nil && (status == identity.Accepted || status == identity.Rejected) {
		err = tx.Do(`UPDATE salt_keys SET spent = TRUE WHERE minion = $1`, minion)
	}
	if err != nil || status != identity.Accepted {
		return err
	}
	return tx.Do(`INSERT INTO minions (id) VALUES ($1)`, minion)
}

// forgetMinion drops all that the holder of a key has said about itself, and ends its open jobs.
func forgetMinion(tx sqldb.Tx, minion string) error {
	return errors.Join(abandon(tx, minion), mineChanged(tx, minion, ""), addReport(tx, Report{Minion: minion}),
		tx.Do(`DELETE FROM minions WHERE id = $1`, minion), tx.Do(`UPDATE ledger SET revocations = revocations + 1`))
}

// abandon ends a minion's open jobs.
func abandon(tx sqldb.Tx, minion string) error {
	open, err := openTargets(tx.Reader, minion)
	return errors.Join(err, giveUpAll(tx, open))
}

// ErrNotAccepted says that a minion's key was revoked while its request was on its way.
var ErrNotAccepted = errors.New("the minion's key is not accepted")

// writeAs is a transaction on a minion's word, which counts only while its key is accepted.
func (l *Ledger) writeAs(ctx context.Context, peer identity.Peer, body func(sqldb.Tx) error) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		status, err := keyStatus(tx.Reader, peer.ID, peer.Key)
		if err != nil {
			return err
		}
		if status != identity.Accepted {
			return ErrNotAccepted
		}
		return body(tx)
	})
}
