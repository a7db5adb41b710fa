// Package pkg is Salt's pkg module: the packages of a machine that has apt, dnf or yum.
package pkg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the pkg functions and states.
var Module = decl.Module{Name: "pkg", Defs: []decl.Def{
	&version, &versionCmp, &listPkgs, &normalizeName, &getSelections, &infoInstalled, &owner, &fileList, &fileDict,
	&refreshDB, &latestVersion, &upgradeAvailable, &listRepoPkgs, &listUpgrades, &upgrade,
	&install, &remove, &purge, &autoremove, &hold, &unhold,
	&installed, &latest, &uptodate, &removed, &purged, &held, &unheld,
	&listHolds, &groupInfo, &groupDiff, &groupInstall, &groupInstalled,
}}

// difference is the database before and after a change.
type difference struct{ before, after *inventory }

// observe makes a change. What it did is returned also if it fails halfway.
func observe(ctx context.Context, w decl.Writer, change func(before *inventory) error) (d difference, err error) {
	if d.before, err = database(ctx, w.Reader()); err != nil {
		return d, err
	}
	failure := change(d.before)
	d.after, err = database(ctx, w.Reader())
	return d, cmp.Or(failure, err)
}

// among maps each package whose version changed to its old and new one. One that does not count has "".
func (d difference) among(counts func(pkgdb.Package) bool) *value.Map {
	changes := value.NewMap()
	if d.after == nil {
		return changes
	}
	versions := map[string][2]string{}
	for i, db := range []*inventory{d.before, d.after} {
		for p := range db.All() {
			if pair := versions[p.Name]; counts(p) {
				pair[i] = p.Version
				versions[p.Name] = pair
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if pair := versions[name]; pair[0] != pair[1] {
			changes.Set(name, oldAndNew(pair[0], pair[1]))
		}
	}
	return changes
}

func (d difference) installed() *value.Map { return d.among(pkgdb.Package.Installed) }

func oldAndNew(before, after string) *value.Map { return value.MapOf("old", before, "new", after) }

// forecast is a dry run's changes, in which a word such as "removed" stands for the new version.
func forecast(ws wants, word string) *value.Map {
	changes := value.NewMap()
	for _, w := range ws {
		changes.Set(w.name, oldAndNew("", word))
	}
	return changes
}

// repositories says where packages come from.
type repositories struct {
	From            decl.Names `arg:"fromrepo,alias=repo" doc:"With apt, the release to prefer, such as bookworm-backports. With dnf, the only repositories to use."`
	Enable          decl.Names `arg:"enablerepo" doc:"For dnf: disabled repositories to use too."`
	Disable         decl.Names `arg:"disablerepo" doc:"For dnf: repositories not to use."`
	DisableExcludes string     `arg:"disableexcludes" doc:"For dnf: ignore the excludes of all, main or one repository."`
	Settings        decl.Names `arg:"setopt" doc:"For dnf: settings, each as key=value."`
}

func (r repositories) options() pkgdb.Options {
	return pkgdb.Options{
		From: strings.Join(r.From, ","), Enable: r.Enable, Disable: r.Disable, DisableExcludes: r.DisableExcludes, Settings: r.Settings,
	}
}

// foreign takes the arguments that trees pass for other package managers. Salt ignores them too.
type foreign struct {
	Others     *value.Map  `arg:"**,warn" doc:"Arguments for other package managers, which have no effect."`
	Attributes value.Value `arg:"diff_attr,unsupported"`
}
