package pkg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// newest is the version that stands for the package manager's candidate.
const newest = "latest"

type installedArgs struct {
	sourced
	installing
	AllowUpdates    bool           `arg:"allow_updates" default:"false" doc:"Accept a version that is newer than the wanted one."`
	Hold            decl.Opt[bool] `arg:"hold" doc:"Hold the packages at their versions, or release them."`
	Capabilities    bool           `arg:"resolve_capabilities" default:"false" doc:"Accept a package that provides the name."`
	SkipSuggestions bool           `arg:"skip_suggestions" default:"false" doc:"For Portage."`
	Verify          value.Value    `arg:"pkg_verify" doc:"Refused with RPM, and without effect with apt."`
	foreign
}

var installed = decl.State[installedArgs]{
	Name: "pkg.installed", Doc: "Ensure that packages are installed, at the given versions. The version 'latest' is the package manager's candidate.",
	Plan: planInstalled, Watch: planInstalled,
}

func planInstalled(ctx context.Context, h decl.Reader, a installedArgs) (decl.Plan, error) {
	a.orNewer = a.AllowUpdates
	wantsNewest := a.Version == newest || slices.ContainsFunc(a.Packages.Value, func(w want) bool { return w.detail == newest })
	if wantsNewest && a.dueInState(ctx, h) {
		a.Refresh = decl.Some(false)
		return a.afterRefresh(ctx, h, a.assess)
	}
	return a.assess(ctx, h)
}

// installation is what pkg.installed has found to do.
type installation struct {
	installedArgs
	all               request
	missing, in, hold wants // to be installed; installed already; to be held or released
}

func (a installedArgs) assess(ctx context.Context, h decl.Reader) (decl.Plan, error) {
	db, err := database(ctx, h)
	if err != nil {
		return decl.Plan{}, err
	}
	if db.isRPM() && value.Truthy(a.Verify) {
		return decl.Plan{}, errors.New("pkg_verify is not supported")
	}
	n := installation{installedArgs: a}
	if n.all, err = a.request(db); err != nil || len(n.all.packages) == 0 {
		return decl.Satisfied("No packages to install provided"), err
	}
	if err := n.pinNewest(ctx, h, db); err != nil {
		return decl.Plan{}, err
	}
	if n.in, n.missing, err = n.sort(ctx, h, db); err != nil {
		return decl.Plan{}, err
	}
	n.hold = n.misheld(db)
	if len(n.missing) == 0 && len(n.hold) == 0 && !n.Reinstall {
		return decl.Plan{Comment: n.satisfied()}, nil
	}
	return decl.Steps(n.step()), nil
}

func (n installation) pinNewest(ctx context.Context, h decl.Reader, db *inventory) error {
	floating, _ := n.all.packages.split(func(w want) bool { return w.detail == newest })
	offers, err := db.Offers(ctx, h.Reader, n.options(), floating.names())
	for i, w := range n.all.packages {
		if candidate := offers[w.name].Candidate; w.detail == newest {
			n.all.packages[i].detail = candidate
		}
	}
	return err
}

// sort divides the packages into those that are as wanted and those that are not.
func (n installation) sort(ctx context.Context, h decl.Reader, db *inventory) (in, missing wants, err error) {
	in, missing = n.all.packages.split(func(w want) bool {
		current := db.InstalledVersion(w.name)
		switch {
		case current == "":
			return n.Capabilities && w.detail == "" && db.Provider(w.name) != ""
		case !n.all.fromFiles:
			return n.matches(db, current, w.detail)
		}
		offered, fault := n.fileVersion(ctx, h, db, w)
		err = errors.Join(err, fault)
		return n.matches(db, current, offered)
	})
	return in, missing, err
}

func (n installation) fileVersion(ctx context.Context, h decl.Reader, db *inventory, w want) (string, error) {
	path, err := n.fetch(ctx, h, w.detail)
	if errors.Is(err, fs.ErrNotExist) {
		return "", decl.Missing("package %s: %v", w.name, err)
	} else if err != nil {
		return "", fmt.Errorf("package %s: %w", w.name, err)
	}
	return db.FileVersion(ctx, h.Reader, path)
}

func (n installation) misheld(db *inventory) wants {
	wrong, _ := n.all.packages.split(func(w want) bool {
		p := db.Find(w.name)
		return n.Hold.Set && p.Installed() && p.Held() != n.Hold.Value
	})
	return wrong
}

func (n installation) satisfied() string {
	comment := "All specified packages are already installed"
	if n.all.packages.anyDetail() && !n.all.fromFiles {
		comment += " and are at the desired version"
	}
	if !n.Hold.Set {
		return comment
	}
	return strings.Join(append([]string{comment + "."}, n.holdComments()...), "\n")
}

func (n installation) holdComments() (comments []string) {
	for _, w := range n.all.packages {
		if n.Hold.Set {
			comments = append(comments, holdComment(w.name, n.Hold.Value, slices.Contains(n.hold, w)))
		}
	}
	return comments
}

func (n installation) targets() wants {
	if n.Reinstall {
		return n.all.packages
	}
	return n.missing
}

func (n installation) step() decl.Step {
	var would []string
	say := func(ws wants, verb string) {
		if len(ws) > 0 {
			would = append(would, "The following packages would be "+verb+": "+strings.Join(ws.names(), ", "))
		}
	}
	say(n.missing, "installed/updated")
	if n.Reinstall {
		say(n.in, "reinstalled")
	}
	say(n.hold, holdVerb(n.Hold.Value))
	changes := forecast(n.targets(), "installed")
	n.noteHolds(changes)
	return decl.Step{Would: strings.Join(would, "\n"), Forecast: changes, Do: n.do}
}

func (n installation) noteHolds(changes *value.Map) {
	for _, w := range n.hold {
		if !changes.Has(w.name) {
			changes.Set(w.name, holdChange(n.Hold.Value))
		}
	}
}

func (n installation) do(ctx context.Context, w decl.Writer, report *decl.Report) error {
	if len(n.targets()) > 0 && !n.all.fromFiles && n.dueInState(ctx, w.Reader()) {
		if _, err := refresh(ctx, w, n.repositories.options()); err != nil {
			return err
		}
	}
	d, err := n.install(ctx, w, request{packages: n.targets(), fromFiles: n.all.fromFiles})
	if report.Changes = d.installed(); err != nil {
		return fmt.Errorf("Problem encountered installing %s: %w", n.show(n.targets()), err)
	}
	report.Changes = n.changes(d, n.targets())
	if err := n.verify(d.after); err != nil {
		return err
	}
	n.hold = n.misheld(d.after)
	if err := d.after.SetHold(ctx, w.Writer, n.Hold.Value, n.hold.names()); err != nil {
		return err
	}
	n.noteHolds(report.Changes)
	report.Comment = n.summary()
	return nil
}

// verify does not take the package manager's success on trust: it installs another package for a virtual one, and may skip some.
func (n installation) verify(db *inventory) error {
	var faults []error
	for _, w := range n.all.packages {
		switch current := db.InstalledVersion(w.name); {
		case current != "" && (n.all.fromFiles || n.matches(db, current, w.detail)):
		case current != "":
			faults = append(faults, fmt.Errorf("%s failed to install: its version is %s", w, current))
		case db.Provider(w.name) == "":
			faults = append(faults, fmt.Errorf("%s failed to install: afterwards there is no package by that name", w.name))
		case !n.Capabilities:
			faults = append(faults, fmt.Errorf("%s is a virtual package that %s provides: name that, or set resolve_capabilities",
				w.name, db.Provider(w.name)))
		}
	}
	return errors.Join(faults...)
}

// show leaves out the addresses of files, which may hold passwords.
func (n installation) show(ws wants) string {
	if n.all.fromFiles {
		return strings.Join(ws.names(), ", ")
	}
	return ws.String()
}

// Salt's comments count the packages once their list passes this length.
const longList = 20

func (n installation) summary() string {
	if len(n.targets()) == 0 {
		return n.satisfied()
	}
	var lines []string
	switch list := n.show(n.missing); {
	case len(list) >= longList:
		lines = append(lines, counted(len(n.missing))+" installed/updated.")
	case list != "":
		lines = append(lines, "The following packages were installed/updated: "+list)
	}
	switch {
	case n.Reinstall:
		for _, w := range n.in {
			lines = append(lines, "Package "+w.name+" was reinstalled.")
		}
	case len(n.in) > longList:
		lines = append(lines, counted(len(n.in))+" already installed")
	case len(n.in) > 0:
		lines = append(lines, "The following packages were already installed: "+n.show(n.in))
	}
	return strings.Join(append(lines, n.holdComments()...), "\n")
}

func counted(packages int) string {
	if packages == 1 {
		return "1 targeted package was"
	}
	return fmt.Sprintf("%d targeted packages were", packages)
}
