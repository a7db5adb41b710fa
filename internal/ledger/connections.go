package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// Arrival is what a minion says when it connects.
type Arrival struct {
	// Started is when the minion's process started, and Process is its name for that process, if it has one.
	Started time.Time
	Process string
	// Open lists the jobs in its journal.
	Open []string
	// First says that this process has not connected to this master before.
	First bool
	// Grains are those that the minion wants in its start event.
	Grains  *value.Map
	Address string
}

// Connect notes that a minion is here, and returns the jobs that it is still to be offered, oldest first.
func (l *Ledger) Connect(ctx context.Context, peer identity.Peer, arrival Arrival) (offers []Offer, err error) {
	err = l.writeAs(ctx, peer, func(tx sqldb.Tx) (err error) {
		if err := reachDirectly(tx, peer.ID); err != nil {
			return err
		}
		if offers, err = l.reconcile(tx, peer.ID, arrival); err == nil && arrival.First {
			err = announceStart(tx, peer.ID, arrival)
		}
		return errors.Join(err,
			tx.Do(`INSERT INTO connections (minion, master, process, address) VALUES ($1, $2, $3, $4)
				ON CONFLICT (minion, master) DO UPDATE SET process = $3, address = $4`, peer.ID, l.term, arrival.Process, arrival.Address),
			tx.Do(`UPDATE minions SET connected = TRUE, seen_at = $2 WHERE id = $1`, peer.ID, now()),
			l.markBusy(tx))
	})
	return offers, err
}

// reconcile compares a minion's open targets with its journal.
func (l *Ledger) reconcile(tx sqldb.Tx, minion string, arrival Arrival) (offers []Offer, err error) {
	open, err := openTargets(tx.Reader, minion)
	// Through another master, the process may have taken jobs since it listed its journal.
	var outdated bool
	if len(open) > 0 && arrival.Process != "" {
		outdated, err = tx.Get(`SELECT 1 FROM connections WHERE minion = $1 AND master <> $2 AND process = $3`,
			sqldb.Args(minion, l.term, arrival.Process), new(int))
	}
	for _, target := range open {
		if err != nil || slices.Contains(arrival.Open, string(target.JID)) {
			continue
		}
		if target.State != job.Pending {
			if !outdated {
				err = giveUp(tx, target.JID, minion, job.Lost) // its journal has gone
			}
			continue
		}
		var offer Offer
		if offer, err = offerOf(tx.Reader, target.JID, minion); err != nil || offer.Job == nil {
			continue
		}
		if offer.IsFor(arrival.Started) {
			offers = append(offers, offer)
		} else if !outdated {
			err = giveUp(tx, target.JID, minion, job.Undelivered)
		}
	}
	return offers, err
}

// announceStart fires one event for a process, however many masters it greets.
func announceStart(tx sqldb.Tx, minion string, arrival Arrival) error {
	tag, origin := "salt/minion/"+minion+"/start", ""
	event := minionEvent(minion, tag, value.String("Minion "+minion+" started at "+arrival.Started.Format(time.ANSIC)))
	if arrival.Grains != nil {
		event.Set("grains", arrival.Grains)
	}
	if arrival.Process != "" {
		origin = minion + "/start/" + arrival.Process
	}
	return addEventOnce(tx, origin, tag, event)
}

// Disconnect notes that a minion has gone away from this master.
func (l *Ledger) Disconnect(ctx context.Context, minion string) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return errors.Join(
			tx.Do(`DELETE FROM connections WHERE minion = $1 AND master = $2`, minion, l.term),
			tx.Do(`UPDATE minions SET connected = EXISTS (SELECT 1 FROM connections WHERE minion = $1), seen_at = $2 WHERE id = $1`, minion, now()),
			l.markBusy(tx))
	})
}

// Present maps each minion that is connected to any master to the address that it connects from.
func (l *Ledger) Present() (map[string]string, error) {
	rows, err := sqldb.All(l.db.Read(), `SELECT minion, address FROM connections`, nil, func(row *[2]string) []any { return []any{&row[0], &row[1]} })
	addresses := make(map[string]string, len(rows))
	for _, row := range rows {
		addresses[row[0]] = row[1]
	}
	return addresses, err
}

// Marks count the commits of any master that every master must act on.
type Marks struct{ Releases, Revocations int64 }

// Marks returns the counts so far.
func (l *Ledger) Marks() (m Marks, err error) {
	_, err = l.db.Read().Get(`SELECT releases, revocations FROM ledger`, nil, &m.Releases, &m.Revocations)
	return m, err
}

// OffersBetween returns what was released, after one count of releases and up to another, for this master's minions.
func (l *Ledger) OffersBetween(after, upTo int64) ([]Offer, error) {
	type row struct {
		jid job.ID
		Offer
	}
	rows, err := sqldb.All(l.db.Read(), `SELECT jid, minion, released_at, deliver_by FROM targets JOIN connections USING (minion)
		WHERE ended_at IS NULL AND state = 'pending' AND released_in > $1 AND released_in <= $2 AND master = $3`,
		sqldb.Args(after, upTo, l.term), func(r *row) []any { return []any{&r.jid, &r.Minion, millis{&r.Released}, millis{&r.DeliverBy}} })
	offers, jobs := make([]Offer, len(rows)), map[job.ID]storedJob{}
	for i, r := range rows {
		stored, known := jobs[r.jid]
		if !known {
			if stored, err = loadJob(l.db.Read(), r.jid); err != nil {
				return nil, err
			}
			jobs[r.jid] = stored
		}
		r.Job, r.Later = stored.spec, stored.ttl > 0
		offers[i] = r.Offer
	}
	return offers, err
}
