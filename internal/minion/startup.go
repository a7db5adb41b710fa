package minion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// startUnasked starts what the daemon does without being sent a job.
func (d *daemon) startUnasked(ctx context.Context) {
	d.tasks.Go(func() { d.tables.run(ctx) })
	if every := time.Duration(d.config.GrainsRefreshMinutes) * time.Minute; every > 0 {
		d.tasks.Go(func() { d.refreshGrainsEvery(ctx, every) })
	}
	if len(d.sessions) == 0 {
		d.runStartupStates(ctx, d.nodes[0])
	}
}

func (d *daemon) refreshGrainsEvery(ctx context.Context, every time.Duration) {
	for pause.For(ctx, every); ctx.Err() == nil; pause.For(ctx, every) {
		if err := d.handle(ctx, request{Refresh: decl.RefreshGrains}); err != nil && ctx.Err() == nil {
			d.log.Warn("cannot refresh the grains", "error", err)
		}
	}
}

// runStartupStates does nothing after its first call.
func (d *daemon) runStartupStates(ctx context.Context, n *node) {
	if !value.Truthy(d.config.StartupStates) || d.startedUp.Swap(true) {
		return
	}
	spec, err := startupJob(d.config, d.user())
	if err != nil {
		d.log.Error(d.config.Errorf("startup_states", "%w", err).Error())
		return
	}
	key, err := d.launchOwn(ctx, n, spec, true)
	if err != nil {
		d.log.Error("cannot run the startup states", "error", err)
		return
	}
	// Not one of the daemon's tasks, because the job may outlive it.
	go d.settleOwn("startup_states", key)
}

func startupJob(c *config.Minion, user string) (*wire.Job, error) {
	args := value.Args{Named: value.MapOf("queue", true)}
	kind := value.Str(c.StartupStates)
	switch {
	case kind == "highstate":
	case kind == "sls" && len(c.SLSList) > 0:
		args.Positional = []value.Value{value.Strings(c.SLSList)}
	case kind == "top" && c.TopFile != "":
		args.Positional = []value.Value{value.String(c.TopFile)}
	case kind == "sls" || kind == "top":
		return nil, errors.New("sls needs sls_list, and top needs top_file")
	default:
		return nil, fmt.Errorf("must be highstate, sls or top, not '%s'", kind)
	}
	return ownJob(c, user, "state."+kind, args)
}

// startGrains packs the grains that start_event_grains names.
func (d *daemon) startGrains(ctx context.Context) []byte {
	if len(d.config.StartEventGrains) == 0 {
		return nil
	}
	grains, _ := d.Grains(ctx) // loaded before the daemon started
	picked := value.NewMap()
	for _, name := range d.config.StartEventGrains {
		if v, ok := grains.Lookup(name); ok {
			picked.Set(name, v)
		}
	}
	packed, _ := wire.Pack(picked) // all of them were packed for the pillar a moment ago
	return packed
}
