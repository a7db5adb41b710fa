package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// isTarget is a condition on minions. A syndic's key is a target only once a minion has used it too.
const isTarget = `(id NOT IN (SELECT id FROM syndics) OR id IN (SELECT minion FROM facts))`

// maxGrace bounds how long a syndic can have jobs held for a minion that is away.
const maxGrace = time.Minute

// ErrLinkClosed says that a syndic's stream may no longer speak for it.
var ErrLinkClosed = errors.New("another process has connected with this syndic's key")

// ErrStaleBookmark says that a syndic has to ask again where to start.
var ErrStaleBookmark = errors.New("the syndic's earlier stream was still being read")

// Link is one stream of a syndic's.
type Link struct {
	identity.Peer
	name, address string
}

// Bookmark returns what this ledger holds of a syndic's.
func (l *Ledger) Bookmark(syndic string) (*wire.Bookmark, error) {
	r, mark := l.db.Read(), &wire.Bookmark{Capability: wire.Capability, Ledger: l.ID}
	_, err1 := r.Get(`SELECT lower_ledger, last_event FROM syndics WHERE id = $1`, sqldb.Args(syndic), &mark.LowerLedger, &mark.Position)
	minions, err2 := routedVia(r, syndic)
	type row struct{ jid, origin string }
	open, err3 := sqldb.All(r, `SELECT jid, coalesce(origin, '') FROM jobs WHERE jid IN (
		SELECT jid FROM targets JOIN routes USING (minion) WHERE ended_at IS NULL AND syndic = $1)`,
		sqldb.Args(syndic), func(r *row) []any { return []any{&r.jid, &r.origin} })
	for _, o := range open {
		ref := &wire.JobRef{Jid: o.jid, Relayed: true}
		if below, copied := strings.CutPrefix(o.origin, fromBelow(syndic)); copied {
			ref = &wire.JobRef{Jid: below}
		}
		mark.Open = append(mark.Open, ref)
	}
	mark.Minions = minions
	return mark, errors.Join(err1, err2, err3)
}

func routedVia(r sqldb.Reader, syndic string) ([]string, error) {
	return sqldb.Column[string](r, `SELECT minion FROM routes WHERE syndic = $1`, syndic)
}

// routeOf returns the syndic that a minion is below, or "".
func routeOf(r sqldb.Reader, minion string) (syndic string, err error) {
	_, err = r.Get(`SELECT syndic FROM routes WHERE minion = $1`, sqldb.Args(minion), &syndic)
	return syndic, err
}

// Routed lists the minions that are below syndics, sorted.
func (l *Ledger) Routed() ([]string, error) {
	return sqldb.Column[string](l.db.Read(), `SELECT minion FROM routes ORDER BY minion`)
}

// OpenLink notes that a syndic is here, and shuts out its older streams. The syndic was sent mark, and
// first says where it starts. If an older stream has moved on since, the error is ErrStaleBookmark.
func (l *Ledger) OpenLink(ctx context.Context, peer identity.Peer, address string, mark *wire.Bookmark, first *wire.Upward) (Link, error) {
	link, tag := Link{peer, rand.Text(), address}, "salt/syndic/"+peer.ID+"/start"
	return link, l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		opened, err := tx.Exec(`INSERT INTO syndics (id, link, lower_ledger, last_event) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET link = $2, lower_ledger = $3, last_event = $4 WHERE syndics.last_event = $5`,
			peer.ID, link.name, first.GetLedger(), first.GetPosition(), mark.GetPosition())
		if opened == 0 {
			return cmp.Or(err, ErrStaleBookmark)
		}
		return errors.Join(
			tx.Do(`UPDATE connections SET master = $2, address = $3 WHERE minion IN (SELECT minion FROM routes WHERE syndic = $1)`, peer.ID, l.term, address),
			addEvent(tx, tag, minionEvent(peer.ID, tag, value.String("Syndic "+peer.ID+" started at "+time.Now().Format(time.ANSIC)))))
	})
}

// CloseLink notes that the minions below a syndic are out of reach, unless it has a newer stream.
func (l *Ledger) CloseLink(ctx context.Context, link Link) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		const below = `(SELECT minion FROM routes JOIN syndics ON syndics.id = syndic WHERE syndic = $1 AND link = $2)`
		return errors.Join(l.markBusy(tx),
			tx.Do(`DELETE FROM connections WHERE minion IN `+below, link.ID, link.name),
			tx.Do(`UPDATE minions SET connected = FALSE, seen_at = $3 WHERE connected AND id IN `+below, link.ID, link.name, now()))
	})
}

// check fails unless the link still stands.
func (link Link) check(r sqldb.Reader) error {
	var newest string
	if found, err := r.Get(`SELECT link FROM syndics WHERE id = $1`, sqldb.Args(link.ID), &newest); !found {
		return cmp.Or(err, ErrNotAccepted)
	}
	if newest != link.name {
		return ErrLinkClosed
	}
	return nil
}

// claim routes a minion through the syndic, if nobody else has that id and there is room.
func claim(tx sqldb.Tx, syndic, minion string, room *int) (granted bool, _ error) {
	if holder, err := routeOf(tx.Reader, minion); holder != "" || err != nil {
		return holder == syndic, err
	}
	query := `SELECT EXISTS (SELECT 1 FROM minion_keys WHERE minion = $1 AND status IN ('accepted', 'rejected'))`
	if minion == syndic { // the minion on the syndic's machine shares its id, and may be attached to either master
		query = `SELECT EXISTS (SELECT 1 FROM facts WHERE minion = $1) OR EXISTS (SELECT 1 FROM minions WHERE id = $1 AND connected)`
	}
	var taken bool
	if _, err := tx.Get(query, sqldb.Args(minion), &taken); err != nil || taken || *room <= 0 {
		return false, err
	}
	*room--
	return true, errors.Join(
		tx.Do(`INSERT INTO minions (id) VALUES ($1) ON CONFLICT DO NOTHING`, minion),
		tx.Do(`INSERT INTO routes (minion, syndic) VALUES ($1, $2)`, minion, syndic),
		tx.Do(`INSERT INTO facts (minion) VALUES ($1)`, minion))
}

// noteMember stores what a syndic says of one of its minions. It writes only what differs.
func (h *hearing) noteMember(member *wire.Member) error {
	tx, id, at := h.tx, member.GetId(), now()
	var connected bool
	var seen int64
	var grains []byte
	_, err := tx.Get(`SELECT connected, seen_at, grains FROM minions JOIN facts ON minion = id WHERE id = $1`, sqldb.Args(id), &connected, &seen, &grains)
	if member.Grains != nil && !bytes.Equal(grains, member.GetGrains()) {
		err = errors.Join(err, tx.Do(`UPDATE facts SET grains = $2 WHERE minion = $1`, id, nilIfEmpty(member.GetGrains())))
	}
	grace := max(0, min(member.GetGraceMs(), maxGrace.Milliseconds()))
	if connected == member.GetConnected() && grace == 0 {
		return err
	}
	if seen > at { // this master has restarted, and its jobs keep the grace period that it gave
		err = errors.Join(err, tx.Do(`UPDATE targets SET deliver_by = $2 WHERE minion = $1 AND ended_at IS NULL AND deliver_by < $2`, id, seen))
	}
	err = errors.Join(err, tx.Do(`DELETE FROM connections WHERE minion = $1`, id))
	if member.GetConnected() {
		err = errors.Join(err, tx.Do(`INSERT INTO connections (minion, master, process, address) VALUES ($1, $2, '', $3)`, id, h.l.term, h.link.address))
	}
	return errors.Join(err, tx.Do(`UPDATE minions SET connected = $2, seen_at = $3 WHERE id = $1`, id, member.GetConnected(), at+grace))
}

func nilIfEmpty(packed []byte) any {
	if len(packed) == 0 {
		return nil
	}
	return packed
}

// reachDirectly is for a minion that connects with the key of the syndic that it was below.
func reachDirectly(tx sqldb.Tx, minion string) error {
	if routed, err := tx.Exec(`DELETE FROM routes WHERE minion = $1`, minion); routed == 0 {
		return err
	}
	return errors.Join(abandon(tx, minion), tx.Do(`DELETE FROM connections WHERE minion = $1`, minion))
}

// unroute forgets a minion and ends its open jobs, if it is below a syndic.
func unroute(tx sqldb.Tx, minion string) error {
	syndic, err := routeOf(tx.Reader, minion)
	if syndic == "" {
		return err
	}
	if minion != syndic {
		return errors.Join(abandon(tx, minion), tx.Do(`DELETE FROM minions WHERE id = $1`, minion))
	}
	return errors.Join(reachDirectly(tx, minion),
		tx.Do(`DELETE FROM facts WHERE minion = $1`, minion),
		tx.Do(`UPDATE minions SET connected = FALSE WHERE id = $1`, minion))
}

// forgetBelow forgets all the minions below a syndic.
func forgetBelow(tx sqldb.Tx, syndic string) error {
	minions, err := routedVia(tx.Reader, syndic)
	for _, minion := range minions {
		err = cmp.Or(err, unroute(tx, minion))
	}
	return err
}

// DueBelow returns the offers that wait for the minions below a syndic, oldest job first.
func (l *Ledger) DueBelow(link Link) ([]Offer, error) {
	r := l.db.Read()
	if err := link.check(r); err != nil {
		return nil, err
	}
	return readOffers(r, `SELECT jid, minion, released_at, CASE WHEN seen_at > deliver_by THEN seen_at ELSE deliver_by END
		FROM targets INDEXED BY targets_open JOIN routes USING (minion) JOIN minions ON id = minion JOIN jobs USING (jid)
		WHERE ended_at IS NULL AND state = 'pending' AND syndic = $1 AND released_at IS NOT NULL AND (deliver_by > $2 OR seen_at > $2)
			AND coalesce(origin, '') NOT LIKE '/below/%' ORDER BY jid, released_at`, link.ID, now())
}
