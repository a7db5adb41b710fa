package slsutil

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

type serializeArgs struct {
	Format  string      `arg:"serializer,required" doc:"The format: yaml or json."`
	Data    value.Value `arg:"obj,required" doc:"What to write."`
	Options *value.Map  `arg:"**" doc:"The format's options, such as indent or default_flow_style."`
}

var serialize = decl.Query[serializeArgs, string]{
	Name: "slsutil.serialize", Doc: "Return data as text in a format.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a serializeArgs) (string, error) {
		switch a.Format {
		case "yaml":
			return toYAML(a.Data, a.Options)
		case "json":
			return toJSON(a.Data, a.Options)
		}
		return "", unsupportedFormat(a.Format)
	},
}

func unsupportedFormat(name string) error {
	return fmt.Errorf("the serializer '%s' is not supported by Brine, which has yaml and json", name)
}

func toYAML(data value.Value, given *value.Map) (string, error) {
	options := yaml.DumpOptions{Flow: yaml.FlowLeaves, SortKeys: true}
	for name, v := range given.Fields() {
		if err := options.Set(name, v); err != nil {
			return "", err
		}
	}
	text, err := yaml.Dump(data, options)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

type jsonOptions struct {
	Indent      decl.Opt[int] `arg:"indent"`
	Separators  []string      `arg:"separators"`
	SortKeys    bool          `arg:"sort_keys"`
	EnsureASCII bool          `arg:"ensure_ascii"`
}

func toJSON(data value.Value, given *value.Map) (string, error) {
	o, err := decl.Bind[jsonOptions](value.Args{Named: given})
	if err != nil {
		return "", err
	}
	options := value.JSONOptions{SortKeys: o.SortKeys, EnsureASCII: o.EnsureASCII}
	if o.Indent.Set {
		options.Indent = &o.Indent.Value
	}
	if len(o.Separators) == 2 {
		options.ItemSeparator, options.KeySeparator = o.Separators[0], o.Separators[1]
	} else if o.Separators != nil {
		return "", errors.New("separators must be a pair")
	}
	return value.JSON(data, options)
}

type deserializeArgs struct {
	Format string `arg:"serializer,required" doc:"The format: yaml or json."`
	Text   string `arg:"stream_or_string,required" doc:"What to read."`
}

var deserialize = decl.Query[deserializeArgs, value.Value]{
	Name: "slsutil.deserialize", Doc: "Return the data that a text holds.", Traits: decl.Traits{Tracked: true},
	Run: func(_ context.Context, _ decl.Reader, a deserializeArgs) (value.Value, error) {
		switch a.Format {
		case "yaml":
			return yaml.Load(a.Text)
		case "json":
			return value.ParseJSON(a.Text)
		}
		return nil, unsupportedFormat(a.Format)
	},
}
