// Package grains is Salt's grains module: reading the facts about this machine, and keeping static ones.
package grains

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/lookup"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the grains functions and states.
var Module = decl.Module{Name: "grains", Defs: []decl.Def{
	&get, &item, &items, &ls, &hasValue, &equals, &filterBy,
	&setval, &setvals, &set, &appendTo, &remove, &delval, &delkey,
	&exists, &present, &absent, &appended, &listPresent, &listAbsent,
}}

type getArgs struct {
	Key       string      `arg:"key,required" doc:"The path to the value, such as ip4_interfaces:eth0."`
	Default   value.Value `arg:"default" default:"" doc:"What to return if there is no such grain."`
	Delimiter string      `arg:"delimiter" default:":" doc:"What separates the steps of the path."`
	Ordered   bool        `arg:"ordered" default:"true" doc:"Return the grain itself, and not a copy."`
}

var get = decl.Query[getArgs, value.Value]{
	Name:   "grains.get",
	Doc:    "Return one grain.",
	Traits: decl.Traits{Tracked: true, Aliases: []string{"grains.fetch"}},
	Run: func(ctx context.Context, h decl.Reader, a getArgs) (value.Value, error) {
		grains, err := h.Grains(ctx)
		found := lookup.Get(grains, a.Key, a.Delimiter, a.Default)
		if !a.Ordered {
			found = value.Copy(found)
		}
		return found, err
	},
}

type itemsArgs struct {
	Sanitize bool `arg:"sanitize" default:"false" doc:"Hide the grains that identify the machine."`
}

func (a itemsArgs) show(grains *value.Map) *value.Map {
	if !a.Sanitize {
		return grains
	}
	shown := grains.Clone()
	for key, hidden := range value.MapOf("domain", "DOMAINNAME", "fqdn", "MINION.DOMAINNAME", "id", "MINION.DOMAINNAME",
		"host", "MINION", "localhost", "MINION", "nodename", "MINION").Fields() {
		if shown.Has(key) {
			shown.Set(key, hidden)
		}
	}
	if serial := []rune(shown.Text("serialnumber")); len(serial) > 0 {
		kept := len(serial) * 3 / 4
		shown.Set("serialnumber", value.String(string(serial[:kept])+strings.Repeat("X", len(serial)-kept)))
	}
	return shown
}

var items = decl.Query[itemsArgs, *value.Map]{
	Name:   "grains.items",
	Doc:    "Return every grain.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a itemsArgs) (*value.Map, error) {
		grains, err := h.Grains(ctx)
		return a.show(grains), err
	},
}

type itemArgs struct {
	Keys      []value.Value `arg:"*" doc:"The paths to the grains."`
	Default   value.Value   `arg:"default" default:"" doc:"The value of a grain that is missing."`
	Delimiter string        `arg:"delimiter" default:":" doc:"What separates the steps of a path."`
	itemsArgs
}

var item = decl.Query[itemArgs, *value.Map]{
	Name:   "grains.item",
	Doc:    "Return a mapping of the given grains to their values.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a itemArgs) (*value.Map, error) {
		grains, err := h.Grains(ctx)
		return a.show(lookup.Each(grains, a.Keys, a.Delimiter, a.Default)), err
	},
}

var ls = decl.Query[decl.NoArgs, []string]{
	Name:   "grains.ls",
	Doc:    "List the names of the grains.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		grains, err := h.Grains(ctx)
		var names []string
		for name := range grains.Fields() {
			names = append(names, name)
		}
		slices.Sort(names)
		return names, err
	},
}

type keyArgs struct {
	Key string `arg:"key,required" doc:"The path to the grain."`
}

var hasValue = decl.Query[keyArgs, bool]{
	Name:   "grains.has_value",
	Doc:    "Report whether a grain exists.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a keyArgs) (bool, error) {
		grains, err := h.Grains(ctx)
		_, found := value.Traverse(grains, a.Key, "")
		return found, err
	},
}

type equalsArgs struct {
	keyArgs
	Value value.Value `arg:"value,required" doc:"What to compare it with."`
}

var equals = decl.Query[equalsArgs, bool]{
	Name:   "grains.equals",
	Doc:    "Report whether a grain and a value are the same as text.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a equalsArgs) (bool, error) {
		grains, err := h.Grains(ctx)
		return value.Str(lookup.Get(grains, a.Key, "", value.String(""))) == value.Str(a.Value), err
	},
}

type filterArgs struct {
	Table *value.Map `arg:"lookup_dict,required" doc:"The entries to choose from. Their keys are globs."`
	Path  string     `arg:"grain" default:"os_family" doc:"The path to the grain that chooses."`
	lookup.Layers
}

var filterBy = decl.Query[filterArgs, value.Value]{
	Name:   "grains.filter_by",
	Doc:    "Choose an entry of a table by a grain.",
	Traits: decl.Traits{Tracked: true},
	Run: func(ctx context.Context, h decl.Reader, a filterArgs) (value.Value, error) {
		grains, err := h.Grains(ctx)
		if err != nil {
			return nil, err
		}
		return a.Filter(a.Table, grains, a.Path)
	},
}
