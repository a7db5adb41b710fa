package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// oneOrAll is the answer itself if one thing was asked about, and otherwise the mapping of all answers.
func oneOrAll(asked []string, answers *value.Map) value.Value {
	switch {
	case len(asked) == 0:
		return value.String("")
	case len(asked) == 1 && answers.Has(asked[0]):
		return answers.Get(asked[0])
	}
	return answers
}

type listArg struct {
	AsList bool `arg:"versions_as_list" default:"false" doc:"Give each version as a list."`
}

func (a listArg) show(version string) value.Value {
	if a.AsList {
		return value.Strings(pkgdb.Versions(version))
	}
	return value.String(version)
}

type versionArgs struct {
	Names []string `arg:"*" doc:"The packages, or globs."`
	listArg
	foreign
}

var version = decl.Query[versionArgs, value.Value]{
	Name: "pkg.version", Doc: "Return the installed version of a package, or empty text. Several give a mapping.",
	Run: func(ctx context.Context, h decl.Reader, a versionArgs) (value.Value, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		versions := value.NewMap()
		for _, name := range expand(db, a.Names) {
			versions.Set(name, a.show(db.InstalledVersion(name)))
		}
		return oneOrAll(a.Names, versions), nil
	},
}

// expand replaces each glob by the installed packages that it matches.
func expand(db *inventory, patterns []string) (names []string) {
	for _, pattern := range patterns {
		if !glob.HasMagic(pattern) {
			names = append(names, pattern)
			continue
		}
		for p := range db.All() {
			if p.Installed() && glob.Match(pattern, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return names
}

type compareArgs struct {
	First       string `arg:"pkg1,required" doc:"A version."`
	Second      string `arg:"pkg2,required" doc:"Another."`
	IgnoreEpoch bool   `arg:"ignore_epoch" default:"false" doc:"Compare them without their epochs."`
}

var versionCmp = decl.Query[compareArgs, int]{
	Name: "pkg.version_cmp", Doc: "Return -1, 0 or 1 as the first version is older than, equal to or newer than the second.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a compareArgs) (int, error) {
		m, err := managerOf(ctx, h)
		if err != nil {
			return 0, err
		}
		if a.IgnoreEpoch {
			a.First, a.Second = pkgdb.WithoutEpoch(a.First), pkgdb.WithoutEpoch(a.Second)
		}
		return m.CompareVersions(a.First, a.Second), nil
	},
}

type listPkgsArgs struct {
	listArg
	Removed      bool `arg:"removed" default:"false" doc:"List those of which only configuration files are left."`
	PurgeDesired bool `arg:"purge_desired" default:"false" doc:"List those that are installed but marked to be purged."`
	foreign
}

var listPkgs = decl.Query[listPkgsArgs, *value.Map]{
	Name: "pkg.list_pkgs", Doc: "Return the version of every installed package.",
	Run: func(ctx context.Context, h decl.Reader, a listPkgsArgs) (*value.Map, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		versions := value.NewMap()
		for p := range db.All() {
			if a.Removed && p.Removed() || !a.Removed && p.Installed() && (!a.PurgeDesired || p.Selection == "purge") {
				versions.Set(p.Name, a.show(p.Version))
			}
		}
		return versions, nil
	},
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The package."`
}

var normalizeName = decl.Query[nameArgs, string]{
	Name: "pkg.normalize_name", Doc: "Drop the architecture from a package's name, unless it is a foreign one.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (string, error) {
		db, err := database(ctx, h)
		if err != nil {
			return "", err
		}
		return db.Normalize(a.Name), nil
	},
}

type selectionsArgs struct {
	Pattern string `arg:"pattern" doc:"A glob of names."`
	State   string `arg:"state" doc:"Only this selection: install, hold, deinstall or purge."`
}

var getSelections = decl.Query[selectionsArgs, *value.Map]{
	Name: "pkg.get_selections", Doc: "Return the names of the packages under each of dpkg's selections.",
	Run: func(ctx context.Context, h decl.Reader, a selectionsArgs) (*value.Map, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		selections := value.NewMap()
		for p := range db.All() {
			if glob.Match(cmp.Or(a.Pattern, "*"), p.Name) && cmp.Or(a.State, p.Selection) == p.Selection {
				selections.AppendTo(p.Selection, value.String(p.Name))
			}
		}
		return selections, nil
	},
}

type infoArgs struct {
	Names    []string `arg:"*" doc:"The packages, or globs; by default all."`
	Failhard bool     `arg:"failhard" default:"true" doc:"Fail if one is not installed."`
}

var infoInstalled = decl.Query[infoArgs, *value.Map]{
	Name: "pkg.info_installed", Doc: "Describe installed packages.",
	Run: func(ctx context.Context, h decl.Reader, a infoArgs) (*value.Map, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		described := value.NewMap()
		for _, name := range expand(db, orAll(a.Names)) {
			if p := db.Find(name); p.Installed() {
				info, err := db.Describe(ctx, h.Reader, p)
				if err != nil {
					return nil, err
				}
				described.Set(p.Name, info)
			} else if a.Failhard {
				return nil, fmt.Errorf("the package %s is not installed", name)
			}
		}
		return described, nil
	},
}

func orAll(patterns []string) []string {
	if len(patterns) == 0 {
		return []string{"*"}
	}
	return patterns
}

type pathsArgs struct {
	Paths []string `arg:"*" doc:"The paths."`
}

var owner = decl.Query[pathsArgs, value.Value]{
	Name: "pkg.owner", Doc: "Return the package that owns a file, or empty text. Several give a mapping.",
	Run: func(ctx context.Context, h decl.Reader, a pathsArgs) (value.Value, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		owners := value.NewMap()
		for _, path := range a.Paths {
			name, err := db.Owner(ctx, h.Reader, path)
			if err != nil {
				return nil, err
			}
			owners.Set(path, value.String(name))
		}
		return oneOrAll(a.Paths, owners), nil
	},
}

type namesArgs struct {
	Names []string `arg:"*" doc:"The packages, or globs; by default all."`
}

// eachFileList visits the files of each package, and returns what went wrong.
func (a namesArgs) eachFileList(ctx context.Context, h decl.Reader, visit func(name string, paths []string)) (faults []string, err error) {
	db, err := database(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, name := range expand(db, orAll(a.Names)) {
		if paths, err := db.Files(ctx, h.Reader, name); err != nil {
			faults = append(faults, err.Error())
		} else {
			visit(name, paths)
		}
	}
	return faults, nil
}

var fileList = decl.Query[namesArgs, *value.Map]{
	Name: "pkg.file_list", Doc: "List the files of packages.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a namesArgs) (*value.Map, error) {
		var all []string
		faults, err := a.eachFileList(ctx, h, func(_ string, paths []string) { all = append(all, paths...) })
		slices.Sort(all)
		return value.MapOf("errors", faults, "files", slices.Compact(all)), err
	},
}

var fileDict = decl.Query[namesArgs, *value.Map]{
	Name: "pkg.file_dict", Doc: "List the files of each of some packages.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a namesArgs) (*value.Map, error) {
		packages := value.NewMap()
		faults, err := a.eachFileList(ctx, h, func(name string, paths []string) { packages.Set(name, value.Strings(paths)) })
		return value.MapOf("errors", faults, "packages", packages), err
	},
}

type repoPkgsArgs struct {
	namesArgs
	repositories
}

var listRepoPkgs = decl.Query[repoPkgsArgs, *value.Map]{
	Name: "pkg.list_repo_pkgs", Doc: "List the versions that the repositories have of packages, newest first.", Traits: decl.Traits{Place: decl.InChild},
	Run: func(ctx context.Context, h decl.Reader, a repoPkgsArgs) (*value.Map, error) {
		db, err := database(ctx, h)
		if err != nil {
			return nil, err
		}
		offers, err := db.Offers(ctx, h.Reader, a.options(), orAll(a.Names))
		versions := value.NewMap()
		for _, name := range slices.Sorted(maps.Keys(offers)) {
			asked := slices.ContainsFunc(orAll(a.Names), func(pattern string) bool { return glob.Match(pattern, name) })
			if asked && len(offers[name].Versions) > 0 {
				versions.Set(name, value.Strings(offers[name].Versions))
			}
		}
		return versions, err
	},
}
