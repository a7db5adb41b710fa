package ledger

import (
	"cmp"
	"context"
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

type arrivalCall = call[Arrival, []Offer]

// Connect notes that a minion is here, and returns the jobs that it is still to be offered, oldest first.
func (l *Ledger) Connect(ctx context.Context, peer identity.Peer, arrival Arrival) ([]Offer, error) {
	return l.arrivals.do(ctx, &arrivalCall{peer: peer, query: arrival}, writtenAs(l, l.connectAll))
}

func (l *Ledger) connectAll(tx sqldb.Tx, round []*arrivalCall) error {
	routed, err := sqldb.MapGiven[string, bool](tx.Reader, idsOf(round), `SELECT id, (SELECT count(*) FROM routes WHERE minion = id) > 0 FROM given`)
	given, events := sqldb.NewGiven("here TEXT, term BIGINT, its_process TEXT, its_address TEXT, at BIGINT"), newEvents()
	for _, c := range round {
		if routed[c.peer.ID] {
			err = cmp.Or(err, reachDirectly(tx, c.peer.ID))
		}
		if given.Add(c.peer.ID, l.term, c.query.Process, c.query.Address, now()); c.query.First {
			err = cmp.Or(err, announceStart(events, c.peer.ID, c.query))
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(reconcile(tx, round, given), events.store(tx),
		tx.DoGiven(given, `INSERT INTO connections (minion, master, process, address) SELECT here, term, its_process, its_address FROM given WHERE TRUE
			ON CONFLICT (minion, master) DO UPDATE SET process = excluded.process, address = excluded.address`),
		tx.DoGiven(given, `UPDATE minions SET connected = TRUE, seen_at = at FROM given WHERE id = here`),
		l.markBusy(tx))
}

// reconcile compares the minions' open targets with their journals.
func reconcile(tx sqldb.Tx, round []*arrivalCall, given *sqldb.Given) error {
	type row struct {
		openTarget
		released, deliverBy, seen int64 // the first two are 0 while a batch holds it back
		connected                 bool
		// outdated says that, through another master, the process may have taken jobs since it listed its journal.
		outdated bool
	}
	open, err := sqldb.AllGiven(tx.Reader, given, `SELECT jid, here, state, coalesce(released_at, 0), coalesce(deliver_by, 0), seen_at, connected,
			its_process <> '' AND (SELECT count(*) FROM connections c WHERE c.minion = here AND master <> term AND process = its_process) > 0
		FROM given CROSS JOIN minions CROSS JOIN targets INDEXED BY targets_open WHERE id = here AND minion = here AND ended_at IS NULL ORDER BY jid`,
		func(r *row) []any {
			return append(openColumns(&r.openTarget), &r.released, &r.deliverBy, &r.seen, &r.connected, &r.outdated)
		})
	if err != nil {
		return err
	}
	calls, jobs := make(map[string]*arrivalCall, len(round)), jobCache{}
	for _, c := range round {
		calls[c.peer.ID] = c
	}
	var hopeless []openTarget
	for _, target := range open {
		c := calls[target.Minion]
		if slices.Contains(c.query.Open, string(target.JID)) {
			continue
		}
		// One that is not pending is lost, because the minion's journal has gone.
		if target.State == job.Pending {
			// A minion that still counts as connected is coming from a master that has died, and gets the time that Advance gives it.
			if target.connected {
				target.deliverBy += answerSlack.Milliseconds()
			}
			deadline := max(target.deliverBy, target.seen)
			if target.released == 0 || deadline <= now() {
				continue
			}
			stored, err := jobs.load(tx.Reader, target.JID)
			if err != nil {
				return err
			}
			if offer := stored.offer(target.Minion, target.released, deadline); offer.IsFor(c.query.Started) {
				c.answer = append(c.answer, offer)
				continue
			}
		}
		if !target.outdated {
			hopeless = append(hopeless, target.openTarget)
		}
	}
	return giveUpAll(tx, hopeless)
}

// announceStart fires one event for a process, however many masters it greets.
func announceStart(events eventList, minion string, arrival Arrival) error {
	tag, origin := "salt/minion/"+minion+"/start", ""
	event := minionEvent(minion, tag, value.String("Minion "+minion+" started at "+arrival.Started.Format(time.ANSIC)))
	if arrival.Grains != nil {
		event.Set("grains", arrival.Grains)
	}
	if arrival.Process != "" {
		origin = minion + "/start/" + arrival.Process
	}
	return events.add(origin, tag, event)
}

// Disconnect notes that a minion has gone away from this master.
func (l *Ledger) Disconnect(ctx context.Context, minion string) error {
	type departure = call[struct{}, struct{}]
	_, err := l.departures.do(ctx, &departure{peer: identity.Peer{ID: minion}}, written(l, func(tx sqldb.Tx, round []*departure) error {
		given := sqldb.NewGiven("gone TEXT, term BIGINT, at BIGINT")
		for _, c := range round {
			given.Add(c.peer.ID, l.term, now())
		}
		return cmp.Or(
			tx.DoGiven(given, `DELETE FROM connections WHERE (minion, master) IN (SELECT gone, term FROM given)`),
			tx.DoGiven(given, `UPDATE minions SET connected = (SELECT count(*) FROM connections WHERE minion = id) > 0, seen_at = at FROM given WHERE id = gone`),
			l.markBusy(tx))
	}))
	return err
}

// Present maps each minion that is connected to any master to the address that it connects from.
func (l *Ledger) Present() (map[string]string, error) {
	return sqldb.Map[string, string](l.db.Read(), `SELECT minion, address FROM connections`)
}
