package ledger

import (
	"cmp"
	"time"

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

// Job returns a job as it was sent. The error may be ErrNoJob.
func (l *Ledger) Job(jid job.ID) (*wire.Job, error) {
	stored, err := loadJob(l.db.Read(), jid)
	return stored.spec, err
}

// AwaitedJob returns a job for which the minion's result is still to come. The error may be ErrNoJob.
func (l *Ledger) AwaitedJob(jid job.ID, minion string) (*wire.Job, error) {
	awaited, err := l.db.Read().Get(`SELECT 1 FROM targets WHERE jid = $1 AND minion = $2 AND released_at IS NOT NULL
		AND (ended_at IS NULL OR state IN ('undelivered', 'lost'))`, sqldb.Args(jid, minion), new(int))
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
		sqldb.Args(jid, after), func(t *Target) []any { return []any{&t.Minion, &t.State, &t.Retcode, &t.PID, &t.Revision} })
}

// Result returns what a minion reported for a job, or nil if it has reported no end.
func (l *Ledger) Result(jid job.ID, minion string) (*wire.Result, error) {
	r := &wire.Result{}
	found, err := l.db.Read().Get(`SELECT state, retcode, outputter, value, findings FROM returns JOIN targets USING (jid, minion) WHERE jid = $1 AND minion = $2`,
		sqldb.Args(jid, minion), &r.State, &r.Retcode, &r.Outputter, &r.Value, findingsColumn{&r.Findings})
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
			return []any{&into.minion, &r.State, &r.Retcode, &r.Outputter, &r.Value, findingsColumn{&r.Findings}}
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
