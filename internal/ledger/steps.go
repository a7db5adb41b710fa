package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
)

// Plan returns an orchestration's sealed plan, or nil if it has not been rendered.
func (l *Ledger) Plan(jid job.ID) (sealed []byte, err error) {
	_, err = l.db.Read().Get(`SELECT plan FROM plans WHERE jid = $1`, sqldb.Args(jid), &sealed)
	return sealed, err
}

// PutPlan stores an orchestration's sealed plan.
func (l *Ledger) PutPlan(ctx context.Context, jid job.ID, sealed []byte) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO plans (jid, plan) VALUES ($1, $2) ON CONFLICT DO NOTHING`, jid, sealed)
	})
}

// Step is how far one step of an orchestration has come.
type Step struct {
	// Resumed says that it was begun before.
	Resumed   bool
	Began     time.Time
	LastEvent int64
	Child     job.ID // the job that it started, if any
	Result    []byte // nil until it has ended
}

// BeginStep commits a step together with the job that it starts, if child is not nil. A
// step that was begun before is returned as it stands, and starts nothing.
func (l *Ledger) BeginStep(ctx context.Context, jid job.ID, name string, child *Order) (step Step, offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		if step, err = readStep(tx.Reader, jid, name); err != nil || step.Resumed {
			return err
		}
		step.Began = time.Now()
		if step.LastEvent, err = lastEvent(tx.Reader); err == nil && child != nil {
			offers, err = l.submit(tx, *child)
			step.Child = job.ID(child.Job.GetJid())
		}
		return errors.Join(err, tx.Do(`INSERT INTO steps (jid, name, began_at, last_event, child) VALUES ($1, $2, $3, $4, nullif($5, ''))`,
			jid, name, step.Began.UnixMilli(), step.LastEvent, step.Child))
	})
	return step, offers, err
}

// Step returns a step as it stands. Resumed is false if it has not been begun.
func (l *Ledger) Step(jid job.ID, name string) (Step, error) { return readStep(l.db.Read(), jid, name) }

func readStep(r sqldb.Reader, jid job.ID, name string) (step Step, err error) {
	step.Resumed, err = r.Get(`SELECT began_at, last_event, coalesce(child, ''), result FROM steps WHERE jid = $1 AND name = $2`,
		sqldb.Args(jid, name), millis{&step.Began}, &step.LastEvent, &step.Child, &step.Result)
	return step, err
}

// FinishStep stores a step's result.
func (l *Ledger) FinishStep(ctx context.Context, jid job.ID, name string, result []byte) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return tx.Do(`UPDATE steps SET result = $3 WHERE jid = $1 AND name = $2`, jid, name, result)
	})
}
