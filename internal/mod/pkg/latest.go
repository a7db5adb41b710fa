package pkg

import (
	"context"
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
