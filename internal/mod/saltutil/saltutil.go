// Package saltutil is Salt's saltutil module: a minion's own jobs, and what it keeps loaded.
package saltutil

import "github.com/brine-cm/brine/internal/decl"

// Module returns the saltutil functions and states.
func Module() decl.Module {
	return decl.Module{Name: "saltutil", Defs: append([]decl.Def{
		&running, &isRunning, &findJob, &signalJob, &termJob, &killJob, &termAllJobs, &killAllJobs,
		&refreshPillar, &refreshGrains, &refreshModules, &refreshBeacons, &refreshMatchers, &clearCache, &listExtmods,
		&runner, &wheel,
	}, syncDefs()...)}
}
