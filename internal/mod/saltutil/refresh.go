package saltutil

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/decl"
)

type refreshPillarArgs struct {
	Wait       bool    `arg:"wait" default:"false" doc:"Fail if the refresh takes longer than timeout. Brine waits for it either way."`
	Timeout    float64 `arg:"timeout" default:"30" doc:"How many seconds to allow with wait."`
	CleanCache bool    `arg:"clean_cache" default:"true" doc:"Has no effect, because Brine always compiles afresh."`
}

var refreshPillar = decl.Action[refreshPillarArgs, bool]{
	Name:   "saltutil.refresh_pillar",
	Doc:    "Compile the pillar anew, for the minion's functions and for targeting.",
	Traits: decl.Traits{Place: decl.InDaemon, Aliases: []string{"saltutil.pillar_refresh"}},
	Run: func(ctx context.Context, w decl.Writer, a refreshPillarArgs) (bool, error) {
		if a.Wait && a.Timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Duration(a.Timeout*float64(time.Second)))
			defer cancel()
		}
		return true, reloadPillar(ctx, w)
	},
}

type refreshGrainsArgs struct {
	RefreshPillar bool `arg:"refresh_pillar" default:"true" doc:"Refresh the pillar even if no grain has changed."`
	CleanCache    bool `arg:"clean_pillar_cache" default:"false" doc:"Has no effect, because Brine always compiles afresh."`
}

var refreshGrains = decl.Action[refreshGrainsArgs, bool]{
	Name:   "saltutil.refresh_grains",
	Doc:    "Collect the grains anew.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a refreshGrainsArgs) (bool, error) {
		return true, reloadGrains(ctx, w, a.RefreshPillar)
	},
}

type refreshModulesArgs struct {
	Async bool `arg:"async" default:"true" doc:"Has no effect, because Brine always waits."`
}

var refreshModules = decl.Action[refreshModulesArgs, bool]{
	Name:   "saltutil.refresh_modules",
	Doc:    "Collect the grains anew, and load the Python modules again.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, _ refreshModulesArgs) (bool, error) {
		w.Registry.Reload()
		return true, reloadGrains(ctx, w, false)
	},
}

var refreshBeacons = decl.Action[decl.NoArgs, bool]{
	Name:   "saltutil.refresh_beacons",
	Doc:    "Refresh the pillar, and so the beacons that it sets.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (bool, error) {
		return true, reloadPillar(ctx, w)
	},
}

var refreshMatchers = decl.Query[decl.NoArgs, bool]{
	Name: "saltutil.refresh_matchers",
	Doc:  "Return True. The matchers are built in, and need no loading.",
	Run:  func(context.Context, decl.Reader, decl.NoArgs) (bool, error) { return true, nil },
}

func reloadGrains(ctx context.Context, w decl.Writer, andPillar bool) error {
	if err := w.Node.Refresh(ctx, decl.RefreshGrains); err != nil {
		return err
	}
	if w.From == decl.FromCommandLine {
		w.SetGrains(nil)
	}
	if andPillar {
		return reloadPillar(ctx, w)
	}
	return nil
}

// reloadPillar leaves a state run its own pillar, which may have come from the command line.
func reloadPillar(ctx context.Context, w decl.Writer) error {
	if w.From == decl.FromCommandLine {
		w.SetPillar(nil)
	}
	return w.Node.Refresh(ctx, decl.RefreshPillar)
}
