package ledger

import (
	"context"
	"strings"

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

// OpenCopyCursors is OpenCursors for returners.
func (l *Ledger) OpenCopyCursors(ctx context.Context, returners []string) (map[string]int64, error) {
	return l.openCursors(ctx, copyCursor, returners, isCopyCursor)
}

// CopyCursor returns the last event that a returner is known to have dealt with.
func (l *Ledger) CopyCursor(returner string) (event int64, err error) {
	_, err = l.db.Read().Get(`SELECT last_event FROM cursors WHERE reader = $1`, sqldb.Args(copyCursor+returner), &event)
	return event, err
}

// MoveCopyCursor notes that a returner has dealt with the events up to one.
func (l *Ledger) MoveCopyCursor(ctx context.Context, returner string, event int64) error {
	_, err := l.React(ctx, copyCursor+returner, event, nil)
	return err
}
