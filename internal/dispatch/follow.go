package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// A state may restart its minion, so one that drops out gets this long, beyond the job's timeout, to come back.
const restartSlack = 10 * time.Second

// Follow reports every target of a job, then each change, until none is open.
func (d *Dispatcher) Follow(ctx context.Context, jid job.ID, report func(*wire.TargetStatus) error) error {
	return d.follow(ctx, jid, true, report)
}

// FollowStates is Follow without reading what the minions returned.
func (d *Dispatcher) FollowStates(ctx context.Context, jid job.ID, report func(*wire.TargetStatus) error) error {
	return d.follow(ctx, jid, false, report)
}

func (d *Dispatcher) follow(ctx context.Context, jid job.ID, withResults bool, report func(*wire.TargetStatus) error) error {
	if _, err := d.ledger.Job(jid); err != nil && !errors.Is(err, sqldb.ErrUnavailable) {
		return err
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	open, revision := map[string]job.State{}, int64(0)
	for {
		changed := d.ledger.Changed()
		var targets []ledger.Target
		if err := sqldb.Outlast(ctx, func() (err error) {
			targets, err = d.ledger.Targets(jid, revision)
			return err
		}); err != nil {
			return err
		}
		for _, target := range targets {
			revision = max(revision, target.Revision)
			if open[target.Minion] = target.State; !target.State.Open() {
				delete(open, target.Minion)
			}
			if err := sqldb.Outlast(ctx, func() error { return d.reportTarget(jid, target, withResults, report) }); err != nil {
				return err
			}
		}
		if len(open) == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if err := d.reportSilent(jid, open, report); err != nil && !errors.Is(err, sqldb.ErrUnavailable) {
				return err
			}
		}
	}
}

func (d *Dispatcher) reportTarget(jid job.ID, target ledger.Target, withResult bool, report func(*wire.TargetStatus) error) (err error) {
	status := &wire.TargetStatus{Minion: target.Minion}
	if withResult && !target.State.Open() {
		if status.Result, err = d.ledger.Result(jid, target.Minion); err != nil {
			return err
		}
	}
	if status.Returned = status.GetResult() != nil; !status.GetReturned() {
		status.Result = &wire.Result{State: string(target.State), Retcode: int64(target.Retcode)}
	}
	return report(status)
}

// reportSilent speaks up only when nothing but silent minions is left to wait for.
func (d *Dispatcher) reportSilent(jid job.ID, open map[string]job.State, report func(*wire.TargetStatus) error) error {
	silent, err := d.ledger.Silent(jid, restartSlack)
	if len(silent) != len(open) {
		return err
	}
	for _, minion := range silent {
		if state, ok := open[minion]; ok && err == nil {
			err = report(&wire.TargetStatus{Minion: minion, Result: &wire.Result{State: string(state)}, Silent: true})
		}
	}
	return err
}
