package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/apt"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// installing says how packages are installed.
type installing struct {
	refreshing
	repositories
	SkipVerify  bool           `arg:"skip_verify" default:"false" doc:"Accept packages that are not signed."`
	Debconf     string         `arg:"debconf" doc:"The address of a file of debconf answers, which is loaded first."`
	Reinstall   bool           `arg:"reinstall" default:"false" doc:"Install also what is installed already."`
	Recommends  decl.Opt[bool] `arg:"install_recommends" doc:"Whether to install recommended packages; by default as the machine is configured."`
	OnlyUpgrade bool           `arg:"only_upgrade" default:"false" doc:"Do not install a package that is absent."`
	NewConfig   bool           `arg:"force_conf_new" default:"false" doc:"Replace configuration files that were edited."`
	UpdateHolds bool           `arg:"update_holds" default:"false" doc:"For dnf: change a held package, and hold it again. With apt that is always done."`
	SaltEnv     string         `arg:"saltenv" doc:"The environment of salt:// addresses."`
	matching
}

func (o installing) options() pkgdb.Options {
	options := o.repositories.options()
	options.Unauthenticated, options.Reinstall, options.OnlyUpgrade = o.SkipVerify, o.Reinstall, o.OnlyUpgrade
	options.NewConfig, options.IgnoreHolds = o.NewConfig, o.UpdateHolds
	if o.Recommends.Set {
		options.Recommends = &o.Recommends.Value
	}
	return options
}

func (o installing) fetch(ctx context.Context, h decl.Reader, address string) (string, error) {
	return source.Fetch(ctx, h, address, source.Options{SaltEnv: o.SaltEnv})
}

// request is packages to install, from the repositories or else from files.
type request struct {
	packages                wants
	fromFiles, downloadOnly bool
}

func (o installing) install(ctx context.Context, w decl.Writer, r request) (difference, error) {
	return observe(ctx, w, func(db *inventory) (err error) {
		if len(r.packages) == 0 {
			return nil
		}
		if err := o.preseed(ctx, w); err != nil {
			return err
		}
		onHold, _ := r.packages.split(func(p want) bool { return db.Find(p.name).Held() })
		if len(onHold) > 0 && db.isRPM() && !o.UpdateHolds {
			return fmt.Errorf("held by a version lock: %s; set update_holds to change that", strings.Join(onHold.names(), ", "))
		}
		if err := db.SetHold(ctx, w.Writer, false, onHold.names()); err != nil {
			return err
		}
		defer func() {
			err = errors.Join(err, db.SetHold(context.WithoutCancel(ctx), w.Writer, true, onHold.names()))
		}()
		if r.fromFiles {
			return o.installFiles(ctx, w, db, r.packages)
		}
		return o.installFromIndex(ctx, w, db, r)
	})
}

func (o installing) preseed(ctx context.Context, w decl.Writer) error {
	if o.Debconf == "" {
		return nil
	}
	path, err := o.fetch(ctx, w.Reader(), o.Debconf)
	if err != nil {
		return err
	}
	return apt.Preseed(ctx, w.Writer, path)
}

func (o installing) installFiles(ctx context.Context, w decl.Writer, db *inventory, packages wants) (err error) {
	paths := make([]string, len(packages))
	for i, p := range packages {
		if paths[i], err = o.fetch(ctx, w.Reader(), p.detail); err != nil {
			return fmt.Errorf("package %s: %w", p.name, err)
		}
	}
	return db.InstallFiles(ctx, w.Writer, o.options(), paths)
}

func (o installing) installFromIndex(ctx context.Context, w decl.Writer, db *inventory, r request) error {
	versioned, _ := r.packages.split(func(p want) bool { return p.detail != "" })
	offers, err := db.Offers(ctx, w.Writer.Reader, o.options(), versioned.names())
	if err != nil {
		return err
	}
	targets := make([]pkgdb.Target, len(r.packages))
	for i, p := range r.packages {
		if targets[i].Name = p.name; p.detail != "" && p.detail != newest {
			if targets[i].Version, err = o.choose(db, p, offers[p.name]); err != nil {
				return err
			}
		}
	}
	options := o.options()
	options.Downgrades, options.DownloadOnly = len(versioned) > 0, r.downloadOnly
	return db.Install(ctx, w.Writer, options, targets)
}

// sourced is a selection that may name files instead.
type sourced struct {
	selection
	Sources decl.Opt[wants] `arg:"sources" doc:"A list of 'name: address' pairs, of .deb or .rpm files."`
}

func (s sourced) request(db *inventory) (r request, err error) {
	switch {
	case len(s.Sources.Value) > 0 && len(s.Packages.Value) > 0:
		return r, errors.New(`Only one of "pkgs" and "sources" is permitted.`)
	case !s.Sources.Set || len(s.Packages.Value) > 0:
		r.packages, err = s.wants(db)
		return r, err
	case slices.ContainsFunc(s.Sources.Value, func(w want) bool { return w.detail == "" }):
		return r, errors.New("sources must list 'name: address' pairs")
	}
	r.fromFiles = true
	r.packages, err = s.Sources.Value.checked(db, s.Normalize)
	return r, err
}

type installArgs struct {
	sourced
	installing
	DownloadOnly bool `arg:"downloadonly,alias=download_only" default:"false" doc:"Only fetch the packages into the cache."`
	foreign
}

var install = decl.Action[installArgs, *value.Map]{
	Name: "pkg.install", Doc: "Install or upgrade packages, and return the old and new version of each that changed.",
	Run: func(ctx context.Context, w decl.Writer, a installArgs) (*value.Map, error) {
		db, err := database(ctx, w.Reader())
		if err != nil {
			return nil, err
		}
		r, err := a.request(db)
		if r.downloadOnly = a.DownloadOnly; r.downloadOnly && r.fromFiles {
			err = errors.New("downloadonly cannot be used with sources")
		}
		if err = cmp.Or(err, a.refreshIfDue(ctx, w, a.repositories, false)); err != nil {
			return nil, err
		}
		d, err := a.install(ctx, w, r)
		if err != nil {
			return nil, err
		}
		return a.changes(d, r.packages), nil
	},
}

// changes also shows the packages that were reinstalled.
func (o installing) changes(d difference, packages wants) *value.Map {
	changes := d.installed()
	for _, p := range packages {
		if same := d.after.InstalledVersion(p.name); o.Reinstall && same != "" && !changes.Has(p.name) {
			changes.Set(p.name, oldAndNew(same, same))
		}
	}
	return changes
}
