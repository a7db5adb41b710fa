// Package config is Salt's config module: settings that may come from the configuration, grains or pillar.
package config

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the config functions.
var Module = decl.Module{Name: "config", Defs: []decl.Def{
	&get, &option, &merge, &items, &dotVals, &manageMode, &backupMode, &validFileproto,
}}

type store int

const (
	opts store = iota
	grains
	pillar
	master // the master's configuration, where the pillar carries it
)

// omissions say which stores to pass over.
type omissions [4]bool

// each visits the stores in order of precedence, loading each only when it is reached, until visit returns true.
func (omit omissions) each(ctx context.Context, h decl.Reader, visit func(*value.Map) (done bool)) error {
	for s := opts; s <= master; s++ {
		if omit[s] {
			continue
		}
		if data, err := s.load(ctx, h); err != nil || visit(data) {
			return err
		}
	}
	return nil
}

func (s store) load(ctx context.Context, h decl.Reader) (*value.Map, error) {
	switch s {
	case opts:
		return h.Opts(), nil
	case grains:
		return h.Grains(ctx)
	case pillar:
		return h.Pillar(ctx)
	}
	data, err := h.Pillar(ctx)
	return data.Map("master"), err
}

type getArgs struct {
	Key        string      `arg:"key,required" doc:"The path to the value, such as app:port."`
	Default    value.Value `arg:"default" default:"" doc:"What to return if no store has it."`
	Delimiter  string      `arg:"delimiter" default:":" doc:"What separates the steps of the path."`
	Merge      string      `arg:"merge" doc:"Merge the stores before looking, by the strategy recurse or overwrite."`
	OmitOpts   bool        `arg:"omit_opts" default:"false" doc:"Pass over the minion's configuration."`
	OmitPillar bool        `arg:"omit_pillar" default:"false" doc:"Pass over the pillar."`
	OmitMaster bool        `arg:"omit_master" default:"false" doc:"Pass over the pillar's master key."`
	OmitGrains bool        `arg:"omit_grains" default:"false" doc:"Pass over the grains."`
}

var get = decl.Query[getArgs, value.Value]{
	Name:   "config.get",
	Doc:    "Return a value from the first of the configuration, the grains and the pillar that has it.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		omit := omissions{opts: a.OmitOpts, grains: a.OmitGrains, pillar: a.OmitPillar, master: a.OmitMaster}
		result := a.Default
		look := func(data *value.Map) bool {
			found, ok := value.Traverse(data, a.Key, a.Delimiter)
			if ok {
				result = found
			}
			return ok
		}
		if a.Merge == "" {
			err := omit.each(ctx, h, look)
			return result, err
		}
		merged, err := a.merged(ctx, h, omit)
		look(merged)
		return result, err
	},
}

// merged merges only the top-level key that the path begins with.
func (a getArgs) merged(ctx context.Context, h decl.Reader, omit omissions) (*value.Map, error) {
	how := value.MergeOptions{Lists: h.Config.PillarMergeLists}
	if a.Merge == "overwrite" {
		how.Strategy = value.MergeOverwrite
	} else if a.Merge != "recurse" {
		h.Log.Warn("config.get merges by recurse, because it does not know this strategy", "merge", a.Merge)
	}
	top, _, _ := strings.Cut(a.Key, cmp.Or(a.Delimiter, ":"))
	var layers []*value.Map
	err := omit.each(ctx, h, func(data *value.Map) bool {
		if found, ok := value.Traverse(data, top, a.Delimiter); ok {
			layers = append(layers, value.MapOf(top, found))
		}
		return false
	})
	merged := value.NewMap()
	for _, layer := range slices.Backward(layers) {
		merged = value.Merge(merged, layer, how)
	}
	return merged, err
}

type optionArgs struct {
	Key        string      `arg:"value,required" doc:"The top-level key."`
	Default    value.Value `arg:"default" doc:"What to return if no store has it; otherwise empty text."`
	OmitOpts   bool        `arg:"omit_opts" default:"false" doc:"Pass over the minion's configuration."`
	OmitGrains bool        `arg:"omit_grains" default:"false" doc:"Pass over the grains."`
	OmitPillar bool        `arg:"omit_pillar" default:"false" doc:"Pass over the pillar."`
	OmitMaster bool        `arg:"omit_master" default:"false" doc:"Pass over the pillar's master key."`
	OmitAll    bool        `arg:"omit_all" default:"false" doc:"Pass over all of them."`
	Wildcard   bool        `arg:"wildcard" default:"false" doc:"Take the key as a glob, and return a mapping of all that match."`
}

var option = decl.Query[optionArgs, value.Value]{
	Name:   "config.option",
	Doc:    "Return a top-level setting from the first of the configuration, the grains and the pillar that has it.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a optionArgs) (value.Value, error) {
		omit := omissions{opts: a.OmitOpts, grains: a.OmitGrains, pillar: a.OmitPillar, master: a.OmitMaster}
		if a.OmitAll {
			omit = omissions{true, true, true, true}
		}
		if a.Wildcard {
			found, err := omit.matching(ctx, h, func(key string) bool { return glob.Match(a.Key, key) })
			if found.Len() == 0 && a.Default != nil {
				return a.Default, err
			}
			return found, err
		}
		result := a.Default
		if result == nil {
			result = value.String("")
		}
		err := omit.each(ctx, h, func(data *value.Map) bool {
			found, ok := data.Lookup(a.Key)
			if ok {
				result = found
			}
			return ok
		})
		return result, err
	},
}

func (omit omissions) matching(ctx context.Context, h decl.Reader, matches func(key string) bool) (*value.Map, error) {
	found := value.NewMap()
	return found, omit.each(ctx, h, func(data *value.Map) bool {
		for key, v := range data.Fields() {
			if matches(key) && !found.Has(key) {
				found.Set(key, v)
			}
		}
		return false
	})
}

type mergeArgs struct {
	Key        string      `arg:"value,required" doc:"The top-level key."`
	Default    value.Value `arg:"default" default:"" doc:"What to return if no store has it."`
	OmitOpts   bool        `arg:"omit_opts" default:"false" doc:"Pass over the minion's configuration."`
	OmitMaster bool        `arg:"omit_master" default:"false" doc:"Pass over the pillar's master key."`
	OmitPillar bool        `arg:"omit_pillar" default:"false" doc:"Pass over the pillar."`
}

var merge = decl.Query[mergeArgs, value.Value]{
	Name:   "config.merge",
	Doc:    "Return a top-level setting, joining the lists or mappings that the configuration and the pillar have for it.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a mergeArgs) (value.Value, error) {
		var joined value.Value
		omit := omissions{opts: a.OmitOpts, grains: true, pillar: a.OmitPillar, master: a.OmitMaster}
		err := omit.each(ctx, h, func(data *value.Map) bool {
			joined = join(joined, data.Get(a.Key))
			return false
		})
		if joined == nil {
			return a.Default, err
		}
		return joined, err
	},
}

// join adds to first what second has besides, if they are of one kind.
func join(first, second value.Value) value.Value {
	switch first := first.(type) {
	case nil:
		return second
	case *value.Map:
		if second, ok := second.(*value.Map); ok {
			joined := second.Clone()
			joined.Update(first)
			return joined
		}
	case *value.List:
		if more, ok := value.Items(second); ok {
			return value.ListOf(slices.Concat(first.Items, more)...)
		}
	}
	return first
}

var items = decl.Query[decl.NoArgs, *value.Map]{
	Name:   "config.items",
	Doc:    "Return the minion's whole configuration, with its defaults.",
	Traits: decl.Traits{Tracked: true, Aliases: []string{"test.get_opts"}},
	Run:    func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) { return h.Opts(), nil },
}

type dotValsArgs struct {
	Prefix string `arg:"value,required" doc:"What the keys begin with, before a dot."`
}

var dotVals = decl.Query[dotValsArgs, *value.Map]{
	Name:   "config.dot_vals",
	Doc:    "Return every setting whose key begins with a module's name and a dot.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a dotValsArgs) (*value.Map, error) {
		omit := omissions{grains: true, pillar: true}
		return omit.matching(ctx, h, func(key string) bool { return strings.HasPrefix(key, a.Prefix+".") })
	},
}

type modeArgs struct {
	Mode decl.Opt[string] `arg:"mode,required" doc:"A file mode, such as 644."`
}

var manageMode = decl.Query[modeArgs, value.Value]{
	Name:   "config.manage_mode",
	Doc:    "Return a file mode as four digits.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a modeArgs) (value.Value, error) {
		if !a.Mode.Set {
			return nil, nil
		}
		digits := strings.TrimLeft(strings.TrimPrefix(strings.Trim(a.Mode.Value, `"'`), "0o"), "0")
		return value.String(strings.Repeat("0", max(0, 4-len(digits))) + digits), nil
	},
}

type backupArgs struct {
	Backup string `arg:"backup" default:"" doc:"A mode that overrides the setting."`
}

var backupMode = decl.Query[backupArgs, string]{
	Name:   "config.backup_mode",
	Doc:    "Return where replaced files are backed up.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, h decl.Reader, a backupArgs) (string, error) {
		return cmp.Or(a.Backup, h.Config.BackupMode), nil
	},
}

type uriArgs struct {
	URI string `arg:"uri,required" doc:"The address of a file."`
}

var validFileproto = decl.Query[uriArgs, bool]{
	Name:   "config.valid_fileproto",
	Doc:    "Report whether an address is that of a remote file.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a uriArgs) (bool, error) {
		scheme, _, found := strings.Cut(a.URI, "://")
		return found && slices.Contains([]string{"salt", "http", "https", "ftp"}, scheme), nil
	},
}

// Option returns what config.option finds for a module's own setting, as text. What is not set is empty.
func Option(ctx context.Context, env *decl.Env, name string) (string, error) {
	result, err := env.Call(ctx, decl.FromState, "config.option", value.Positional(value.String(name)))
	if err != nil || !value.Truthy(result.Value) {
		return "", err
	}
	return value.Str(result.Value), nil
}
