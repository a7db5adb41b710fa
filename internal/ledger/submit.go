package ledger

import (
	"context"
	"errors"
	"math"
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

// Offer is a job that is due to be sent to a minion.
type Offer struct {
	Job                 *wire.Job
	Minion              string
	Released, DeliverBy time.Time
	// Later says that it is also for a minion that starts after it was released.
	Later bool
}

// IsFor reports whether a minion process that started at the given time may run the job.
func (o Offer) IsFor(started time.Time) bool { return o.Later || !started.After(o.Released) }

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
			addEvent(tx, runTag(spec, "new"), describeRun(spec)))
	}
	event := value.MapOf("jid", jid, "tgt_type", spec.GetTargetType(), "tgt", spec.Tgt(), "user", spec.GetUser(),
		"fun", spec.Fun(), "arg", spec.Arg(), "minions", order.Minions, "missing", order.Missing)
	if err := errors.Join(addEvent(tx, "salt/job/"+string(jid)+"/new", event), l.markBusy(tx)); err != nil {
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
		at := now()
		deadline := at + storedJob{timeout: order.Timeout.Milliseconds(), ttl: order.TTL.Milliseconds()}.window()
		released, deliverBy = &at, &deadline
		if count, err = countRelease(tx); err != nil {
			return nil, err
		}
		spec, offers = proto.CloneOf(spec), make([]Offer, len(order.Minions))
		for i, minion := range order.Minions {
			offers[i] = Offer{spec, minion, time.UnixMilli(at), time.UnixMilli(deadline), order.TTL.Milliseconds() > 0}
		}
	}
	given := sqldb.NewGiven("jid TEXT, minion TEXT, released_at BIGINT, deliver_by BIGINT, released_in BIGINT")
	for _, minion := range order.Minions {
		given.Add(spec.GetJid(), minion, released, deliverBy, count)
	}
	return offers, tx.DoGiven(given, `INSERT INTO targets (jid, minion, released_at, deliver_by, released_in, state) SELECT *, 'pending' FROM given`)
}

func countRelease(tx sqldb.Tx) (count int64, err error) {
	_, err = tx.Get(`UPDATE ledger SET releases = releases + 1 RETURNING releases`, nil, &count)
	return count, err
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

// release lets go as many of a job's held targets as its batch has room for, those that are connected first.
func (l *Ledger) release(tx sqldb.Tx, jid job.ID) ([]Offer, error) {
	stored, err := loadJob(tx.Reader, jid)
	if err != nil {
		return nil, err
	}
	at, room := now(), math.MaxInt32
	if stored.batchSize > 0 {
		var busy int
		_, err = tx.Get(`SELECT count(*) FROM targets WHERE jid = $1 AND released_at IS NOT NULL AND (ended_at IS NULL OR ended_at > $2)`,
			sqldb.Args(jid, at-stored.batchWait), &busy)
		if room = stored.batchSize - busy; err != nil || room <= 0 {
			return nil, err
		}
	}
	minions, err := sqldb.Column[string](tx.Reader, `SELECT minion FROM targets WHERE jid = $1 AND released_at IS NULL AND ended_at IS NULL
		ORDER BY (SELECT connected FROM minions WHERE id = minion) DESC NULLS LAST, minion LIMIT $2`, jid, room)
	if err != nil || len(minions) == 0 {
		return nil, err
	}
	count, err := countRelease(tx)
	offers, given := make([]Offer, len(minions)), sqldb.NewGiven("job TEXT, id TEXT, at BIGINT, deadline BIGINT, counted BIGINT")
	for i, minion := range minions {
		offers[i] = Offer{stored.spec, minion, time.UnixMilli(at), time.UnixMilli(at + stored.window()), stored.ttl > 0}
		given.Add(jid, minion, at, at+stored.window(), count)
	}
	return offers, errors.Join(err,
		tx.DoGiven(given, `UPDATE targets SET released_at = at, deliver_by = deadline, released_in = counted FROM given WHERE jid = job AND minion = id`))
}

// storedJob is a row of jobs. Its durations are in milliseconds.
type storedJob struct {
	spec                    *wire.Job
	timeout, ttl, batchWait int64
	batchSize               int
}

// window is how long the job has to reach a minion.
func (j storedJob) window() int64 {
	if j.ttl > 0 {
		return j.ttl
	}
	return j.timeout
}

// ErrNoJob says that the ledger does not hold a job.
var ErrNoJob = errors.New("there is no such job; it may have expired")

func loadJob(r sqldb.Reader, jid job.ID) (storedJob, error) {
	j := storedJob{spec: &wire.Job{}}
	var encoded []byte
	found, err := r.Get(`SELECT spec, timeout, ttl, batch_size, batch_wait FROM jobs WHERE jid = $1`,
		sqldb.Args(jid), &encoded, &j.timeout, &j.ttl, &j.batchSize, &j.batchWait)
	if err == nil && !found {
		err = ErrNoJob
	}
	return j, errors.Join(err, proto.Unmarshal(encoded, j.spec))
}
