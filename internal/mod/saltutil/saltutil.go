// Package saltutil is Salt's saltutil module: a minion's own jobs, and what it keeps loaded.
package saltutil

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the saltutil functions and states.
func Module() decl.Module {
	return decl.Module{Name: "saltutil", Defs: append([]decl.Def{
		&running, &isRunning, &findJob, &signalJob, &termJob, &killJob, &termAllJobs, &killAllJobs,
		&refreshPillar, &refreshGrains, &refreshModules, &refreshBeacons, &refreshMatchers, &clearCache, &listExtmods,
		&runner, &wheel,
	}, syncDefs()...)}
}

var clearCache = decl.Action[decl.NoArgs, value.Value]{
	Name: "saltutil.clear_cache",
	Doc:  "Delete the files that were fetched from the master or downloaded. Backups, keys and the journal stay.",
	Run: func(_ context.Context, w decl.Writer, _ decl.NoArgs) (value.Value, error) {
		for _, name := range []string{"manifest", "blobs", "files", "extrn_files", "localfiles"} {
			if err := w.RemoveAll(filepath.Join(w.Config.CacheDir, name)); err != nil {
				return nil, fmt.Errorf("cannot clear the cache: %w", err)
			}
		}
		return value.Bool(true), nil
	},
}
