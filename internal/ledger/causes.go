package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/sqldb"
)

// CauseKind says what changed.
type CauseKind string

const (
	// CauseFile is a file in the roots. Its Subject is the path.
	CauseFile CauseKind = "file"
	// CauseCommit is a change in a git remote. Its Subject describes the commit.
	CauseCommit CauseKind = "commit"
	// CauseAudit is a row of an audit table.
	CauseAudit CauseKind = "audit"
	// CauseCall is a call of auto_apply.notify.
	CauseCall CauseKind = "call"
	// CauseStart is the first revision's, which changes nothing.
	CauseStart CauseKind = "start"
	// CauseGrains is a change of Node's grains.
	CauseGrains CauseKind = "grains"
	// CauseMine is a change of who holds what under the mine function Subject. Node is who made it.
	CauseMine CauseKind = "mine"
	// CauseHighstate is a highstate that Node ran outside a rollout, on files that may have changed since.
	CauseHighstate CauseKind = "highstate"
)

// FromMinion reports whether the cause counts only if it turns out to concern some minion.
func (k CauseKind) FromMinion() bool {
	return k == CauseGrains || k == CauseMine || k == CauseHighstate
}

// Cause is one reason for a revision.
type Cause struct {
	ID      int64
	At      time.Time
	Kind    CauseKind
	Subject string
	// Node limits an audit row or a call to one minion.
	Node string
	// App is what the map is searched for.
	App string
}

// addCause replaces an equal cause that is still waiting. The new id keeps a revision that is being cut from taking it unseen.
func addCause(tx sqldb.Tx, c Cause, revision *int64) error {
	if c.At.IsZero() {
		c.At = time.Now()
	}
	var err error
	if revision == nil {
		err = tx.Do(`DELETE FROM causes WHERE revision IS NULL AND kind = $1 AND subject = $2 AND node = $3 AND app = $4`, c.Kind, c.Subject, c.Node, c.App)
	}
	return errors.Join(err, tx.Do(`INSERT INTO causes (revision, at, kind, subject, node, app) VALUES ($1, $2, $3, $4, $5, $6)`,
		revision, c.At.UnixMilli(), c.Kind, c.Subject, c.Node, c.App))
}

// mineChanged makes a cause of a minion's entry, or of each of its entries if name is empty.
func mineChanged(tx sqldb.Tx, minion, name string) error {
	names, err := sqldb.Column[string](tx.Reader, `SELECT name FROM mine WHERE minion = $1 AND $2 IN ('', name)`, minion, name)
	for _, name := range names {
		err = errors.Join(err, addCause(tx, Cause{Kind: CauseMine, Subject: name, Node: minion}, nil))
	}
	return err
}

// AddCauses commits changes that wait for a revision, together with the position of the source that found them, if it has a name.
func (l *Ledger) AddCauses(ctx context.Context, source string, position []byte, causes ...Cause) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		for _, cause := range causes {
			err = errors.Join(err, addCause(tx, cause, nil))
		}
		if source == "" {
			return err
		}
		return errors.Join(err, tx.Do(`INSERT INTO sources (name, position) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET position = $2`, source, position))
	})
}

// SourcePosition returns how far a source has been read, or nil if it is new.
func (l *Ledger) SourcePosition(source string) (position []byte, err error) {
	_, err = l.db.Read().Get(`SELECT position FROM sources WHERE name = $1`, sqldb.Args(source), &position)
	return position, err
}

// WaitingCauses returns the causes after an id that no revision has taken, oldest first.
func (l *Ledger) WaitingCauses(after int64) ([]Cause, error) {
	return l.causes(`WHERE revision IS NULL AND id > $1`, after)
}

// CausesOf returns a revision's causes, oldest first.
func (l *Ledger) CausesOf(revision int64) ([]Cause, error) {
	return l.causes(`WHERE revision = $1`, revision)
}

func (l *Ledger) causes(where string, arg int64) ([]Cause, error) {
	return sqldb.All(l.db.Read(), `SELECT id, at, kind, subject, node, app FROM causes `+where+` ORDER BY id`, sqldb.Args(arg),
		func(c *Cause) []any { return []any{&c.ID, millis{&c.At}, &c.Kind, &c.Subject, &c.Node, &c.App} })
}

// ChangedAt returns when the oldest of a revision's changes was made. It is zero if the revision is gone.
func (l *Ledger) ChangedAt(revision int64) (at time.Time, err error) {
	_, err = l.db.Read().Get(`SELECT coalesce((SELECT min(causes.at) FROM causes WHERE revision = seq AND kind <> $2), at) FROM revisions WHERE seq = $1`,
		sqldb.Args(revision, CauseHighstate), millis{&at})
	return at, err
}
