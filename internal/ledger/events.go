package ledger

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Event is an entry of the ordered log. EventData gives its content.
type Event struct {
	Seq int64
	Tag string
	At  time.Time

	data   []byte
	jid    job.ID
	minion string
}

func addEvent(tx sqldb.Tx, tag string, data *value.Map) error {
	return addEventOnce(tx, "", tag, data)
}

// addEventOnce adds nothing if an event has this origin already, unless that is "".
func addEventOnce(tx sqldb.Tx, origin, tag string, data *value.Map) error {
	events := newEvents()
	return cmp.Or(events.add(origin, tag, data), events.store(tx))
}

// eventList is events to add with one statement.
type eventList struct{ given *sqldb.Given }

func newEvents() eventList {
	return eventList{sqldb.NewGiven("tag TEXT, at BIGINT, data BLOB, origin TEXT")}
}

func (e eventList) add(origin, tag string, data *value.Map) error {
	packed, err := wire.Pack(data)
	if err == nil {
		e.given.Add(tag, now(), packed, origin)
	}
	return err
}

func (e eventList) store(tx sqldb.Tx) error {
	// SQLite needs the WHERE to parse what follows it.
	return tx.DoGiven(e.given, `INSERT INTO events (tag, at, data, origin) SELECT tag, at, data, nullif(origin, '') FROM given WHERE TRUE ON CONFLICT DO NOTHING`)
}

// minionEvent wraps what a minion sent, so that the id beside it is always the master's word.
func minionEvent(minion, tag string, data value.Value) *value.Map {
	return value.MapOf("id", minion, "cmd", "_minion_event", "pretag", nil, "data", data, "tag", tag)
}

// AddEvent appends one of the master's own events.
func (l *Ledger) AddEvent(ctx context.Context, tag string, data *value.Map) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error { return addEvent(tx, tag, data) })
}

// AddMinionEvent appends a minion's event, unless it has sent one with the same key before.
func (l *Ledger) AddMinionEvent(ctx context.Context, peer identity.Peer, key, tag string, data *value.Map) error {
	if data = data.Clone(); strings.HasPrefix(tag, "salt/beacon/") {
		// As in Salt, a beacon's keys are not wrapped.
		data.Set("id", value.String(peer.ID))
	} else {
		data = minionEvent(peer.ID, tag, data)
	}
	packed, err := wire.Pack(data)
	if err != nil {
		return err
	}
	return l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO events (tag, at, data, origin) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, tag, now(), packed, peer.ID+"/"+key)
	})
}

// LastEvent returns the number of the newest event, or 0.
func (l *Ledger) LastEvent() (int64, error) { return lastEvent(l.db.Read()) }

func lastEvent(r sqldb.Reader) (seq int64, err error) {
	_, err = r.Get(`SELECT coalesce(max(seq), 0) FROM events`, nil, &seq)
	return seq, err
}

// Events returns up to limit events that follow the given number, in order.
func (l *Ledger) Events(after int64, limit int) ([]Event, error) {
	return sqldb.All(l.db.Read(), `SELECT seq, tag, at, data, coalesce(jid, ''), coalesce(minion, '') FROM events WHERE seq > $1 ORDER BY seq LIMIT $2`,
		sqldb.Args(after, limit), func(e *Event) []any { return []any{&e.Seq, &e.Tag, millis{&e.At}, &e.data, &e.jid, &e.minion} })
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000000") }

// Tail hands each event that follows the given number to visit, in order, until that fails or ctx ends.
// It waits for a database that is unavailable, and then repeats a visit that failed for that reason.
func (l *Ledger) Tail(ctx context.Context, after int64, visit func(Event) error) error {
	const page = 256
	for {
		changed := l.Changed()
		var events []Event
		err := sqldb.Outlast(ctx, func() (err error) {
			events, err = l.Events(after, page)
			return err
		})
		for _, event := range events {
			if after = event.Seq; err == nil {
				err = sqldb.Outlast(ctx, func() error { return visit(event) })
			}
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(events) < page {
			select {
			case <-changed:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// EventData returns an event's data as Salt's bus carries it.
func (l *Ledger) EventData(event Event) (data *value.Map, err error) {
	if event.jid == "" {
		data, err = wire.UnpackMap(event.data, wire.MaxUnpacked)
	} else {
		data, err = l.returnEvent(event.jid, event.minion)
	}
	data = data.Clone()
	data.Set("_stamp", value.String(stamp(event.At)))
	return data, err
}

func (l *Ledger) returnEvent(jid job.ID, minion string) (*value.Map, error) {
	spec, err1 := l.Job(jid)
	result, err2 := l.Result(jid, minion)
	if minion == Master {
		return RunRecord(spec, result), errors.Join(err1, err2)
	}
	data := value.MapOf("cmd", "_return", "id", minion, "success", result.Outcome().State == job.Succeeded,
		"return", wire.Readable(result.GetValue()), "retcode", result.GetRetcode(), "jid", jid, "fun", spec.Fun(), "fun_args", spec.Arg())
	if outputter := result.GetOutputter(); outputter != "" {
		data.Set("out", value.String(outputter))
	}
	if name := spec.GetSchedule(); name != "" {
		data.Set("schedule", value.String(name))
	}
	if metadata := wire.Readable(spec.GetMetadata()); metadata != nil {
		data.Set("metadata", metadata)
	}
	return data, errors.Join(err1, err2)
}
