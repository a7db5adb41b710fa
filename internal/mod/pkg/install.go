package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/apt"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type releaseArg struct {
	Release string `arg:"fromrepo,alias=repo" doc:"The release to prefer, such as bookworm-backports."`
}

// installing says how packages are installed.
type installing struct {
	refreshing
	releaseArg
	SkipVerify  bool           `arg:"skip_verify" default:"false" doc:"Accept packages that are not signed."`
	Debconf     string         `arg:"debconf" doc:"The address of a file of debconf answers, which is loaded first."`
	Reinstall   bool           `arg:"reinstall" default:"false" doc:"Install also what is installed already."`
	Recommends  decl.Opt[bool] `arg:"install_recommends" doc:"Whether to install recommended packages; by default as apt is configured."`
	OnlyUpgrade bool           `arg:"only_upgrade" default:"false" doc:"Do not install a package that is absent."`
	NewConfig   bool           `arg:"force_conf_new" default:"false" doc:"Replace configuration files that were edited."`
	UpdateHolds bool           `arg:"update_holds" default:"false" doc:"For RPM; with apt a held package that is named is always changed, and held again."`
	SaltEnv     string         `arg:"saltenv" doc:"The environment of salt:// addresses."`
	matching
}

func (o installing) aptOptions() apt.Options {
	options := apt.Options{
		Release: o.Release, Unauthenticated: o.SkipVerify, Reinstall: o.Reinstall, OnlyUpgrade: o.OnlyUpgrade, NewConfig: o.NewConfig,
	}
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
	return observe(w, func(db *apt.Database) (err error) {
		if len(r.packages) == 0 {
			return nil
		}
		if err := o.preseed(ctx, w); err != nil {
			return err
		}
		onHold, _ := r.packages.split(func(p want) bool { return db.Find(p.name).Held() })
		if err := apt.SetHold(ctx, w.Writer, false, onHold.names()); err != nil {
			return err
		}
		defer func() {
			err = errors.Join(err, apt.SetHold(context.WithoutCancel(ctx), w.Writer, true, onHold.names()))
		}()
		if r.fromFiles {
			return o.installFiles(ctx, w, r.packages)
		}
		return o.installFromIndex(ctx, w, r)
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

func (o installing) installFiles(ctx context.Context, w decl.Writer, packages wants) (err error) {
	paths := make([]string, len(packages))
	for i, p := range packages {
		if paths[i], err = o.fetch(ctx, w.Reader(), p.detail); err != nil {
			return fmt.Errorf("package %s: %w", p.name, err)
		}
	}
	return apt.InstallFiles(ctx, w.Writer, o.aptOptions(), paths)
}

func (o installing) installFromIndex(ctx context.Context, w decl.Writer, r request) error {
	versioned, _ := r.packages.split(func(p want) bool { return p.detail != "" })
	offers, err := apt.Offers(ctx, w.Writer.Reader, versioned.names(), o.Release)
	if err != nil {
		return err
	}
	operands := r.packages.names()
	for i, p := range r.packages {
		if p.detail != "" && p.detail != newest {
			chosen, err := o.choose(p, offers[p.name])
			if err != nil {
				return err
			}
			operands[i] += "=" + chosen
		}
	}
	options := o.aptOptions()
	options.Downgrades, options.DownloadOnly = len(versioned) > 0, r.downloadOnly
	return apt.Get(ctx, w.Writer, "install", options, operands...)
}

// sourced is a selection that may name files instead.
type sourced struct {
	selection
	Sources decl.Opt[wants] `arg:"sources" doc:"A list of 'name: address' pairs, of .deb files."`
}

func (s sourced) request(db *apt.Database) (r request, err error) {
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
	r.packages, err = s.Sources.Value.checked(db)
	return r, err
}

type installArgs struct {
	sourced
	installing
	DownloadOnly bool `arg:"downloadonly,alias=download_only" default:"false" doc:"Only fetch the packages into apt's cache."`
	foreign
}

var install = decl.Action[installArgs, *value.Map]{
	Name: "pkg.install", Doc: "Install or upgrade packages, and return the old and new version of each that changed.",
	Run: func(ctx context.Context, w decl.Writer, a installArgs) (*value.Map, error) {
		db, err := database(w.Reader())
		if err != nil {
			return nil, err
		}
		r, err := a.request(db)
		if r.downloadOnly = a.DownloadOnly; r.downloadOnly && r.fromFiles {
			err = errors.New("downloadonly cannot be used with sources")
		}
		if err = cmp.Or(err, a.refreshIfDue(ctx, w, false)); err != nil {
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
