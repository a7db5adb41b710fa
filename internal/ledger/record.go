package ledger

import (
	"cmp"
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

type progress struct {
	jid   job.ID
	state job.State
	pid   int64
}

type progressCall = call[progress, struct{}]

// Progress notes that a minion has queued or started a job. That replaces a master's guess that it never would.
func (l *Ledger) Progress(ctx context.Context, peer identity.Peer, jid job.ID, state job.State, pid int64) error {
	_, err := l.progressing.do(ctx, &progressCall{peer: peer, query: progress{jid, state, pid}, size: len(jid)}, writtenAs(l, noteProgress))
	return err
}

func noteProgress(tx sqldb.Tx, round []*progressCall) error {
	for _, calls := range groupBy(round, func(c *progressCall) job.ID { return c.query.jid }) {
		jid := calls[0].query.jid
		var revision int64
		if _, err := tx.Get(`SELECT revision + 1 FROM jobs WHERE jid = $1`, sqldb.Args(jid), &revision); err != nil {
			return err
		}
		given := sqldb.NewGiven("job TEXT, id TEXT, reached TEXT, process BIGINT, next BIGINT")
		for _, c := range calls {
			given.Add(jid, c.peer.ID, c.query.state, c.query.pid, revision)
		}
		changed, err := tx.ExecGiven(given, `UPDATE targets SET state = reached, pid = process, retcode = 0, ended_at = NULL, revision = next FROM given
			WHERE jid = job AND minion = id AND released_at IS NOT NULL AND state IN ('pending', 'queued', 'undelivered', 'lost')`)
		if err == nil && changed > 0 {
			err = tx.Do(`UPDATE jobs SET revision = $2, changed_at = $3 WHERE jid = $1`, jid, revision, now())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type returned struct {
	jid    job.ID
	result *wire.Result
}

type resultCall = call[returned, []Offer]

// Record stores a minion's result, unless it has one already or was never sent the job.
// It returns what a batch can send as a consequence.
func (l *Ledger) Record(ctx context.Context, peer identity.Peer, jid job.ID, result *wire.Result) ([]Offer, error) {
	c := &resultCall{peer: peer, query: returned{jid, result}, size: proto.Size(result)}
	return l.results.do(ctx, c, writtenAs(l, func(tx sqldb.Tx, round []*resultCall) error {
		for _, calls := range groupBy(round, func(c *resultCall) job.ID { return c.query.jid }) {
			if err := l.recordAll(tx, calls[0].query.jid, calls); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (l *Ledger) recordAll(tx sqldb.Tx, jid job.ID, calls []*resultCall) error {
	given := sqldb.NewGiven("job TEXT, id TEXT")
	for _, c := range calls {
		given.Add(jid, c.peer.ID)
	}
	awaited, err := sqldb.MapGiven[string, bool](tx.Reader, given,
		`SELECT id, coalesce((SELECT `+isAwaited+` FROM targets WHERE jid = job AND minion = id), FALSE) FROM given`)
	var endings []ending
	for _, c := range calls {
		switch minion, result := c.peer.ID, c.query.result; {
		case !awaited[minion]:
		case result.Outcome().State == job.Undelivered:
			endings = append(endings, givenUp(minion, job.Undelivered))
		default:
			endings = append(endings, ending{minion, result.Outcome(), result, returnTag(jid, minion)})
		}
	}
	if err != nil || len(endings) == 0 {
		return err
	}
	inBatch, err := end(tx, jid, endings...)
	if err == nil && inBatch {
		calls[0].answer, err = l.release(tx, jid) // whoever gets the offers sends them all
	}
	return err
}

func returnTag(jid job.ID, minion string) string { return "salt/job/" + string(jid) + "/ret/" + minion }

// ending is how a target ends. If the minion returned, there is a result, and the tag of its event.
type ending struct {
	minion  string
	outcome job.Outcome
	result  *wire.Result
	tag     string
}

func givenUp(minion string, state job.State) ending {
	return ending{minion: minion, outcome: job.Outcome{State: state, Retcode: job.RetcodeError}}
}

func record(tx sqldb.Tx, jid job.ID, minion string, result *wire.Result, tag string) error {
	_, err := end(tx, jid, ending{minion, result.Outcome(), result, tag})
	return err
}

// giveUp ends a target for which there is no return.
func giveUp(tx sqldb.Tx, jid job.ID, minion string, state job.State) error {
	_, err := end(tx, jid, givenUp(minion, state))
	return err
}

// giveUpAll makes each target lost, or undelivered if it is pending. Such a one is not
// cancelled, because it may have started unheard, and a late result must be able to say so.
func giveUpAll(tx sqldb.Tx, targets []openTarget) error {
	for _, ofJob := range groupBy(targets, func(t openTarget) job.ID { return t.JID }) {
		endings := make([]ending, len(ofJob))
		for i, target := range ofJob {
			if endings[i] = givenUp(target.Minion, job.Lost); target.State == job.Pending {
				endings[i].outcome.State = job.Undelivered
			}
		}
		if _, err := end(tx, ofJob[0].JID, endings...); err != nil {
			return err
		}
	}
	return nil
}

// end ends some of a job's targets, and reports whether the job is a batch.
func end(tx sqldb.Tx, jid job.ID, endings ...ending) (inBatch bool, _ error) {
	var failhard, tracked, failed bool
	var revision int64
	at := now()
	_, err := tx.Get(`UPDATE jobs SET revision = revision + 1, changed_at = $2 WHERE jid = $1 RETURNING revision, failhard, tracked, batch_size > 0`,
		sqldb.Args(jid, at), &revision, &failhard, &tracked, &inBatch)
	targets := sqldb.NewGiven("job TEXT, id TEXT, outcome TEXT, code BIGINT, at BIGINT, next BIGINT")
	returns := sqldb.NewGiven("jid TEXT, minion TEXT, outputter TEXT, value BLOB, findings BLOB")
	events := sqldb.NewGiven("tag TEXT, at BIGINT, jid TEXT, minion TEXT")
	var reports []Report
	for _, e := range endings {
		state, findings := e.outcome.State, e.result.GetFindings()
		failed = failed || state != job.Succeeded && state != job.Undelivered
		tx.Count(string(state), 1)
		targets.Add(jid, e.minion, state, e.outcome.Retcode, at, revision)
		if e.result != nil {
			notes, encodeErr := notesOf(e.result)
			err = cmp.Or(err, encodeErr)
			returns.Add(jid, e.minion, e.result.GetOutputter(), e.result.GetValue(), notes)
			events.Add(e.tag, at, jid, e.minion)
		}
		if tracked || findings != nil && !findings.GetPlan() || state == job.Interrupted && e.minion != Master {
			reports = append(reports, Report{Minion: e.minion, JID: jid, State: state, Findings: findings})
		}
	}
	err = cmp.Or(err,
		tx.DoGiven(targets, `UPDATE targets SET state = outcome, retcode = code, ended_at = at, revision = next FROM given WHERE jid = job AND minion = id`),
		tx.DoGiven(returns, `INSERT INTO returns (jid, minion, outputter, value, findings) SELECT * FROM given`),
		tx.DoGiven(events, `INSERT INTO events (tag, at, jid, minion) SELECT * FROM given`),
		addReport(tx, reports...))
	if err != nil || !failhard || !failed {
		return inBatch, err
	}
	cancelled, err := tx.Exec(`UPDATE targets SET state = $2, retcode = $3, ended_at = $4, revision = $5
		WHERE jid = $1 AND released_at IS NULL AND ended_at IS NULL`, jid, job.Cancelled, job.RetcodeError, at, revision)
	tx.Count(string(job.Cancelled), cancelled)
	return inBatch, err
}

// touch makes a change to a target visible to those who follow its job.
func touch(tx sqldb.Tx, jid job.ID, minion string) error {
	var revision int64
	_, err := tx.Get(`UPDATE jobs SET revision = revision + 1, changed_at = $2 WHERE jid = $1 RETURNING revision`, sqldb.Args(jid, now()), &revision)
	return errors.Join(err, tx.Do(`UPDATE targets SET revision = $3 WHERE jid = $1 AND minion = $2`, jid, minion, revision))
}

// RecordOwn stores a job that a minion started itself, once. It keeps the minion's jid unless that could clash.
func (l *Ledger) RecordOwn(ctx context.Context, peer identity.Peer, spec *wire.Job, result *wire.Result) error {
	return l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		jid, origin := job.ID(spec.GetJid()), peer.ID+"/"+spec.GetJid()
		var seen, taken bool
		_, err := tx.Get(`SELECT EXISTS (SELECT 1 FROM jobs WHERE origin = $1), EXISTS (SELECT 1 FROM jobs WHERE jid = $2)`,
			sqldb.Args(origin, jid), &seen, &taken)
		if err != nil || seen {
			return err
		}
		if taken || jid.Time().After(time.Now()) {
			jid, err = nextID(tx)
		} else {
			err = tx.Do(`UPDATE ledger SET last_jid = $1 WHERE last_jid < $1`, jid)
		}
		spec.Jid = string(jid)
		encoded, encodeErr := proto.Marshal(spec)
		return errors.Join(err, encodeErr,
			tx.Do(`INSERT INTO jobs (jid, spec, origin, changed_at) VALUES ($1, $2, $3, $4)`, jid, encoded, origin, now()),
			tx.Do(`INSERT INTO targets (jid, minion, state, released_at) VALUES ($1, $2, $3, $4)`, jid, peer.ID, job.Running, now()),
			record(tx, jid, peer.ID, result, returnTag(jid, peer.ID)))
	})
}

type openTarget struct {
	JID    job.ID
	Minion string
	State  job.State
}

func openColumns(t *openTarget) []any { return []any{&t.JID, &t.Minion, &t.State} }

func openTargets(r sqldb.Reader, minion string) ([]openTarget, error) {
	return sqldb.All(r, `SELECT jid, minion, state FROM targets WHERE minion = $1 AND ended_at IS NULL ORDER BY jid`, sqldb.Args(minion), openColumns)
}
