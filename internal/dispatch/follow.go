package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/wire"
)

// A state may restart its minion, so one that drops out gets this long, beyond the job's timeout, to come back.
const restartSlack = 10 * time.Second

const (
	// Results up to smallResult are read a page at a time, and larger ones one by one.
	resultPage  = 250
	smallResult = 16 << 10
	// Finding what has changed means reading all of a job's targets. So, after news, a follower rests this long for each that is still open.
	restPerTarget = 20 * time.Microsecond
)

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
		}
		for page := range slices.Chunk(targets, resultPage) {
			if err := d.reportTargets(ctx, jid, page, withResults, report); err != nil {
				return err
			}
		}
		if len(open) == 0 {
			return nil
		}
		if len(targets) > 0 && len(open) > resultPage {
			time.Sleep(time.Duration(len(open)) * restPerTarget)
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

func (d *Dispatcher) reportTargets(ctx context.Context, jid job.ID, targets []ledger.Target, withResults bool, report func(*wire.TargetStatus) error) error {
	hasResult := func(t ledger.Target) bool { return withResults && !t.State.Open() }
	var ended []string
	for _, target := range targets {
		if hasResult(target) {
			ended = append(ended, target.Minion)
		}
	}
	var small map[string]*wire.Result
	if err := sqldb.Outlast(ctx, func() (err error) {
		small, err = d.ledger.SmallResults(jid, ended, smallResult)
		return err
	}); err != nil {
		return err
	}
	for _, target := range targets {
		status := &wire.TargetStatus{Minion: target.Minion, Result: small[target.Minion]}
		if status.GetResult() == nil && hasResult(target) {
			if err := sqldb.Outlast(ctx, func() (err error) {
				status.Result, err = d.ledger.Result(jid, target.Minion)
				return err
			}); err != nil {
				return err
			}
		}
		if status.Returned = status.GetResult() != nil; !status.GetReturned() {
			status.Result = &wire.Result{State: string(target.State), Retcode: int64(target.Retcode)}
		}
		if err := report(status); err != nil {
			return err
		}
	}
	return nil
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
