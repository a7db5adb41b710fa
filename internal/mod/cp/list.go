package cp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

var envs = decl.Query[decl.NoArgs, []string]{
	Name:   "cp.envs",
	Doc:    "List the environments.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) { return h.SaltEnvs(ctx) },
}

type listArgs struct {
	envArg
	Prefix string `arg:"prefix" doc:"What the paths start with."`
}

func (a listArgs) list(ctx context.Context, h decl.Reader) (found []decl.File, _ error) {
	prefix := strings.Trim(a.Prefix, "/")
	parent := prefix[:max(0, strings.LastIndex(prefix, "/"))]
	files, err := h.Roots(a.SaltEnv).List(ctx, parent)
	for _, file := range files {
		if strings.HasPrefix(file.Path, prefix) {
			found = append(found, file)
		}
	}
	return found, err
}

func (a listArgs) paths(ctx context.Context, h decl.Reader, dirs bool) (paths []string, _ error) {
	files, err := a.list(ctx, h)
	for _, file := range files {
		if file.Dir == dirs {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}

var listMaster = decl.Query[listArgs, []string]{
	Name:   "cp.list_master",
	Doc:    "List the files of an environment.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(ctx context.Context, h decl.Reader, a listArgs) ([]string, error) { return a.paths(ctx, h, false) },
}

var listMasterDirs = decl.Query[listArgs, []string]{
	Name:   "cp.list_master_dirs",
	Doc:    "List the directories of an environment.",
	Traits: decl.Traits{Tracked: true},
	Run:    func(ctx context.Context, h decl.Reader, a listArgs) ([]string, error) { return a.paths(ctx, h, true) },
}

var listMasterSymlinks = decl.Query[listArgs, *value.Map]{
	Name:   "cp.list_master_symlinks",
	Doc:    "Return the symbolic links of an environment, and their targets.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a listArgs) (*value.Map, error) {
		files, err := a.list(ctx, h)
		links := value.NewMap()
		for _, file := range files {
			if file.Link != "" {
				links.Set(file.Path, value.String(file.Link))
			}
		}
		return links, err
	},
}

var listStates = decl.Query[envArg, []string]{
	Name:   "cp.list_states",
	Doc:    "List the SLS names of an environment.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a envArg) (names []string, _ error) {
		paths, err := listArgs{envArg: a}.paths(ctx, h, false)
		for _, path := range paths {
			if name, ok := strings.CutSuffix(path, ".sls"); ok {
				names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
			}
		}
		slices.Sort(names)
		return slices.Compact(names), err
	},
}

// orElse returns v, or what Salt returns for a source that is not there.
func orElse(v, absent value.Value, err error) (value.Value, error) {
	if host.IsAbsent(err) {
		return absent, nil
	}
	return v, err
}

var hashFile = decl.Query[addressArgs, value.Value]{
	Name: "cp.hash_file",
	Doc:  "Return the hash of a file, or an empty text if it is missing.",
	Run: func(ctx context.Context, h decl.Reader, a addressArgs) (value.Value, error) {
		if from, err := source.Parse(h, a.Path, a.SaltEnv); err == nil && from.Kind == source.Salt && h.Config.HashType == "sha256" {
			sum, err := h.Roots(from.SaltEnv).Hash(ctx, from.Path)
			return orElse(value.Of(source.Digest{Type: "sha256", Hex: sum}), value.String(""), err)
		}
		path, err := source.Fetch(ctx, h, a.Path, source.Options{SaltEnv: a.SaltEnv})
		if err != nil {
			return orElse(nil, value.String(""), err)
		}
		sum, err := source.HashFile(h.Reader, path, h.Config.HashType)
		return value.Of(sum), err
	},
}

type statFileArgs struct {
	addressArgs
	Octal bool `arg:"octal" default:"true" doc:"Return octal text instead of the number st_mode."`
}

var statFile = decl.Query[statFileArgs, value.Value]{
	Name: "cp.stat_file",
	Doc:  "Return the permissions of a file, or None if it is missing.",
	Run: func(ctx context.Context, h decl.Reader, a statFileArgs) (value.Value, error) {
		const regularFile = 0o100000
		perm, err := permOf(ctx, h, a.addressArgs)
		if a.Octal {
			return orElse(value.String(fmt.Sprintf("%04o", perm)), nil, err)
		}
		return orElse(value.Int(regularFile|perm), nil, err)
	},
}

func permOf(ctx context.Context, h decl.Reader, a addressArgs) (host.Perm, error) {
	switch from, err := source.Parse(h, a.Path, a.SaltEnv); {
	case err != nil:
		return 0, err
	case from.Kind == source.Salt:
		file, err := h.Roots(from.SaltEnv).Stat(ctx, from.Path)
		return host.Perm(file.Perm), err
	case from.Kind == source.Local:
		info, err := h.Stat(from.Path)
		return info.Perm, err
	default:
		return 0, fmt.Errorf("%s has no permissions", from)
	}
}
