package filters

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func serializers() []filter {
	return []filter{
		def("yaml", func(c *call) (value.Value, error) { return toYAML(c.subject, c.arg("flow_style")) }, optional("flow_style", true)),
		def("dict_to_sls_yaml_params", slsParams, optional("flow_style", false)),
		def("yaml_encode", yamlEncode),
		def("yaml_dquote", func(c *call) (value.Value, error) { return value.String(yaml.DoubleQuote(c.str(c.subject))), nil }),
		def("yaml_squote", func(c *call) (value.Value, error) { return value.String(yaml.SingleQuote(c.str(c.subject))), nil }),
		def("json", toJSON, optional("sort_keys", true), optional("indent", nil)),
		def("tojson", toHTMLSafeJSON, optional("indent", nil), optional("sort_keys", false), optional("ensure_ascii", true), optional("separators", nil)),
		def("python", toPython),
		def("xml", toXML),
		def("load_yaml", loadYAML),
		def("load_json", func(c *call) (value.Value, error) { return value.ParseJSON(c.str(c.subject)) }),
		def("load_text", func(c *call) (value.Value, error) { return value.String(c.str(c.subject)), nil }),
		def("json_encode_list", encodeStrings), def("json_decode_list", encodeStrings),
		def("json_encode_dict", encodeStrings), def("json_decode_dict", encodeStrings),
	}
}

// YAMLFallback is the yaml.DumpOptions.Fallback for data that came from a
// template. As in Salt, an undefined value is written as NULL.
func YAMLFallback(v value.Value) (value.Value, error) {
	if jinja.IsUndefined(v) {
		return yaml.Unknown{}, nil
	}
	data, err := jinja.Data(v)
	if err == nil && data == v {
		return yaml.Unknown{}, nil
	}
	return data, err
}

func toYAML(v, flowStyle value.Value) (value.Value, error) {
	text, err := yaml.Dump(v, yaml.DumpOptions{Flow: yaml.FlowOf(flowStyle), SortKeys: true, AllowUnicode: true, Fallback: YAMLFallback})
	return jinja.Markup(strings.TrimSpace(text)), err
}

func slsParams(c *call) (value.Value, error) {
	params := value.ListOf()
	for key, v := range c.mapping(c.subject).All() {
		one := value.NewMap()
		one.SetKey(key, v)
		params.Append(one)
	}
	return toYAML(params, c.arg("flow_style"))
}

func yamlEncode(c *call) (value.Value, error) {
	switch c.subject.(type) {
	case value.String, value.Bytes:
		return value.String(yaml.DoubleQuote(c.text(c.subject))), nil
	case *value.List, *value.Tuple, *value.Set, *value.Map:
		return nil, fmt.Errorf("a %s is not a scalar; use the yaml filter", c.subject.Type())
	}
	text, err := toYAML(c.subject, nil)
	return value.String(value.Str(text)), err
}

func (c *call) jsonOptions() value.JSONOptions {
	o := value.JSONOptions{SortKeys: c.flag("sort_keys")}
	if indent := c.arg("indent"); indent != nil {
		o.Indent = new(c.integer(indent))
	}
	return o
}

func toJSON(c *call) (value.Value, error) {
	text, err := value.JSON(c.data(c.subject), c.jsonOptions())
	return jinja.Markup(text), err
}

func toHTMLSafeJSON(c *call) (value.Value, error) {
	o := c.jsonOptions()
	o.EnsureASCII = c.flag("ensure_ascii")
	if c.arg("separators") != nil {
		separators := c.items(c.arg("separators"))
		if len(separators) != 2 {
			return nil, errors.New("separators needs two strings")
		}
		o.ItemSeparator, o.KeySeparator = c.text(separators[0]), c.text(separators[1])
	}
	text, err := value.JSON(c.data(c.subject), o)
	for _, special := range "<>&'" {
		text = strings.ReplaceAll(text, string(special), fmt.Sprintf(`\u%04x`, special))
	}
	return value.String(text), err
}

func toPython(c *call) (value.Value, error) {
	text, err := c.thread.Filter("pprint", c.subject, value.Args{})
	return jinja.Markup(value.Str(text)), err
}

func loadYAML(c *call) (value.Value, error) {
	text := c.str(c.subject)
	v, err := yaml.Load(text)
	if err != nil || !strings.Contains(text, "!!") {
		return v, err
	}
	return mapScalars(v, 0, func(v value.Value) value.Value {
		if data, ok := v.(value.Bytes); ok {
			return textIfValid(string(data))
		}
		return v
	}), nil
}

func textIfValid(data string) value.Value {
	if utf8.ValidString(data) {
		return value.String(data)
	}
	return value.Bytes(data)
}

func encodeStrings(c *call) (value.Value, error) {
	return mapScalars(c.data(c.subject), 0, func(v value.Value) value.Value {
		if text, ok := v.(value.String); ok {
			return value.Bytes(text)
		}
		return v
	}), nil
}

// mapScalars copies v with every key and scalar converted, and every tuple as a list.
func mapScalars(v value.Value, depth int, convert func(value.Value) value.Value) value.Value {
	if depth > value.MaxDepth {
		return v
	}
	switch v := v.(type) {
	case *value.Map:
		m := value.NewMap()
		for key, item := range v.All() {
			m.SetKey(convert(key), mapScalars(item, depth+1, convert))
		}
		return m
	case *value.List, *value.Tuple:
		items, _ := value.Items(v)
		return mapItems(items, func(item value.Value) value.Value { return mapScalars(item, depth+1, convert) })
	}
	return convert(v)
}

func mapItems[T any](items []T, convert func(T) value.Value) *value.List {
	list := &value.List{Items: make([]value.Value, len(items))}
	for i, item := range items {
		list.Items[i] = convert(item)
	}
	return list
}
