package pkg

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// refreshing says when the package index is fetched.
type refreshing struct {
	Refresh   decl.Opt[bool] `arg:"refresh" doc:"Fetch the package index first. The states installed and latest do so once in a run, unless told."`
	ValidTime int            `arg:"cache_valid_time" doc:"Do not fetch an index that is younger than this many seconds."`
}

func (r refreshing) due(ctx context.Context, h decl.Reader, byDefault bool) bool {
	m, err := managerOf(ctx, h) // fetching reports the error
	return r.Refresh.Or(byDefault) && (err != nil || !m.RefreshedWithin(h.Reader, time.Duration(r.ValidTime)*time.Second))
}

func (r refreshing) dueInState(ctx context.Context, h decl.Reader) bool {
	return r.due(ctx, h, !decl.Shared[job](h.Env).refreshed.Load())
}

func (r refreshing) refreshIfDue(ctx context.Context, w decl.Writer, from repositories, byDefault bool) (err error) {
	if r.due(ctx, w.Reader(), byDefault) {
		_, err = refresh(ctx, w, from.options())
	}
	return err
}

func refresh(ctx context.Context, w decl.Writer, o pkgdb.Options) (pkgdb.Refreshed, error) {
	db, err := database(ctx, w.Reader())
	if err != nil {
		return pkgdb.Refreshed{}, err
	}
	// One broken repository should not fail every state of the run, so a failure counts too.
	decl.Shared[job](w.Env).refreshed.Store(true)
	refreshed, err := db.Refresh(ctx, w.Writer, o)
	if err != nil {
		return pkgdb.Refreshed{}, fmt.Errorf("cannot fetch the package index: %w", err)
	}
	return refreshed, nil
}

// afterRefresh plans a state that cannot tell what to do until the index is fetched.
// A dry run goes by the index that is there. The plans of assess have at most one step.
func (r repositories) afterRefresh(ctx context.Context, h decl.Reader, assess func(context.Context, decl.Reader) (decl.Plan, error)) (decl.Plan, error) {
	stale, err := assess(ctx, h)
	step := decl.Step{Would: stale.Comment, Expect: decl.Succeeded}
	if missing, ok := errors.AsType[*decl.MissingError](err); ok {
		step = decl.Step{Would: missing.Reason}
	} else if err != nil {
		return decl.Plan{}, err
	} else if len(stale.Steps) > 0 {
		step = decl.Step{Would: stale.Steps[0].Would, Forecast: stale.Steps[0].Forecast}
	}
	step.Do = func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		if _, err := refresh(ctx, w, r.options()); err != nil {
			return err
		}
		fresh, err := assess(ctx, w.Reader())
		if err != nil || len(fresh.Steps) == 0 {
			report.Comment = fresh.Comment
			return err
		}
		report.Comment = fresh.Steps[0].Did
		return fresh.Steps[0].Do(ctx, w, report)
	}
	return decl.Steps(step), nil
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

// SourcesChanged has the next state that installs something fetch the index again.
func SourcesChanged(env *decl.Env) { decl.Shared[job](env).refreshed.Store(false) }

// Refresh fetches the package index.
func Refresh(ctx context.Context, w decl.Writer) error {
	_, err := refresh(ctx, w, pkgdb.Options{})
	return err
}
