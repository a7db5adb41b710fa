package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
)

// Returned names the result that the event announces. The jid is empty for any other event.
func (e Event) Returned() (jid job.ID, minion string) { return e.jid, e.minion }

// FirstEvent returns the number of the oldest event that has not expired, or 0.
func (l *Ledger) FirstEvent() (seq int64, err error) {
	_, err = l.db.Read().Get(`SELECT coalesce(min(seq), 0) FROM events`, nil, &seq)
	return seq, err
}

// StartedBy reports whether the minion started the job itself, so that no event announced it.
func (l *Ledger) StartedBy(jid job.ID, minion string) (bool, error) {
	var origin string
	_, err := l.db.Read().Get(`SELECT coalesce(origin, '') FROM jobs WHERE jid = $1`, sqldb.Args(jid), &origin)
	own, ok := strings.CutPrefix(origin, minion+"/")
	_, invalid := job.ParseID(own)
	return ok && invalid == nil, err
}

// AddCopyCursors starts each new returner from now.
func (l *Ledger) AddCopyCursors(ctx context.Context, returners []string) error {
	_, err := l.openCursors(ctx, copyCursor, returners, func(string) bool { return false })
	return err
}

// DropCopyCursors forgets every returner but the given ones.
func (l *Ledger) DropCopyCursors(ctx context.Context, keep []string) error {
	_, err := l.openCursors(ctx, copyCursor, nil, func(stored string) bool {
		returner, _, ok := splitCopyCursor(stored)
		return ok && !slices.Contains(keep, returner)
	})
	return err
}

// copyCursor starts the names of a returner's rows among the cursors, where a reactor's is a pattern of tags.
// The returner's name follows, and in each row but its position a tab and what the number there is.
const copyCursor = "\treturner\t"

const (
	refusedRow = "refused"
	expiredRow = "expired"
	failingRow = "failing: " // the reason follows, and the number is the time
	maxReason  = 1000
)

func splitCopyCursor(reader string) (returner, row string, ok bool) {
	name, ok := strings.CutPrefix(reader, copyCursor)
	returner, row, _ = strings.Cut(name, "\t")
	return returner, row, ok
}

// Copy is where a returner stands.
type Copy struct {
	// Position is the last event that it has dealt with.
	Position int64
	// Refused and Expired count the records that it lacks.
	Refused, Expired int64
	// Failure is why it has been failing since a time, or "".
	Failure string
	Since   time.Time
}

type cursorRow struct {
	reader string
	number int64
}

func copyRows(r sqldb.Reader, returner string) ([]cursorRow, error) {
	rows, err := sqldb.All(r, `SELECT reader, last_event FROM cursors`, nil, func(c *cursorRow) []any { return []any{&c.reader, &c.number} })
	return slices.DeleteFunc(rows, func(c cursorRow) bool {
		name, _, ok := splitCopyCursor(c.reader)
		return !ok || name != returner
	}), err
}

// CopyOf returns where a returner stands.
func (l *Ledger) CopyOf(returner string) (c Copy, _ error) {
	rows, err := copyRows(l.db.Read(), returner)
	for _, stored := range rows {
		switch _, row, _ := splitCopyCursor(stored.reader); row {
		case "":
			c.Position = stored.number
		case refusedRow:
			c.Refused = stored.number
		case expiredRow:
			c.Expired = stored.number
		default:
			c.Failure, c.Since = strings.TrimPrefix(row, failingRow), time.UnixMilli(stored.number)
		}
	}
	return c, err
}

// SaveCopy stores where a returner stands, for every master to see.
func (l *Ledger) SaveCopy(ctx context.Context, returner string, c Copy) error {
	name := copyCursor + returner
	fresh := []cursorRow{{name, c.Position}, {name + "\t" + refusedRow, c.Refused}, {name + "\t" + expiredRow, c.Expired}}
	if c.Failure != "" {
		reason := strings.ToValidUTF8(strings.ReplaceAll(c.Failure[:min(len(c.Failure), maxReason)], "\x00", "?"), "?")
		fresh = append(fresh, cursorRow{name + "\t" + failingRow + reason, c.Since.UnixMilli()})
	}
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		stored, err := copyRows(tx.Reader, returner)
		for _, row := range stored {
			if !slices.Contains(fresh, row) {
				err = errors.Join(err, tx.Do(`DELETE FROM cursors WHERE reader = $1`, row.reader))
			}
		}
		for _, row := range fresh {
			if !slices.Contains(stored, row) {
				err = errors.Join(err, tx.Do(`INSERT INTO cursors (reader, last_event) VALUES ($1, $2)`, row.reader, row.number))
			}
		}
		return err
	})
}
