package ledger

import (
	"cmp"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// Target is where one minion stands in a job.
type Target struct {
	Minion string
	job.Outcome
	PID int64
	// Revision is the job's revision at this target's last change.
	Revision int64
}

func targetColumns(t *Target) []any {
	return []any{&t.Minion, &t.State, &t.Retcode, &t.PID, &t.Revision}
}

// isAwaited is a condition on targets: it was released, and has no end but the master's own guess.
const isAwaited = `released_at IS NOT NULL AND (ended_at IS NULL OR state IN ('undelivered', 'lost'))`

// Job returns a job as it was sent. The error may be ErrNoJob.
func (l *Ledger) Job(jid job.ID) (*wire.Job, error) {
	stored, err := loadJob(l.db.Read(), jid)
	return stored.spec, err
}

// AwaitedJob returns a job for which the minion's result is still to come. The error may be ErrNoJob.
func (l *Ledger) AwaitedJob(jid job.ID, minion string) (*wire.Job, error) {
	awaited, err := l.db.Read().Get(`SELECT 1 FROM targets WHERE jid = $1 AND minion = $2 AND `+isAwaited, sqldb.Args(jid, minion), new(int))
	if !awaited {
		return nil, cmp.Or(err, ErrNoJob)
	}
	return l.Job(jid)
}

// Targets returns the targets that changed after a revision, or all of them after 0, sorted by minion.
// It reads no returns, so its cost does not depend on their size.
func (l *Ledger) Targets(jid job.ID, after int64) ([]Target, error) {
	return sqldb.All(l.db.Read(), `SELECT minion, state, retcode, pid, revision FROM targets
		WHERE jid = $1 AND revision > $2 AND (SELECT revision FROM jobs WHERE jid = $1) > $2 ORDER BY minion`,
		sqldb.Args(jid, after), targetColumns)
}

// Result returns what a minion reported for a job, or nil if it has reported no end.
func (l *Ledger) Result(jid job.ID, minion string) (*wire.Result, error) {
	r := &wire.Result{}
	found, err := l.db.Read().Get(`SELECT state, retcode, outputter, value, findings FROM returns JOIN targets USING (jid, minion) WHERE jid = $1 AND minion = $2`,
		sqldb.Args(jid, minion), &r.State, &r.Retcode, &r.Outputter, &r.Value, notesColumn{r})
	if !found {
		return nil, err
	}
	return r, nil
}

// SmallResults returns those results of the given minions that take up to limit bytes, with one query. Result reads any other.
func (l *Ledger) SmallResults(jid job.ID, minions []string, limit int) (map[string]*wire.Result, error) {
	type row struct {
		minion string
		result *wire.Result
	}
	given := sqldb.NewGiven("job TEXT, id TEXT, most BIGINT")
	for _, minion := range minions {
		given.Add(jid, minion, limit)
	}
	rows, err := sqldb.AllGiven(l.db.Read(), given, `SELECT id, state, retcode, outputter, value, findings FROM given CROSS JOIN returns r CROSS JOIN targets t
		WHERE r.jid = job AND r.minion = id AND t.jid = job AND t.minion = id AND coalesce(length(value), 0) + coalesce(length(findings), 0) <= most`,
		func(into *row) []any {
			r := &wire.Result{}
			into.result = r
			return []any{&into.minion, &r.State, &r.Retcode, &r.Outputter, &r.Value, notesColumn{r}}
		})
	results := make(map[string]*wire.Result, len(rows))
	for _, r := range rows {
		results[r.minion] = r.result
	}
	return results, err
}

// Silent lists the minions that have a job, but have been disconnected for longer than its timeout and the given slack.
func (l *Ledger) Silent(jid job.ID, slack time.Duration) ([]string, error) {
	return sqldb.Column[string](l.db.Read(), `SELECT minion FROM jobs JOIN targets USING (jid) JOIN minions ON id = minion
		WHERE jid = $1 AND state IN ('queued', 'running') AND NOT connected AND seen_at + timeout < $2`, jid, now()-slack.Milliseconds())
}

// Tally counts a job's targets by state.
func (l *Ledger) Tally(jid job.ID) (map[job.State]int, error) {
	return sqldb.Map[job.State, int](l.db.Read(), `SELECT state, count(*) FROM targets WHERE jid = $1 GROUP BY state`, jid)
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

func (j storedJob) offer(minion string, released, deliverBy int64) Offer {
	return Offer{j.spec, minion, time.UnixMilli(released), time.UnixMilli(deliverBy), j.ttl > 0}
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

// jobCache loads each job once.
type jobCache map[job.ID]storedJob

func (c jobCache) load(r sqldb.Reader, jid job.ID) (stored storedJob, err error) {
	stored, known := c[jid]
	if !known {
		if stored, err = loadJob(r, jid); err == nil {
			c[jid] = stored
		}
	}
	return stored, err
}
