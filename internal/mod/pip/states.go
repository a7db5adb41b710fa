package pip

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type nameArg struct {
	Name string `arg:"name,required" doc:"The package, unless others are named."`
}

type installedArgs struct {
	nameArg
	Installation
	Repo string `arg:"repo,unsupported" doc:"Give the address as the name."`
}

var installedState = decl.State[installedArgs]{
	Name: "pip.installed",
	Doc:  "Ensure that Python packages are installed.",
	Plan: func(ctx context.Context, h decl.Reader, a installedArgs) (decl.Plan, error) {
		have, err := a.present(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		if len(a.Requirements)+len(a.Editable) > 0 {
			return decl.Steps(a.fileStep()), nil
		}
		wanted := slices.Concat(a.Packages, program.If(a.Packages == nil, a.Name))
		var present, would []string
		a.Packages = nil
		for _, text := range wanted {
			name, specifiers := parseRequirement(text)
			d, found := find(have, name)
			if found && satisfies(d.Version, specifiers) && !a.ForceReinstall && !a.IgnoreInstalled && !a.Upgrade {
				present = append(present, "Python package "+program.Redact(text)+" was already installed")
				continue
			}
			a.Packages, would = append(a.Packages, text), append(would, "Python package "+program.Redact(text)+" is set to be installed")
		}
		if len(a.Packages) == 0 {
			return decl.Satisfied("%s", strings.Join(append(present, "All specified packages are already installed"), "\n")), nil
		}
		return decl.Steps(a.packageStep(would, present)), nil
	},
}

func (a installedArgs) fileStep() decl.Step {
	files := strings.Join(a.Requirements, ", ")
	would, did, key := "Requirements file '"+files+"' will be processed.", "Successfully processed requirements file "+files+".", "requirements"
	if files == "" {
		project := program.Redact(strings.Join(a.Editable, ", "))
		would, did, key = "Package will be installed in editable mode (i.e. setuptools \"develop mode\") from "+project+".",
			"Package successfully installed from VCS checkout "+project+".", "editable"
	}
	return decl.Step{Would: would, Did: did, Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		come, _, err := a.Run(ctx, w)
		if len(come) > 0 || a.ForceReinstall && err == nil {
			report.Changes = value.MapOf(key, true)
		} else {
			report.Comment = "Requirements were already installed."
		}
		return err
	}}
}

func (a installedArgs) packageStep(would, present []string) decl.Step {
	return decl.Step{Would: strings.Join(would, "\n"), Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		come, _, failed := a.Run(ctx, w)
		have, err := a.present(ctx, w.Reader())
		report.Changes = value.NewMap()
		for _, text := range a.Packages {
			name, _ := parseRequirement(text)
			switch d, found := find(have, name); {
			case !found && failed == nil: // only pip knows its name
				for _, pin := range come {
					report.Changes.Set(pin, value.String("Installed"))
				}
			case slices.Contains(come, d.Name+"=="+d.Version), failed == nil && (a.ForceReinstall || a.IgnoreInstalled):
				report.Changes.Set(name+"=="+d.Version, value.String("Installed"))
			default:
				present = append(present, "Python package "+program.Redact(text)+" was already installed")
			}
		}
		summary := "All packages were successfully installed"
		if report.Changes.Len() == 0 {
			summary = "All specified packages are already installed and up-to-date"
		}
		report.Comment = strings.Join(append(present, summary), "\n")
		return cmp.Or(failed, err)
	}}
}

type removedArgs struct {
	nameArg
	Request
}

var removedState = decl.State[removedArgs]{
	Name: "pip.removed",
	Doc:  "Ensure that a Python package is not installed.",
	Plan: func(ctx context.Context, h decl.Reader, a removedArgs) (decl.Plan, error) {
		have, err := a.installed(ctx, h)
		changes := value.NewMap()
		names := slices.DeleteFunc(slices.Concat(a.Packages, program.If(a.Packages == nil, a.Name)), func(text string) bool {
			name, _ := parseRequirement(text)
			_, found := find(have, name)
			return !found
		})
		if a.Packages = names; len(names) == 0 {
			return decl.Satisfied("Package is not installed."), err
		}
		for _, name := range names {
			changes.Set(name, value.String("Removed"))
		}
		return decl.Steps(decl.Step{
			Would: "Package " + strings.Join(names, ", ") + " is set to be removed", Forecast: value.NewMap(),
			Did: "Package was successfully removed.", Changes: changes,
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return failure(a.uninstall(ctx, w)) },
		}), nil
	},
}

type uptodateArgs struct {
	nameArg
	Environment
}

var uptodateState = decl.State[uptodateArgs]{
	Name: "pip.uptodate",
	Doc:  "Ensure that every Python package is at its newest version.",
	Plan: func(ctx context.Context, h decl.Reader, a uptodateArgs) (decl.Plan, error) {
		if outdated, err := a.list(ctx, h, "--outdated"); len(outdated) == 0 {
			return decl.Satisfied("System is already up-to-date."), err
		}
		return decl.Steps(decl.Step{
			Would: "System update will be performed", Did: "Upgrade successful.",
			Do: func(ctx context.Context, w decl.Writer, report *decl.Report) (err error) {
				report.Changes, err = upgrade(ctx, w, a.Environment)
				return err
			},
		}), nil
	},
}
