package ledger

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// ErrTooManyPending says that no more keys may wait for an operator.
var ErrTooManyPending = errors.New("too many keys are waiting to be accepted; accept or delete some with salt-key")

type enrolment struct {
	policy     identity.Status
	maxPending int
}

type enrolCall = call[enrolment, identity.Status]

// Enrol takes a key that a minion offers. A key that is new or pending gets the
// status that policy chose, unless its id belongs to another key.
func (l *Ledger) Enrol(ctx context.Context, peer identity.Peer, policy identity.Status, maxPending int) (identity.Status, error) {
	return l.enrolments.do(ctx, &enrolCall{peer: peer, query: enrolment{policy, maxPending}}, written(l, enrolAll))
}

func enrolAll(tx sqldb.Tx, round []*enrolCall) error {
	known, err := sqldb.MapGiven[string, bool](tx.Reader, idsOf(round),
		`SELECT id, (SELECT count(*) FROM minion_keys WHERE minion = id) + (SELECT count(*) FROM routes WHERE minion = id) > 0 FROM given`)
	if err != nil {
		return err
	}
	var fresh []*enrolCall
	waiting := waitingKeys{}
	for _, c := range round {
		if known[c.peer.ID] {
			err = enrolKnown(tx, c, waiting)
		} else if c.err, err = waiting.admit(tx, c.query); c.err == nil {
			c.answer, fresh = c.query.policy, append(fresh, c)
		}
		if err != nil {
			return err
		}
	}
	return addKeys(tx, fresh)
}

// waitingKeys counts the keys of each status once in a round, and then adds those that it admits.
type waitingKeys map[identity.Status]int

func (w waitingKeys) admit(tx sqldb.Tx, e enrolment) (refusal, err error) {
	if e.policy == identity.Accepted {
		return nil, nil
	}
	count, counted := w[e.policy]
	if !counted {
		_, err = tx.Get(`SELECT count(*) FROM minion_keys WHERE status = $1`, sqldb.Args(e.policy), &count)
	}
	if w[e.policy] = count; count >= e.maxPending {
		return ErrTooManyPending, err
	}
	w[e.policy]++
	return nil, err
}

func enrolKnown(tx sqldb.Tx, c *enrolCall, waiting waitingKeys) error {
	var ownerKey []byte
	var ownerStatus identity.Status
	owned, err := tx.Get(`SELECT public_key, status FROM minion_keys WHERE minion = $1 AND status <> 'denied'`,
		sqldb.Args(c.peer.ID), &ownerKey, &ownerStatus)
	if err != nil {
		return err
	}
	switch c.answer = c.query.policy; {
	case owned && !c.peer.Key.Equal(ed25519.PublicKey(ownerKey)):
		c.answer = identity.Denied
	case owned && ownerStatus != identity.Pending:
		c.answer = ownerStatus
	case !owned:
		if c.err, err = waiting.admit(tx, c.query); c.err != nil || err != nil {
			c.answer = ""
			return err
		}
	}
	if before, err := keyStatus(tx.Reader, c.peer.ID, c.peer.Key); err != nil || before == c.answer {
		return err
	}
	return decideKey(tx, c.peer, c.answer)
}

// addKeys is decideKey for ids that have no key yet, and are below no syndic.
func addKeys(tx sqldb.Tx, fresh []*enrolCall) error {
	keys, events := sqldb.NewGiven("id TEXT, offered BLOB, verdict TEXT"), newEvents()
	for _, c := range fresh {
		keys.Add(c.peer.ID, []byte(c.peer.Key), c.answer)
		if err := events.add("", "salt/auth", authEvent(c.peer, c.answer)); err != nil {
			return err
		}
	}
	return cmp.Or(
		tx.DoGiven(keys, `INSERT INTO minion_keys (minion, public_key, status) SELECT * FROM given`),
		tx.DoGiven(keys, `UPDATE salt_keys SET spent = TRUE WHERE minion IN (SELECT id FROM given WHERE verdict IN ('accepted', 'rejected'))`),
		tx.DoGiven(keys, `INSERT INTO minions (id) SELECT id FROM given WHERE verdict = 'accepted'`),
		events.store(tx))
}

func decideKey(tx sqldb.Tx, peer identity.Peer, status identity.Status) error {
	return errors.Join(setKey(tx, peer.ID, peer.Key, status), addEvent(tx, "salt/auth", authEvent(peer, status)))
}

func authEvent(peer identity.Peer, status identity.Status) *value.Map {
	return value.MapOf("result", status == identity.Accepted || status == identity.Pending,
		"act", keyAction(status), "id", peer.ID, "pub", identity.PublicPEM(peer.Key))
}
