package pkg

import (
	"context"
	"errors"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// upgrading says how the whole machine is upgraded.
type upgrading struct {
	refreshing
	Dist decl.Opt[bool] `arg:"dist_upgrade" doc:"Also add and remove packages as need be. Only list_upgrades does by default."`
	repositories
	SkipVerify   bool `arg:"skip_verify" default:"false" doc:"Accept packages that are not signed."`
	NewConfig    bool `arg:"force_conf_new" default:"false" doc:"Replace configuration files that were edited."`
	Downgrades   bool `arg:"allow_downgrades" default:"false" doc:"Let apt downgrade packages."`
	DownloadOnly bool `arg:"download_only,alias=downloadonly" default:"false" doc:"Only fetch the packages into the cache."`
	Minimal      bool `arg:"minimal" default:"false" doc:"For dnf: go only as far as bug and security fixes need."`
	Obsoletes    bool `arg:"obsoletes" default:"true" doc:"For dnf: replace packages that others make obsolete."`
	foreign
}

func (u upgrading) options() pkgdb.Options {
	options := u.repositories.options()
	options.Unauthenticated, options.NewConfig, options.Downgrades = u.SkipVerify, u.NewConfig, u.Downgrades
	options.DownloadOnly, options.Dist, options.Minimal, options.NoObsoletes = u.DownloadOnly, u.Dist.Value, u.Minimal, !u.Obsoletes
	return options
}

func (u upgrading) simulate(ctx context.Context, h decl.Reader, only []string) ([]pkgdb.Change, error) {
	db, err := database(ctx, h)
	if err != nil {
		return nil, err
	}
	return db.Upgrades(ctx, h.Reader, u.options(), only)
}

func (u upgrading) upgrade(ctx context.Context, w decl.Writer, only []string) (*value.Map, error) {
	d, err := observe(ctx, w, func(db *inventory) error { return db.Upgrade(ctx, w.Writer, u.options(), only) })
	return d.installed(), err
}

type upgradeArgs struct {
	upgrading
	Name     string `arg:"name" doc:"Upgrade only this package."`
	Packages wants  `arg:"pkgs" doc:"Upgrade only these."`
}

var upgrade = decl.Action[upgradeArgs, *value.Map]{
	Name: "pkg.upgrade", Doc: "Fetch the index and upgrade every package. Return the old and new version of each that changed.",
	Run: func(ctx context.Context, w decl.Writer, a upgradeArgs) (*value.Map, error) {
		db, err := database(ctx, w.Reader())
		if err != nil {
			return nil, err
		}
		if len(a.Packages) == 0 && a.Name != "" {
			a.Packages = wants{{name: a.Name}}
		}
		only, err := a.Packages.checked(db, true)
		if only.anyDetail() {
			err = errors.New("pkg.upgrade takes no versions; use pkg.install")
		}
		if err != nil {
			return nil, err
		}
		if err := a.refreshIfDue(ctx, w, a.repositories, true); err != nil {
			return nil, err
		}
		return a.upgrade(ctx, w, only.names())
	},
}

var listUpgrades = decl.Action[upgrading, *value.Map]{
	Name: "pkg.list_upgrades", Doc: "Fetch the index, and return the version that an upgrade would give each package.",
	Run: func(ctx context.Context, w decl.Writer, a upgrading) (*value.Map, error) {
		if err := a.refreshIfDue(ctx, w, a.repositories, true); err != nil {
			return nil, err
		}
		a.Dist.Value = a.Dist.Or(true)
		changes, err := a.simulate(ctx, w.Reader(), nil)
		versions := value.NewMap()
		for _, change := range changes {
			if change.New != "" {
				versions.Set(change.Name, value.String(change.New))
			}
		}
		return versions, err
	},
}

type uptodateArgs struct {
	Name     string `arg:"name" doc:"Any name."`
	Packages wants  `arg:"pkgs" doc:"Upgrade only these, unless they are held."`
	upgrading
}

var uptodate = decl.State[uptodateArgs]{
	Name: "pkg.uptodate", Doc: "Ensure that every installed package is upgraded.",
	Plan: func(ctx context.Context, h decl.Reader, a uptodateArgs) (decl.Plan, error) {
		if a.due(ctx, h, false) {
			return a.afterRefresh(ctx, h, a.assess)
		}
		return a.assess(ctx, h)
	},
}

func (a uptodateArgs) assess(ctx context.Context, h decl.Reader) (decl.Plan, error) {
	satisfied := decl.Satisfied("System is already up-to-date")
	db, err := database(ctx, h)
	if err != nil {
		return satisfied, err
	}
	named, err := a.Packages.checked(db, true)
	only, _ := named.split(func(w want) bool { return db.Find(w.name).Installed() && !db.Find(w.name).Held() })
	if err != nil || len(named) > 0 && len(only) == 0 {
		return satisfied, err
	}
	changes, err := a.simulate(ctx, h, only.names())
	if err != nil || len(changes) == 0 {
		return satisfied, err
	}
	expected := value.NewMap()
	for _, change := range changes {
		expected.Set(change.Name, oldAndNew(db.InstalledVersion(change.Name), change.New))
	}
	return decl.Steps(decl.Step{
		Would: "System update will be performed", Did: "Upgrade ran successfully", Forecast: expected,
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) (err error) {
			report.Changes, err = a.upgrade(ctx, w, only.names())
			return err
		},
	}), nil
}
