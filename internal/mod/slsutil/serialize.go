package slsutil

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/file/format"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

type serializeArgs struct {
	Format  string      `arg:"serializer,required" doc:"The format: yaml, json, python or configparser."`
	Data    value.Value `arg:"obj,required" doc:"What to write."`
	Options *value.Map  `arg:"**" doc:"The format's options, such as indent or default_flow_style."`
}

var serialize = decl.Query[serializeArgs, string]{
	Name: "slsutil.serialize", Doc: "Return data as text in a format.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a serializeArgs) (string, error) {
		f, err := format.Named(a.Format)
		if err != nil {
			return "", err
		}
		switch a.Format {
		case "yaml":
			return toYAML(a.Data, a.Options)
		case "json":
			return f.Write(a.Data, jsonOptions(a.Options))
		}
		return f.Write(a.Data, a.Options)
	},
}

// toYAML differs from file.serialize in its default style, and in naming shared data with anchors.
func toYAML(data value.Value, given *value.Map) (string, error) {
	data = value.Copy(data)
	forgetOrder(data, map[value.Value]bool{})
	return format.DumpYAML(data, yaml.DumpOptions{Flow: yaml.FlowLeaves, SortKeys: true}, given)
}

// forgetOrder lets the mappings from an SLS be sorted, which the yaml filter does not do.
func forgetOrder(v value.Value, seen map[value.Value]bool) {
	inner, isCollection := value.Items(v)
	if m, ok := v.(*value.Map); ok && !seen[v] {
		m.Ordered, isCollection = false, true
		for _, item := range m.All() {
			inner = append(inner, item)
		}
	}
	if !isCollection || seen[v] {
		return
	}
	seen[v] = true
	for _, item := range inner {
		forgetOrder(item, seen)
	}
}

// jsonOptions puts Python's defaults in place of those of file.serialize.
func jsonOptions(given *value.Map) *value.Map {
	options := value.MapOf("indent", nil, "sort_keys", false)
	if given.Get("indent") == nil {
		options.Set("separators", value.Strings([]string{", ", ": "}))
	}
	options.Update(given)
	return options
}

type deserializeArgs struct {
	Format string `arg:"serializer,required" doc:"The format: yaml, json or configparser."`
	Text   string `arg:"stream_or_string,required" doc:"What to read."`
}

var deserialize = decl.Query[deserializeArgs, value.Value]{
	Name: "slsutil.deserialize", Doc: "Return the data that a text holds.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a deserializeArgs) (value.Value, error) {
		f, err := format.Named(a.Format)
		if err != nil {
			return nil, err
		}
		return f.Read(a.Text)
	},
}

type boolstrArgs struct {
	Value bool        `arg:"value,required" doc:"What to test."`
	True  value.Value `arg:"true" default:"\"true\"" doc:"What to return if it is true."`
	False value.Value `arg:"false" default:"\"false\"" doc:"What to return if it is false."`
}

var boolstr = decl.Query[boolstrArgs, value.Value]{
	Name: "slsutil.boolstr", Doc: "Return a truth value in the words of a configuration file.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a boolstrArgs) (value.Value, error) {
		if a.Value {
			return a.True, nil
		}
		return a.False, nil
	},
}
