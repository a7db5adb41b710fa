package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/sqldb"
)

// OpenCursors returns the last event that each reader has dealt with. A new
// reader starts from now, and one that is not listed is forgotten.
func (l *Ledger) OpenCursors(ctx context.Context, readers []string) (map[string]int64, error) {
	return l.openCursors(ctx, "", readers, func(stored string) bool {
		return !strings.HasPrefix(stored, copyCursor) && !slices.Contains(readers, stored)
	})
}

func (l *Ledger) openCursors(ctx context.Context, prefix string, readers []string, forget func(string) bool) (positions map[string]int64, err error) {
	positions = map[string]int64{}
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		last, err1 := lastEvent(tx.Reader)
		stored, err2 := sqldb.Column[string](tx.Reader, `SELECT reader FROM cursors`)
		err := errors.Join(err1, err2)
		for _, reader := range stored {
			if forget(reader) {
				err = errors.Join(err, tx.Do(`DELETE FROM cursors WHERE reader = $1`, reader))
			}
		}
		for _, reader := range readers {
			var position int64
			_, upsertErr := tx.Get(`INSERT INTO cursors (reader, last_event) VALUES ($1, $2)
				ON CONFLICT (reader) DO UPDATE SET reader = $1 RETURNING last_event`, sqldb.Args(prefix+reader, last), &position)
			positions[reader], err = position, errors.Join(err, upsertErr)
		}
		return err
	})
	return positions, err
}

// React moves a reader's cursor to an event, and commits the jobs that answer it, so that they happen once.
func (l *Ledger) React(ctx context.Context, reader string, event int64, orders []Order) (offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		moved, err := tx.Exec(`UPDATE cursors SET last_event = $2 WHERE reader = $1 AND last_event < $2`, reader, event)
		for _, order := range orders {
			if moved == 0 || err != nil {
				break
			}
			var due []Offer
			due, err = l.submit(tx, order)
			offers = append(offers, due...)
		}
		return err
	})
	return offers, err
}
