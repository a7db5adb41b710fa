package ledger

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// Rollout loads the state of auto-apply. Only its one writer calls this, so the parts agree.
func (l *Ledger) Rollout() (*Rollout, error) {
	r := &Rollout{Standings: map[string]Standing{}, Nominations: map[string]Nomination{}}
	newest, err := l.Revisions(1)
	if len(newest) > 0 {
		r.Revision = newest[0]
	}
	_, baseErr := l.db.Read().Get(`SELECT files, pillar FROM revisions WHERE NOT routed ORDER BY seq DESC LIMIT 1`, nil, &r.Base.Files, &r.Base.Pillar)
	_, progressErr := l.db.Read().Get(`SELECT record FROM progress`, nil, jsonColumn{&r.Progress})
	type row struct {
		minion string
		Standing
	}
	standings, standingsErr := sqldb.All(l.db.Read(), `SELECT minion, record FROM standings`, nil,
		func(s *row) []any { return []any{&s.minion, jsonColumn{&s.Standing}} })
	for _, s := range standings {
		r.Standings[s.minion] = s.Standing
	}
	nominations, nominationsErr := l.Nominations(r.Revision.Seq)
	for _, n := range nominations {
		if _, known := r.Standings[n.Minion]; known {
			r.Nominations[n.Minion] = n
		}
	}
	return r, errors.Join(err, baseErr, progressErr, standingsErr, nominationsErr)
}

// Revisions returns the newest revisions, newest first.
func (l *Ledger) Revisions(limit int) ([]Revision, error) {
	return sqldb.All(l.db.Read(), `SELECT seq, at, files, pillar, routed FROM revisions ORDER BY seq DESC LIMIT $1`, sqldb.Args(limit),
		func(r *Revision) []any { return []any{&r.Seq, millis{&r.At}, &r.Files, &r.Pillar, &r.Routed} })
}

func nominationColumn(n *Nomination) []any { return []any{jsonColumn{n}} }

// Nominations returns a revision's nominations, sorted by minion.
func (l *Ledger) Nominations(revision int64) ([]Nomination, error) {
	return sqldb.All(l.db.Read(), `SELECT record FROM verdicts WHERE revision = $1 ORDER BY minion`, sqldb.Args(revision), nominationColumn)
}

// NominationsOf returns a minion's newest nominations, newest first.
func (l *Ledger) NominationsOf(minion string, limit int) ([]Nomination, error) {
	return sqldb.All(l.db.Read(), `SELECT record FROM verdicts WHERE minion = $1 ORDER BY revision DESC LIMIT $2`,
		sqldb.Args(minion, limit), nominationColumn)
}

// Notice is an event of auto-apply's.
type Notice struct {
	Tag  string
	Data *value.Map
}

// Update is one step of auto-apply. All of it commits, or none.
type Update struct {
	// LastReport takes away the reports up to this one.
	LastReport int64
	// Revision, if set, is new, and takes the Causes. Otherwise those that are stored are dropped, and the others start to wait.
	Revision *Revision
	Causes   []Cause
	// Orders are submitted first. Sent then gets their jids, and may add to the fields below.
	Orders []Order
	Sent   func(jids []job.ID)

	Progress    *Progress
	ReadSets    []ReadSet
	Standings   map[string]*Standing // nil deletes one
	Digests     map[string][]byte    // of the values that each minion read
	Nominations []Nomination
	Notices     []Notice
}

// Commit makes an update, and returns the offers of its jobs.
func (l *Ledger) Commit(ctx context.Context, u *Update) (offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		var jids []job.ID
		for _, order := range u.Orders {
			order.Tracked = true
			due, err := l.submit(tx, order)
			if err != nil {
				return err
			}
			offers, jids = append(offers, due...), append(jids, job.ID(order.Job.GetJid()))
		}
		if u.Sent != nil {
			u.Sent(jids)
		}
		return errors.Join(tx.Do(`DELETE FROM reports WHERE id <= $1`, u.LastReport), u.writeCauses(tx), u.writeMinions(tx))
	})
	return offers, err
}

// After a statement fails the transaction refuses the others, so these keep only the first error.

func (u *Update) writeCauses(tx sqldb.Tx) (err error) {
	var revision *int64
	if r := u.Revision; r != nil {
		revision = &r.Seq
		err = tx.Do(`INSERT INTO revisions (seq, at, files, pillar, routed) VALUES ($1, $2, $3, $4, $5)`, r.Seq, r.At.UnixMilli(), r.Files, r.Pillar, r.Routed)
	}
	for _, cause := range u.Causes {
		if cause.ID != 0 {
			err = cmp.Or(err, tx.Do(`DELETE FROM causes WHERE id = $1`, cause.ID))
		}
		if cause.ID == 0 || revision != nil {
			err = cmp.Or(err, addCause(tx, cause, revision))
		}
	}
	return err
}

func (u *Update) writeMinions(tx sqldb.Tx) (err error) {
	do := func(query string, args ...any) { err = cmp.Or(err, tx.Do(query, args...)) }
	if u.Progress != nil {
		do(`UPDATE progress SET record = $1`, toJSON(u.Progress))
	}
	for _, set := range u.ReadSets {
		do(`INSERT INTO read_sets (digest, files, rest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, set.Digest, set.files, set.rest)
	}
	for minion, standing := range u.Standings {
		if standing == nil {
			do(`DELETE FROM standings WHERE minion = $1`, minion)
			continue
		}
		do(`INSERT INTO standings (minion, record) VALUES ($1, $2) ON CONFLICT (minion) DO UPDATE SET record = $2`, minion, toJSON(standing))
		if digests, ok := u.Digests[minion]; ok {
			do(`INSERT INTO value_digests (minion, digests) VALUES ($1, $2) ON CONFLICT (minion) DO UPDATE SET digests = $2`, minion, digests)
		}
	}
	for _, n := range u.Nominations {
		do(`INSERT INTO verdicts (revision, minion, verdict, record) SELECT seq, $2, $3, $4 FROM revisions WHERE seq = $1
			ON CONFLICT (revision, minion) DO UPDATE SET verdict = $3, record = $4`, n.Revision, n.Minion, n.Verdict, toJSON(n))
	}
	for _, notice := range u.Notices {
		err = cmp.Or(err, addEvent(tx, notice.Tag, notice.Data))
	}
	return err
}

// Tidy deletes the revisions that are older than the given time, except those
// that the rollout still needs, and the read sets that no standing names.
func (l *Ledger) Tidy(ctx context.Context, r *Rollout, before time.Time) error {
	oldest, sets, views := r.Revision.Seq, map[string]bool{}, map[View]bool{r.Base: true, r.Revision.View: true}
	for _, n := range r.Nominations {
		if n.Verdict.Behind() {
			oldest, views[n.Good] = min(oldest, n.Since), true
		}
	}
	for _, s := range r.Standings {
		if sets[s.Reads], sets[s.PillarReads] = true, true; s.View != nil {
			views[*s.View] = true
		}
	}
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		stored, err := sqldb.Column[string](tx.Reader, `SELECT digest FROM read_sets`)
		for _, digest := range stored {
			if !sets[digest] {
				err = cmp.Or(err, tx.Do(`DELETE FROM read_sets WHERE digest = $1`, digest))
			}
		}
		for view := range views {
			err = cmp.Or(err, tx.Do(`UPDATE snapshots SET used_at = $1 WHERE digest IN ($2, $3)`, now(), view.Files, view.Pillar))
		}
		return cmp.Or(err, tx.Do(`DELETE FROM revisions WHERE at < $1 AND seq < $2 AND seq < (SELECT max(seq) FROM revisions WHERE NOT routed)`,
			before.UnixMilli(), oldest))
	})
}
