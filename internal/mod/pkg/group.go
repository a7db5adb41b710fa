package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/dnf"
	"github.com/brine-cm/brine/internal/value"
)

func memberKinds() []string { return []string{"mandatory", "optional", "default", "conditional"} }

// findGroup looks a group up. With expand, the members of an environment are packages too.
func (r repositories) findGroup(ctx context.Context, h decl.Reader, name string, expand bool) (dnf.Group, error) {
	if rpm, err := UsesRPM(ctx, h); err != nil || !rpm {
		return dnf.Group{}, errors.Join(err, errors.New("groups of packages need dnf or yum"))
	}
	group, err := dnf.FindGroup(ctx, h.Reader, r.options(), name)
	if err != nil || !expand || !group.Environment {
		return group, err
	}
	for kind, names := range group.Members {
		var packages []string
		for _, name := range names {
			member, err := r.findGroup(ctx, h, name, false)
			if err != nil {
				return group, err
			}
			packages = slices.Concat(packages, member.Members["mandatory"], member.Members["default"])
		}
		group.Members[kind] = slices.Compact(slices.Sorted(slices.Values(packages)))
	}
	return group, nil
}

type groupArgs struct {
	Name   string `arg:"name,required" doc:"The group's name or id."`
	Expand bool   `arg:"expand" default:"false" doc:"List an environment's packages, and not its groups."`
	repositories
}

var groupInfo = decl.Query[groupArgs, *value.Map]{
	Name: "pkg.group_info", Doc: "Describe a group of packages.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a groupArgs) (*value.Map, error) {
		group, err := a.findGroup(ctx, h, a.Name, a.Expand)
		info := value.MapOf("type", "package group", "group", group.Name, "id", nil, "description", group.Description)
		if group.Environment {
			info.Set("type", value.String("environment group"))
		}
		if group.ID != "" {
			info.Set("id", value.String(group.ID))
		}
		for _, kind := range memberKinds() {
			info.Set(kind, value.Strings(group.Members[kind]))
		}
		return info, err
	},
}

var groupDiff = decl.Query[groupArgs, *value.Map]{
	Name: "pkg.group_diff", Doc: "List which of a group's packages are installed, and which are not.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a groupArgs) (*value.Map, error) {
		group, err := a.findGroup(ctx, h, a.Name, true)
		if err != nil {
			return nil, err
		}
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		diff := value.NewMap()
		for _, kind := range memberKinds() {
			in, missing := named(group.Members[kind]).split(func(w want) bool { return db.Find(w.name).Installed() })
			diff.Set(kind, value.MapOf("installed", in.names(), "not installed", missing.names()))
		}
		return diff, nil
	},
}

func named(names []string) wants {
	ws := make(wants, len(names))
	for i, name := range names {
		ws[i].name = name
	}
	return ws
}

type groupInstallArgs struct {
	Name    value.Value `arg:"name,required" doc:"The group's name or id. The function takes several."`
	Skip    decl.Names  `arg:"skip" doc:"Default packages to leave out."`
	Include decl.Names  `arg:"include" doc:"Further packages, such as optional ones."`
	installing
	foreign
}

// missing returns the packages that are to be installed. As dnf does, it passes over members that no repository has.
func (a groupInstallArgs) missing(ctx context.Context, h decl.Reader, groups []string) (wants, error) {
	var members []string
	for _, name := range groups {
		group, err := a.findGroup(ctx, h, name, true)
		if err != nil {
			return nil, decl.Missing("An error was encountered while installing/updating group '%s': %v.", name, err)
		}
		for _, skipped := range a.Skip {
			if slices.Contains(group.Members["mandatory"], skipped) {
				return nil, fmt.Errorf("The following mandatory packages cannot be skipped: %s", skipped)
			}
		}
		members = slices.Concat(members, group.Members["mandatory"], group.Members["default"])
	}
	db, err := database(ctx, h)
	if err != nil {
		return nil, err
	}
	all, err := named(slices.Concat(members, a.Include)).checked(db, true)
	if err != nil {
		return nil, err
	}
	absent, _ := all.split(func(w want) bool { return !db.Find(w.name).Installed() && !slices.Contains(a.Skip, w.name) })
	offers, err := db.Offers(ctx, h.Reader, a.options(), absent.names())
	missing, _ := absent.split(func(w want) bool { return offers[w.name].Candidate != "" || slices.Contains(a.Include, w.name) })
	return missing, err
}

var groupInstall = decl.Action[groupInstallArgs, *value.Map]{
	Name: "pkg.group_install", Doc: "Install the mandatory and default packages of groups.", Traits: decl.Traits{Aliases: []string{"pkg.groupinstall"}},
	Run: func(ctx context.Context, w decl.Writer, a groupInstallArgs) (*value.Map, error) {
		if err := a.refreshIfDue(ctx, w, a.repositories, false); err != nil {
			return nil, err
		}
		missing, err := a.missing(ctx, w.Reader(), value.CommaList(a.Name))
		if err != nil {
			return nil, err
		}
		d, err := a.install(ctx, w, request{packages: missing})
		return d.installed(), err
	},
}

var groupInstalled = decl.State[groupInstallArgs]{
	Name: "pkg.group_installed", Doc: "Ensure that the mandatory and default packages of a group are installed.",
	Plan: func(ctx context.Context, h decl.Reader, a groupInstallArgs) (decl.Plan, error) {
		if a.due(ctx, h, false) {
			return a.afterRefresh(ctx, h, a.assess)
		}
		return a.assess(ctx, h)
	},
}

func (a groupInstallArgs) assess(ctx context.Context, h decl.Reader) (decl.Plan, error) {
	name := value.Str(a.Name)
	missing, err := a.missing(ctx, h, []string{name})
	if err != nil || len(missing) == 0 {
		return decl.Satisfied("Group '%s' is already installed", name), err
	}
	return decl.Steps(decl.Step{
		Would: fmt.Sprintf("Group '%s' would be installed", name), Did: fmt.Sprintf("Group '%s' was installed", name),
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			d, err := a.install(ctx, w, request{packages: missing})
			if report.Changes = d.installed(); err != nil {
				return fmt.Errorf("Problem encountered installing group '%s': %w", name, err)
			}
			if _, failed := missing.split(func(w want) bool { return d.after.Find(w.name).Installed() }); failed != nil {
				return fmt.Errorf("Failed to install the following packages: %s", failed)
			}
			return nil
		},
	}), nil
}
