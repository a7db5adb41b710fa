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

type removeArgs struct {
	selection
	matching
	foreign
}

// removal takes packages away, with or without their configuration files.
type removal struct{ purge bool }

func (r removal) words() (operation, done string) {
	if r.purge {
		return "purge", "purged"
	}
	return "remove", "removed"
}

func (r removal) leftToDo(db *inventory, m matching, w want) bool {
	p := db.Find(w.name)
	return p.Known() && (r.purge || !p.Removed()) && m.matches(db, p.Version, w.detail)
}

func (r removal) find(ctx context.Context, h decl.Reader, a removeArgs) (present, absent wants, err error) {
	db, err := database(ctx, h)
	if err != nil {
		return nil, nil, err
	}
	// Only names that are installed reach the package manager. As in Salt, any other is simply absent, also a glob.
	present, absent = a.given().split(func(w want) bool { return r.leftToDo(db, a.matching, w) })
	for _, w := range absent {
		if err := db.CheckName(w.name); err != nil {
			h.Log.Warn("nothing is removed for a name", "error", err)
		}
	}
	return present, absent, nil
}

func (r removal) do(ctx context.Context, w decl.Writer, m matching, packages wants) (*value.Map, error) {
	operation, _ := r.words()
	d, err := observe(ctx, w, func(db *inventory) error {
		var targets []pkgdb.Target
		for _, p := range packages {
			for _, version := range pkgdb.Versions(db.Find(p.name).Version) {
				if m.matches(db, version, p.detail) {
					targets = append(targets, pkgdb.Target{Name: p.name, Version: version})
				}
			}
		}
		if len(targets) == 0 {
			return nil
		}
		return db.Remove(ctx, w.Writer, pkgdb.Options{Purge: r.purge}, targets)
	})
	if err == nil {
		if left, _ := packages.split(func(w want) bool { return r.leftToDo(d.after, m, w) }); left != nil {
			err = fmt.Errorf("The following packages failed to %s: %s.", operation, left)
		}
	}
	if changes := d.installed(); !r.purge || err != nil && changes.Len() == 0 || d.before.isRPM() {
		return changes, err
	}
	return value.MapOf("installed", d.installed(), "removed", d.among(pkgdb.Package.Removed)), err
}

func (r removal) run(ctx context.Context, w decl.Writer, a removeArgs) (*value.Map, error) {
	present, _, err := r.find(ctx, w.Reader(), a)
	if err != nil || len(present) == 0 {
		return nil, err
	}
	return r.do(ctx, w, a.matching, present)
}

func (r removal) plan(ctx context.Context, h decl.Reader, a removeArgs) (decl.Plan, error) {
	present, absent, err := r.find(ctx, h, a)
	switch {
	case len(present) > 0:
	case r.purge:
		return decl.Satisfied("None of the targeted packages are installed or partially installed"), err
	case absent.anyDetail():
		return decl.Satisfied("All specified packages (matching specified versions) are already absent"), err
	default:
		return decl.Satisfied("All specified packages are already absent"), err
	}
	_, done := r.words()
	sorted := func(ws wants) string { return strings.Join(slices.Sorted(slices.Values(ws.names())), ", ") }
	step := decl.Step{
		Would: fmt.Sprintf("The following packages will be %s: %s.", done, sorted(present)), Forecast: forecast(present, done),
		Did: fmt.Sprintf("All targeted packages were %s.", done),
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) (err error) {
			report.Changes, err = r.do(ctx, w, a.matching, present)
			return err
		},
	}
	if len(absent) > 0 {
		step.Did = fmt.Sprintf("The following packages were not installed: %s The following packages were %s: %s.",
			sorted(absent), done, sorted(present))
	}
	return decl.Steps(step), nil
}

var remove = decl.Action[removeArgs, *value.Map]{
	Name: "pkg.remove", Doc: "Remove packages, and keep their configuration files.",
	Run: func(ctx context.Context, w decl.Writer, a removeArgs) (*value.Map, error) {
		return removal{}.run(ctx, w, a)
	},
}

var purge = decl.Action[removeArgs, *value.Map]{
	Name: "pkg.purge", Doc: "Remove packages with their configuration files.",
	Run: func(ctx context.Context, w decl.Writer, a removeArgs) (*value.Map, error) {
		return removal{purge: true}.run(ctx, w, a)
	},
}

func planRemoved(ctx context.Context, h decl.Reader, a removeArgs) (decl.Plan, error) {
	return removal{}.plan(ctx, h, a)
}

func planPurged(ctx context.Context, h decl.Reader, a removeArgs) (decl.Plan, error) {
	return removal{purge: true}.plan(ctx, h, a)
}

var removed = decl.State[removeArgs]{
	Name: "pkg.removed", Doc: "Ensure that packages are not installed.", Plan: planRemoved, Watch: planRemoved,
}

var purged = decl.State[removeArgs]{
	Name: "pkg.purged", Doc: "Ensure that packages and their configuration files are gone.", Plan: planPurged, Watch: planPurged,
}

type autoremoveArgs struct {
	ListOnly bool `arg:"list_only" default:"false" doc:"Only list them."`
	Purge    bool `arg:"purge" default:"false" doc:"Remove their configuration files too."`
}

var autoremove = decl.Action[autoremoveArgs, value.Value]{
	Name: "pkg.autoremove", Doc: "Remove the packages that were installed as dependencies and are no longer needed.",
	Run: func(ctx context.Context, w decl.Writer, a autoremoveArgs) (value.Value, error) {
		options := pkgdb.Options{Purge: a.Purge}
		if !a.ListOnly {
			d, err := observe(ctx, w, func(db *inventory) error { return db.Autoremove(ctx, w.Writer, options) })
			return d.installed(), err
		}
		db, err := database(ctx, w.Reader())
		if err != nil {
			return nil, err
		}
		changes, err := db.Unneeded(ctx, w.Writer.Reader, options)
		var names []string
		for _, change := range changes {
			names = append(names, change.Name)
		}
		slices.Sort(names)
		return value.Strings(names), err
	},
}
