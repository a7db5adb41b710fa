package minion

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/brine-cm/brine/internal/beacon"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/schedule"
	"github.com/brine-cm/brine/internal/table"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// tables keeps the daemon's scheduler and beacons in step with its
// configuration, its pillar and what jobs change. It serves decl.Daemon.
type tables struct {
	daemon    *daemon
	lifetime  context.Context // the daemon's, which beacons and jobs have however they are started
	scheduler *schedule.Scheduler
	beacons   *beacon.Set

	mu  sync.Mutex
	own map[decl.Table]*value.Map
	// pillar is the last that compiled, so that a slip in the pillar stops no job or beacon.
	pillar *value.Map
}

func newTables(ctx context.Context, d *daemon) *tables {
	return &tables{
		daemon: d, lifetime: ctx, scheduler: schedule.New(newScheduled(d), d.log), beacons: d.newBeacons(ctx),
		own: map[decl.Table]*value.Map{decl.ScheduleTable: d.config.Schedule, decl.BeaconTable: d.config.Beacons},
	}
}

func (t *tables) run(ctx context.Context) {
	if n := t.daemon.nodes[0]; n.link == nil {
		if _, err := n.Pillar(ctx); err != nil {
			t.daemon.log.Error("cannot read the pillar for its schedule", "error", err)
		}
	}
	t.apply()
	t.scheduler.Run(ctx)
}

// apply takes the pillar of the first master that has given one.
func (t *tables) apply() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.daemon.nodes {
		if pillar := n.pillar.Load(); pillar != nil && !t.daemon.hasLeft(n) {
			if !pillar.Has("_errors") {
				t.pillar = pillar
			}
			break
		}
	}
	entries := func(name decl.Table) *value.Map { return table.Join(t.pillar.Map(string(name)), t.own[name]) }
	grains, _ := t.daemon.Grains(t.lifetime) // loaded before the daemon started
	t.scheduler.Set(entries(decl.ScheduleTable), schedule.Whens(t.pillar, grains))
	t.beacons.Update(t.lifetime, entries(decl.BeaconTable))
}

func (t *tables) Table(_ context.Context, name decl.Table) (*value.Map, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return value.CopyMap(t.own[name]), nil
}

func (t *tables) SetTable(_ context.Context, name decl.Table, entries *value.Map) error {
	t.mu.Lock()
	t.own[name] = value.CopyMap(entries)
	t.mu.Unlock()
	t.apply()
	return nil
}

func (t *tables) RunScheduled(_ context.Context, name string) error {
	return t.scheduler.RunNow(t.lifetime, name)
}

func (t *tables) ScheduledTimes(_ context.Context, name string) (times decl.JobTimes, err error) {
	times.Last, times.Next, err = t.scheduler.Times(name)
	return times, err
}

// tableRequest is a call of decl.Daemon on the daemon's socket.
type tableRequest struct {
	Read    decl.Table `json:"read,omitempty"`
	Write   decl.Table `json:"write,omitempty"`
	Entries []byte     `json:"entries,omitempty"` // packed
	Run     string     `json:"run,omitempty"`
	Times   string     `json:"times,omitempty"`
}

type tableResponse struct {
	Entries []byte        `json:"entries,omitempty"` // packed
	Times   decl.JobTimes `json:"times,omitzero"`
}

func (t *tables) serve(ctx context.Context, r tableRequest) (answer tableResponse, err error) {
	var entries *value.Map
	switch {
	case r.Read != "":
		if entries, err = t.Table(ctx, r.Read); err == nil {
			answer.Entries, err = wire.Pack(entries)
		}
	case r.Write != "":
		if entries, err = wire.UnpackMap(r.Entries, wire.MaxUnpacked); err == nil {
			err = t.SetTable(ctx, r.Write, entries)
		}
	case r.Run != "":
		err = t.RunScheduled(ctx, r.Run)
	case r.Times != "":
		answer.Times, err = t.ScheduledTimes(ctx, r.Times)
	default:
		err = errors.New("the request names no table or job")
	}
	return answer, err
}

// remoteTables serves decl.Daemon in the minion's other processes.
type remoteTables struct{ config *config.Minion }

func (t remoteTables) ask(ctx context.Context, r tableRequest) (tableResponse, error) {
	answer, err := askDaemon(ctx, t.config, request{Tables: &r})
	return answer.Tables, err
}

func (t remoteTables) Table(ctx context.Context, name decl.Table) (*value.Map, error) {
	answer, err := t.ask(ctx, tableRequest{Read: name})
	if err != nil {
		return nil, err
	}
	return wire.UnpackMap(answer.Entries, wire.MaxUnpacked)
}

func (t remoteTables) SetTable(ctx context.Context, name decl.Table, entries *value.Map) error {
	packed, err := wire.Pack(entries)
	if err == nil && len(packed) > maxRequest/2 {
		err = fmt.Errorf("the minion's %s is %w for the daemon to take while it runs", name, wire.ErrTooLarge)
	}
	if err == nil {
		_, err = t.ask(ctx, tableRequest{Write: name, Entries: packed})
	}
	return err
}

func (t remoteTables) RunScheduled(ctx context.Context, name string) error {
	_, err := t.ask(ctx, tableRequest{Run: name})
	return err
}

func (t remoteTables) ScheduledTimes(ctx context.Context, name string) (decl.JobTimes, error) {
	answer, err := t.ask(ctx, tableRequest{Times: name})
	return answer.Times, err
}
