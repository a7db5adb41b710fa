package ledger

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Order is a job with its resolved targets.
type Order struct {
	Job              *wire.Job // Submit gives it its jid
	Minions, Missing []string
	// Timeout is how long the job has to reach each minion.
	Timeout time.Duration
	// TTL replaces Timeout, and lets the job reach a minion that starts later.
	TTL time.Duration
	// BatchSize limits how many minions have the job at once, unless it is 0.
	BatchSize int
	BatchWait time.Duration
	Failhard  bool
	// Tracked makes the end of each target a Report, whatever that end is.
	Tracked bool
	// Origin, if set, names the request, so that it is committed once. A repeat gets the first one's jid.
	Origin string
	// OnLeader has the leading master run one of the masters' own jobs, instead of this one.
	OnLeader bool
}

// Submit commits a job with its targets, and returns what can be sent now.
func (l *Ledger) Submit(ctx context.Context, order Order) (offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		offers, err = l.submit(tx, order)
		return err
	})
	return offers, err
}

func (l *Ledger) submit(tx sqldb.Tx, order Order) ([]Offer, error) {
	spec := order.Job
	if order.Origin != "" {
		if seen, err := tx.Get(`SELECT jid FROM jobs WHERE origin = $1`, sqldb.Args(order.Origin), &spec.Jid); seen || err != nil {
			return nil, err
		}
	}
	jid, err := nextID(tx)
	if err != nil {
		return nil, err
	}
	spec.Jid = string(jid)
	if l.Conceal != nil {
		if spec, err = l.Conceal(spec); err != nil {
			return nil, err
		}
	}
	encoded, err := proto.Marshal(spec)
	if err != nil {
		return nil, err
	}
	err = tx.Do(`INSERT INTO jobs (jid, spec, timeout, ttl, batch_size, batch_wait, failhard, tracked, changed_at, origin, owner)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10, ''), $11)`,
		jid, encoded, order.Timeout.Milliseconds(), order.TTL.Milliseconds(), order.BatchSize, order.BatchWait.Milliseconds(), order.Failhard, order.Tracked, now(),
		order.Origin, l.ownerOf(order))
	if err != nil {
		return nil, err
	}
	offers, err := l.addTargets(tx, order, spec)
	if err != nil {
		return nil, err
	}
	if order.onMaster() {
		return nil, errors.Join(
			tx.Do(`UPDATE targets SET released_at = $2 WHERE jid = $1`, jid, now()),
			addEvent(tx, runTag(spec, "new"), DescribeRun(spec)))
	}
	if err := errors.Join(announceJob(tx, spec, order.Minions, order.Missing), l.markBusy(tx)); err != nil {
		return nil, err
	}
	if order.BatchSize > 0 {
		return l.release(tx, jid)
	}
	return offers, nil
}

// addTargets stores a job's targets. Those that no batch holds back are released as they are written.
func (l *Ledger) addTargets(tx sqldb.Tx, order Order, spec *wire.Job) (offers []Offer, err error) {
	var released, deliverBy *int64
	var count int64
	if order.BatchSize == 0 && !order.onMaster() {
		at, stored := now(), storedJob{spec: proto.CloneOf(spec), timeout: order.Timeout.Milliseconds(), ttl: order.TTL.Milliseconds()}
		deadline := at + stored.window()
		released, deliverBy = &at, &deadline
		if count, err = countRelease(tx); err != nil {
			return nil, err
		}
		offers = make([]Offer, len(order.Minions))
		for i, minion := range order.Minions {
			offers[i] = stored.offer(minion, at, deadline)
		}
	}
	given := sqldb.NewGiven("jid TEXT, minion TEXT, released_at BIGINT, deliver_by BIGINT, released_in BIGINT")
	for _, minion := range order.Minions {
		given.Add(spec.GetJid(), minion, released, deliverBy, count)
	}
	return offers, tx.DoGiven(given, `INSERT INTO targets (jid, minion, released_at, deliver_by, released_in, state) SELECT *, 'pending' FROM given`)
}

func nextID(tx sqldb.Tx) (job.ID, error) {
	var last job.ID
	if _, err := tx.Get(`SELECT last_jid FROM ledger`, nil, &last); err != nil {
		return "", err
	}
	next := job.NextID(time.Now(), last)
	for taken, _ := jidTaken(tx, next); taken; taken, _ = jidTaken(tx, next) { // by a job of another tier's
		next = job.NextID(time.Now(), next)
	}
	return next, tx.Do(`UPDATE ledger SET last_jid = $1`, next)
}

func jidTaken(tx sqldb.Tx, jid job.ID) (bool, error) {
	return tx.Get(`SELECT 1 FROM jobs WHERE jid = $1`, sqldb.Args(jid), new(int))
}

func jobByOrigin(r sqldb.Reader, origin string) (jid job.ID, err error) {
	_, err = r.Get(`SELECT jid FROM jobs WHERE origin = $1`, sqldb.Args(origin), &jid)
	return jid, err
}

func announceJob(tx sqldb.Tx, spec *wire.Job, minions, missing []string) error {
	return addEvent(tx, "salt/job/"+spec.GetJid()+"/new", value.MapOf("jid", spec.GetJid(), "tgt_type", spec.GetTargetType(), "tgt", spec.Tgt(),
		"user", spec.GetUser(), "fun", spec.Fun(), "arg", spec.Arg(), "minions", minions, "missing", missing))
}
