// Package defaults is Salt's defaults module: merging a formula's default settings.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Module holds the defaults functions.
var Module = decl.Module{Name: "defaults", Defs: []decl.Def{&get, &merge, &update, &deepcopy}}

type getArgs struct {
	Key     string      `arg:"key,required" doc:"The formula's name, then the path to the value, such as app:port."`
	Default value.Value `arg:"default" default:"" doc:"What to return if there is no such value."`
}

var get = decl.Query[getArgs, value.Value]{
	Name:   "defaults.get",
	Doc:    "Return a value from the defaults.yaml or defaults.json at the root of a formula.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		formula, key, hasKey := strings.Cut(a.Key, ":")
		data, err := load(ctx, h, formula)
		if !hasKey {
			return data, err
		}
		if found, ok := value.Traverse(data, key, ""); ok {
			return found, err
		}
		return a.Default, err
	},
}

func load(ctx context.Context, h decl.Reader, formula string) (value.Value, error) {
	for _, format := range []struct {
		file  string
		parse func(string) (value.Value, error)
	}{{"defaults.yaml", yaml.Load}, {"defaults.json", value.ParseJSON}} {
		file := path.Join(formula, format.file)
		content, err := h.Roots("").Read(ctx, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		data, err := format.parse(string(content))
		if fault, ok := errors.AsType[*diag.Error](err); ok {
			fault.At.File = file
		} else if err != nil {
			err = fmt.Errorf("%s: %w", file, err)
		}
		return data, err
	}
	return nil, nil
}

// mapping is a mapping, or else something false that stands for none, as the empty text from pillar.get does.
type mapping struct{ *value.Map }

func (m *mapping) Parse(v value.Value) error {
	var ok bool
	if m.Map, ok = v.(*value.Map); !ok && value.Truthy(v) {
		return fmt.Errorf("must be a mapping, but it is of type %s", value.TypeOf(v))
	}
	return nil
}

type mergeArgs struct {
	Dest        mapping `arg:"dest,required" doc:"The mapping to merge into."`
	Source      mapping `arg:"src,required" doc:"The mapping to merge over it."`
	MergeLists  bool    `arg:"merge_lists" default:"false" doc:"Join lists instead of replacing them."`
	InPlace     bool    `arg:"in_place" default:"true" doc:"Change dest itself, and not a copy."`
	ConvertNone bool    `arg:"convert_none" default:"true" doc:"Take None for an empty mapping."`
}

var merge = decl.Query[mergeArgs, *value.Map]{
	Name:   "defaults.merge",
	Doc:    "Merge one mapping deeply into another.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a mergeArgs) (*value.Map, error) {
		merged := a.Dest.Map
		switch {
		case !a.ConvertNone && (merged == nil || a.Source.Map == nil):
			return nil, errors.New("dest and src must be mappings when convert_none is False")
		case !a.InPlace:
			merged = value.CopyMap(merged)
		case merged == nil:
			return nil, errors.New("dest must be a mapping to be changed in place")
		}
		merged.UpdateDeep(a.Source.Map, a.MergeLists)
		return merged, nil
	},
}

type updateArgs struct {
	Dest       *value.Map `arg:"dest,required" doc:"A mapping whose values are mappings."`
	Defaults   *value.Map `arg:"defaults,required" doc:"What each of them is merged over."`
	MergeLists bool       `arg:"merge_lists" default:"true" doc:"Join lists instead of replacing them."`
	InPlace    bool       `arg:"in_place" default:"true" doc:"Change dest itself, and not a copy."`
}

var update = decl.Query[updateArgs, *value.Map]{
	Name:   "defaults.update",
	Doc:    "Give the same defaults to every entry of a mapping.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a updateArgs) (*value.Map, error) {
		nodes := a.Dest
		if !a.InPlace {
			nodes = value.CopyMap(nodes)
		}
		for key, node := range nodes.All() {
			own, ok := node.(*value.Map)
			if !ok && node != nil {
				return nil, fmt.Errorf("the entry %s must be a mapping", value.Repr(key))
			}
			merged := value.CopyMap(a.Defaults)
			merged.UpdateDeep(own, a.MergeLists)
			nodes.SetKey(key, merged)
		}
		return nodes, nil
	},
}

type deepcopyArgs struct {
	Source value.Value `arg:"source,required" doc:"What to copy."`
}

var deepcopy = decl.Query[deepcopyArgs, value.Value]{
	Name:   "defaults.deepcopy",
	Doc:    "Return a copy that shares nothing with the original.",
	Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a deepcopyArgs) (value.Value, error) {
		return value.Copy(a.Source), nil
	},
}
