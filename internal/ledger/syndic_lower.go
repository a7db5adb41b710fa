package ledger

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// fromAbove starts the origin of a job that was relayed from the given ledger.
func fromAbove(upper string) string { return "/above/" + upper + "/" }

// Relayed is a job of an upper master's, for some of this one's minions.
type Relayed struct {
	Upper               string // that master's ledger
	Job                 *wire.Job
	Minions             []string
	Released, DeliverBy time.Time
	Later               bool
}

// Relay commits a relayed job, or adds targets to it. Each target is added once, however often it is relayed.
// It returns the job's id here, which is the upper one unless that clashes, and what can be sent now.
func (l *Ledger) Relay(ctx context.Context, r Relayed) (jid job.ID, offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		if jid, err = l.adopt(tx, r); err != nil {
			return err
		}
		stored, err := loadJob(tx.Reader, jid)
		count, countErr := countRelease(tx)
		err = cmp.Or(err, countErr)
		for _, minion := range r.Minions {
			added, addErr := addTarget(tx, jid, minion, r.Released, r.DeliverBy, count)
			switch err = cmp.Or(err, addErr); {
			case added && time.Now().After(r.DeliverBy):
				err = cmp.Or(err, giveUp(tx, jid, minion, job.Undelivered))
			case added:
				offers = append(offers, Offer{Job: stored.spec, Minion: minion, Released: r.Released, DeliverBy: r.DeliverBy, Later: r.Later})
			}
		}
		return errors.Join(err, l.markBusy(tx))
	})
	return jid, offers, err
}

func (l *Ledger) adopt(tx sqldb.Tx, r Relayed) (job.ID, error) {
	origin, spec := fromAbove(r.Upper)+r.Job.GetJid(), proto.CloneOf(r.Job)
	jid, err := jobByOrigin(tx.Reader, origin)
	if jid != "" || err != nil {
		return jid, err
	}
	jid, err = adoptID(tx, job.ID(spec.GetJid()))
	if spec.Jid = string(jid); err == nil && l.Conceal != nil {
		spec, err = l.Conceal(spec)
	}
	if err != nil {
		return "", err
	}
	window, ttl := max(1, r.DeliverBy.Sub(r.Released).Milliseconds()), int64(0)
	if r.Later {
		ttl = window
	}
	encoded, err := proto.Marshal(spec)
	return jid, errors.Join(err,
		tx.Do(`INSERT INTO jobs (jid, spec, timeout, ttl, origin, changed_at) VALUES ($1, $2, $3, $4, $5, $6)`, jid, encoded, window, ttl, origin, now()),
		announceJob(tx, spec, r.Minions, nil))
}

// JobCalled returns the id here of a job that an upper ledger names. The error may be ErrNoJob.
func (l *Ledger) JobCalled(upper string, ref *wire.JobRef) (job.ID, error) {
	if !ref.GetRelayed() {
		return job.ID(ref.GetJid()), nil
	}
	jid, err := jobByOrigin(l.db.Read(), fromAbove(upper)+ref.GetJid())
	if jid == "" {
		err = cmp.Or(err, ErrNoJob)
	}
	return jid, err
}

// JobRef returns what an upper ledger calls a job. The error may be ErrNoJob.
func (l *Ledger) JobRef(upper string, jid job.ID) (*wire.JobRef, error) {
	var origin string
	if found, err := l.db.Read().Get(`SELECT coalesce(origin, '') FROM jobs WHERE jid = $1`, sqldb.Args(jid), &origin); !found {
		return nil, cmp.Or(err, ErrNoJob)
	}
	if above, relayed := strings.CutPrefix(origin, fromAbove(upper)); relayed {
		return &wire.JobRef{Jid: above, Relayed: true}, nil
	}
	return &wire.JobRef{Jid: string(jid)}, nil
}

// Unreturned is Targets, but leaves out those that have a return, and says whether any target of the job is open.
func (l *Ledger) Unreturned(jid job.ID, after int64) (targets []Target, open bool, _ error) {
	r := l.db.Read()
	// In this order, no change can fall after the last look.
	open, err1 := r.Get(`SELECT 1 FROM targets WHERE jid = $1 AND ended_at IS NULL LIMIT 1`, sqldb.Args(jid), new(int))
	targets, err2 := sqldb.All(r, `SELECT minion, state, retcode, pid, revision FROM targets WHERE jid = $1 AND revision > $2
		AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.jid = targets.jid AND returns.minion = targets.minion) ORDER BY minion`,
		sqldb.Args(jid, after), targetColumns)
	return targets, open, errors.Join(err1, err2)
}

// Presence is whether a minion can be reached.
type Presence struct {
	Minion    string
	Connected bool
	// SeenAt is in the future during a grace period.
	SeenAt time.Time
}

// Presences lists every minion that can be targeted, and gives a number that changes whenever any grains do.
func (l *Ledger) Presences() (all []Presence, factsRevision int64, _ error) {
	factsRevision, err1 := l.MineRevision()
	all, err2 := sqldb.All(l.db.Read(), `SELECT id, connected, seen_at FROM minions WHERE `+isTarget, nil,
		func(p *Presence) []any { return []any{&p.Minion, &p.Connected, millis{&p.SeenAt}} })
	return all, factsRevision, errors.Join(err1, err2)
}

// Entry is an event as a syndic forwards it.
type Entry struct {
	Seq  int64
	Tag  string
	Data []byte // packed
	// Minion is who sent it, if a minion did.
	Minion string
	// Return, if set, is the job whose return from Minion this is.
	Return job.ID
}

// Entries returns up to limit events that follow the given number, in order.
func (l *Ledger) Entries(after int64, limit int) ([]Entry, error) {
	entries, err := sqldb.All(l.db.Read(), `SELECT seq, tag, data, coalesce(minion, origin, ''), coalesce(jid, '')
		FROM events WHERE seq > $1 ORDER BY seq LIMIT $2`,
		sqldb.Args(after, limit), func(e *Entry) []any { return []any{&e.Seq, &e.Tag, &e.Data, &e.Minion, &e.Return} })
	for i := range entries {
		switch e, part := &entries[i], strings.Split(entries[i].Tag, "/"); {
		case e.Return != "":
		case len(part) == 4 && e.Tag == "salt/minion/"+part[2]+"/start":
			e.Minion = part[2]
		default:
			e.Minion, _, _ = strings.Cut(e.Minion, "/")
		}
	}
	return entries, err
}
