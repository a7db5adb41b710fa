package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// newer returns the candidate if the package is absent or older, and otherwise "".
func newer(db *inventory, name string, offers map[string]pkgdb.Offer) string {
	current, candidate := db.InstalledVersion(name), offers[db.Normalize(name)].Candidate
	if current != "" && db.CompareVersions(candidate, pkgdb.Newest(current)) <= 0 {
		return ""
	}
	return candidate
}

type latestArgs struct {
	selection
	installing
	WatchFlags bool `arg:"watch_flags" default:"true" doc:"For Portage."`
	foreign
}

var latest = decl.State[latestArgs]{
	Name: "pkg.latest", Doc: "Ensure that packages are installed, at the newest versions that the package manager would choose.",
	Plan: planLatest, Watch: planLatest,
}

func planLatest(ctx context.Context, h decl.Reader, a latestArgs) (decl.Plan, error) {
	if a.dueInState(ctx, h) {
		return a.afterRefresh(ctx, h, a.assess)
	}
	return a.assess(ctx, h)
}

func (a latestArgs) assess(ctx context.Context, h decl.Reader) (decl.Plan, error) {
	db, err := database(ctx, h)
	if err != nil {
		return decl.Plan{}, err
	}
	all, err := a.wants(db)
	if err != nil || len(all) == 0 {
		return decl.Satisfied("No packages to install provided"), err
	}
	offers, err := db.Offers(ctx, h.Reader, a.options(), all.names())
	if err != nil {
		return decl.Plan{}, err
	}
	var behind, current wants
	for _, name := range slices.Sorted(slices.Values(all.names())) {
		if candidate := newer(db, name, offers); candidate != "" {
			behind = append(behind, want{name, candidate})
		} else if version := db.InstalledVersion(name); version != "" {
			current = append(current, want{name, version})
		} else {
			return decl.Plan{}, decl.Missing("No information found for '%s'.", name)
		}
	}
	switch {
	case len(behind) > 0:
		return decl.Steps(a.step(behind, current)), nil
	case len(all) == 1:
		return decl.Satisfied("Package %s is already up-to-date", all[0].name), nil
	case len(all) > manyCurrent:
		return decl.Satisfied("All %d packages are up-to-date.", len(all)), nil
	}
	return decl.Satisfied("All packages are up-to-date (%s).", strings.Join(current.names(), ", ")), nil
}

// Salt's comments count the packages that are up to date once there are more than this.
const manyCurrent = 10

func (a latestArgs) step(behind, current wants) decl.Step {
	list := strings.Join(behind.names(), ", ")
	step := decl.Step{
		Would: "The following packages would be installed/upgraded: " + list,
		Did:   "The following packages were successfully installed/upgraded: " + list,
	}
	if len(current) > manyCurrent {
		step.Would += fmt.Sprintf("\n%d packages are already up-to-date", len(current))
		step.Did += fmt.Sprintf(" %d packages were already up-to-date ", len(current))
	} else if len(current) > 0 {
		var versions []string
		for _, w := range current {
			versions = append(versions, w.name+" ("+w.detail+")")
		}
		step.Would += "\nThe following packages are already up-to-date: " + strings.Join(versions, ", ")
		step.Did += " The following packages were already up-to-date: " + strings.Join(current.names(), ", ")
	}
	step.Do = func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		d, err := a.install(ctx, w, request{packages: behind})
		if report.Changes = d.installed(); err != nil {
			return fmt.Errorf("Problem encountered installing %s: %w", behind, err)
		}
		if _, failed := behind.split(func(w want) bool { return pkgdb.Newest(d.after.InstalledVersion(w.name)) == w.detail }); failed != nil {
			return fmt.Errorf("The following packages failed to update: %s", failed)
		}
		return nil
	}
	return step
}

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

type latestVersionArgs struct {
	Names []string `arg:"*" doc:"The packages."`
	refreshing
	repositories
	foreign
}

func (a latestVersionArgs) lookUp(ctx context.Context, w decl.Writer) (value.Value, error) {
	if err := a.refreshIfDue(ctx, w, a.repositories, true); err != nil {
		return nil, err
	}
	db, err := database(ctx, w.Reader())
	if err != nil {
		return nil, err
	}
	offers, err := db.Offers(ctx, w.Writer.Reader, a.options(), a.Names)
	versions := value.NewMap()
	for _, name := range a.Names {
		versions.Set(name, value.String(newer(db, name, offers)))
	}
	return oneOrAll(a.Names, versions), err
}

var latestVersion = decl.Action[latestVersionArgs, value.Value]{
	Name:   "pkg.latest_version",
	Doc:    "Fetch the index, and return the version that a package can be installed or upgraded to, or empty text. Several give a mapping.",
	Traits: decl.Traits{Aliases: []string{"pkg.available_version"}},
	Run: func(ctx context.Context, w decl.Writer, a latestVersionArgs) (value.Value, error) {
		return a.lookUp(ctx, w)
	},
}

type upgradeAvailableArgs struct {
	Name string `arg:"name,required" doc:"The package."`
	refreshing
	repositories
}

var upgradeAvailable = decl.Action[upgradeAvailableArgs, bool]{
	Name: "pkg.upgrade_available", Doc: "Fetch the index, and report whether it has a newer version of a package.",
	Run: func(ctx context.Context, w decl.Writer, a upgradeAvailableArgs) (bool, error) {
		found, err := latestVersionArgs{Names: []string{a.Name}, refreshing: a.refreshing, repositories: a.repositories}.lookUp(ctx, w)
		return value.Truthy(found), err
	},
}

type refreshArgs struct {
	ValidTime int  `arg:"cache_valid_time" default:"0" doc:"Do not fetch an index that is younger than this many seconds."`
	Failhard  bool `arg:"failhard" default:"false" doc:"Fail if any part cannot be fetched."`
	repositories
	foreign
}

var refreshDB = decl.Action[refreshArgs, value.Value]{
	Name: "pkg.refresh_db",
	Doc: "Fetch the package index. With apt, each part is True if it was fetched, None if it was current, and otherwise False. " +
		"With dnf, return True if there are updates, and otherwise None.",
	Run: func(ctx context.Context, w decl.Writer, a refreshArgs) (value.Value, error) {
		if !(refreshing{ValidTime: a.ValidTime}).due(ctx, w.Reader(), true) {
			return value.NewMap(), nil
		}
		refreshed, err := refresh(ctx, w, a.options())
		if a.Failhard && len(refreshed.Failed) > 0 {
			err = fmt.Errorf("cannot fetch %s", strings.Join(refreshed.Failed, ", "))
		}
		return refreshed.Summary, err
	},
}
