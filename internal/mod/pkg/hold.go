package pkg

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/dnf"
	"github.com/brine-cm/brine/internal/value"
)

func holdVerb(hold bool) string {
	if hold {
		return "held"
	}
	return "unheld"
}

func holdChange(hold bool) *value.Map {
	if hold {
		return oldAndNew("install", "hold")
	}
	return oldAndNew("hold", "install")
}

func holdComment(name string, hold, changed bool) string {
	switch {
	case hold && changed:
		return "Package " + name + " is now being held."
	case hold:
		return "Package " + name + " is already set to be held."
	case changed:
		return "Package " + name + " is no longer being held."
	}
	return "Package " + name + " is already set not to be held."
}

func holdResult(name string, hold, changed bool) *value.Map {
	changes := value.NewMap()
	if changed {
		changes = holdChange(hold)
	}
	return value.MapOf("name", name, "changes", changes, "result", true, "comment", holdComment(name, hold, changed))
}

type holdArgs struct {
	sourced
	foreign
}

func (a holdArgs) set(ctx context.Context, w decl.Writer, hold bool) (*value.Map, error) {
	db, err := database(ctx, w.Reader())
	if err != nil {
		return nil, err
	}
	r, err := a.request(db)
	if err != nil {
		return nil, err
	}
	results := value.NewMap()
	wrong, _ := r.packages.split(func(p want) bool { return db.Find(p.name).Held() != hold })
	for _, p := range r.packages {
		results.Set(p.name, holdResult(p.name, hold, slices.Contains(wrong, p)))
	}
	return results, db.SetHold(ctx, w.Writer, hold, wrong.names())
}

var hold = decl.Action[holdArgs, *value.Map]{
	Name: "pkg.hold", Doc: "Keep packages from being upgraded.",
	Run: func(ctx context.Context, w decl.Writer, a holdArgs) (*value.Map, error) { return a.set(ctx, w, true) },
}

var unhold = decl.Action[holdArgs, *value.Map]{
	Name: "pkg.unhold", Doc: "Let held packages be upgraded again.",
	Run: func(ctx context.Context, w decl.Writer, a holdArgs) (*value.Map, error) { return a.set(ctx, w, false) },
}

// planHolds holds or releases the selected packages, and with releaseOthers releases all the rest.
func planHolds(ctx context.Context, h decl.Reader, s selection, hold, releaseOthers bool) (decl.Plan, error) {
	db, err := database(ctx, h)
	if err != nil {
		return decl.Plan{}, err
	}
	named, err := s.wants(db)
	plan := decl.Satisfied("No changes made")
	for _, p := range named {
		if db.Find(p.name).Held() != hold {
			plan.Steps = append(plan.Steps, holdStep(db, p.name, hold))
		}
	}
	if releaseOthers {
		for p := range db.All() {
			if p.Held() && !slices.Contains(named.names(), p.Name) {
				plan.Steps = append(plan.Steps, holdStep(db, p.Name, false))
			}
		}
	}
	return plan, err
}

func holdStep(db *inventory, name string, hold bool) decl.Step {
	did := holdComment(name, hold, true)
	if hold {
		did = strings.TrimSuffix(did, ".")
	}
	return decl.Step{
		Would: "The following package would be " + holdVerb(hold) + ": " + name, Forecast: value.MapOf(name, holdChange(hold)),
		Did: did, Changes: value.MapOf(name, holdResult(name, hold, true)),
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
			return db.SetHold(ctx, w.Writer, hold, []string{name})
		},
	}
}

type heldArgs struct {
	selection
	Replace bool `arg:"replace" default:"false" doc:"Release every other package."`
}

var held = decl.State[heldArgs]{
	Name: "pkg.held", Doc: "Ensure that packages are kept from being upgraded, whatever their versions.",
	Plan: func(ctx context.Context, h decl.Reader, a heldArgs) (decl.Plan, error) {
		return planHolds(ctx, h, a.selection, true, a.Replace)
	},
}

type unheldArgs struct {
	selection
	All bool `arg:"all" default:"false" doc:"Release every package."`
}

var unheld = decl.State[unheldArgs]{
	Name: "pkg.unheld", Doc: "Ensure that packages may be upgraded.",
	Plan: func(ctx context.Context, h decl.Reader, a unheldArgs) (decl.Plan, error) {
		if a.All {
			a.Packages = decl.Some(wants{})
		}
		return planHolds(ctx, h, a.selection, false, a.All)
	},
}

type listHoldsArgs struct {
	Pattern string `arg:"pattern,unsupported"`
	Full    bool   `arg:"full" default:"true" doc:"For dnf: give each lock's whole entry, with its version."`
}

var listHolds = decl.Query[listHoldsArgs, *value.List]{
	Name: "pkg.list_holds", Doc: "List the packages that are held.",
	Run: func(ctx context.Context, h decl.Reader, a listHoldsArgs) (*value.List, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		holds := value.ListOf()
		if a.Full && db.isRPM() {
			locks, err := dnf.Locks(h.Reader)
			for _, lock := range locks {
				holds.Append(value.String(lock.Entry))
			}
			return holds, err
		}
		for p := range db.All() {
			if p.Held() {
				holds.Append(value.String(p.Name))
			}
		}
		return holds, nil
	},
}
