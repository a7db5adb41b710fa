package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// Progress notes that a minion has queued or started a job. That replaces a master's guess that it never would.
func (l *Ledger) Progress(ctx context.Context, peer identity.Peer, jid job.ID, state job.State, pid int64) error {
	return l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		changed, err := tx.Exec(`UPDATE targets SET state = $3, pid = $4, retcode = 0, ended_at = NULL
			WHERE jid = $1 AND minion = $2 AND released_at IS NOT NULL AND state IN ('pending', 'queued', 'undelivered', 'lost')`,
			jid, peer.ID, state, pid)
		if err != nil || changed == 0 {
			return err
		}
		return touch(tx, jid, peer.ID)
	})
}

// Record stores a minion's result, unless it has one already or was never sent the job.
// It returns what a batch can send as a consequence.
func (l *Ledger) Record(ctx context.Context, peer identity.Peer, jid job.ID, result *wire.Result) (offers []Offer, err error) {
	err = l.writeAs(ctx, peer, func(tx sqldb.Tx) error {
		var inBatch bool
		awaited, err := tx.Get(`SELECT batch_size > 0 FROM targets JOIN jobs USING (jid) WHERE jid = $1 AND minion = $2
			AND released_at IS NOT NULL AND (ended_at IS NULL OR state IN ('undelivered', 'lost'))`, sqldb.Args(jid, peer.ID), &inBatch)
		if !awaited {
			return err
		}
		if result.Outcome().State == job.Undelivered {
			err = giveUp(tx, jid, peer.ID, job.Undelivered)
		} else {
			err = record(tx, jid, peer.ID, result, returnTag(jid, peer.ID))
		}
		if err == nil && inBatch {
			offers, err = l.release(tx, jid)
		}
		return err
	})
	return offers, err
}

func returnTag(jid job.ID, minion string) string {
	return fmt.Sprintf("salt/job/%s/ret/%s", jid, minion)
}

func record(tx sqldb.Tx, jid job.ID, minion string, result *wire.Result, tag string) error {
	findings, err := explanation(result.GetFindings())
	return errors.Join(err,
		end(tx, jid, minion, result.Outcome(), result.GetFindings()),
		tx.Do(`INSERT INTO returns (jid, minion, outputter, value, findings) VALUES ($1, $2, $3, $4, $5)`,
			jid, minion, result.GetOutputter(), result.GetValue(), findings),
		tx.Do(`INSERT INTO events (tag, at, jid, minion) VALUES ($1, $2, $3, $4)`, tag, now(), jid, minion))
}

// giveUp ends a target for which there is no return.
func giveUp(tx sqldb.Tx, jid job.ID, minion string, state job.State) error {
	return end(tx, jid, minion, job.Outcome{State: state, Retcode: job.RetcodeError}, nil)
}

func end(tx sqldb.Tx, jid job.ID, minion string, outcome job.Outcome, findings *wire.Findings) error {
	err := errors.Join(
		tx.Do(`UPDATE targets SET state = $3, retcode = $4, ended_at = $5 WHERE jid = $1 AND minion = $2`,
			jid, minion, outcome.State, outcome.Retcode, now()),
		touch(tx, jid, minion))
	var failhard, tracked bool
	var revision int64
	if err == nil {
		_, err = tx.Get(`SELECT failhard, tracked, revision FROM jobs WHERE jid = $1`, sqldb.Args(jid), &failhard, &tracked, &revision)
	}
	if err == nil && (tracked || findings != nil && !findings.GetPlan() || outcome.State == job.Interrupted && minion != Master) {
		err = addReport(tx, Report{Minion: minion, JID: jid, State: outcome.State, Findings: findings})
	}
	if err != nil || !failhard || outcome.State == job.Succeeded || outcome.State == job.Undelivered {
		return err
	}
	return tx.Do(`UPDATE targets SET state = $2, retcode = $3, ended_at = $4, revision = $5
		WHERE jid = $1 AND released_at IS NULL AND ended_at IS NULL`, jid, job.Cancelled, job.RetcodeError, now(), revision)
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
