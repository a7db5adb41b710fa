// Package format writes and reads the data formats of file.serialize.
package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Format is one of Salt's serializers.
type Format struct {
	// Write returns the text, to which the state adds a newline.
	Write func(data value.Value, options *value.Map) (string, error)
	Read  func(text string) (value.Value, error)
}

// Named finds a format.
func Named(name string) (Format, error) {
	switch name {
	case "yaml":
		return Format{writeYAML, yaml.Load}, nil
	case "json":
		return Format{writeJSON, value.ParseJSON}, nil
	case "python":
		return Format{writePython, func(string) (value.Value, error) { return nil, errors.New("the python format cannot be read") }}, nil
	case "configparser":
		return Format{writeINI, readINI}, nil
	}
	return Format{}, fmt.Errorf("the serializer '%s' is not supported by Brine, which has yaml, json, python and configparser", name)
}

// plain returns a copy in which no mapping insists on its order, and nothing is shared.
func plain(data value.Value, depth int) value.Value {
	if depth > value.MaxDepth {
		return data
	}
	switch data := data.(type) {
	case *value.Map:
		m := value.NewMap()
		for key, v := range data.All() {
			m.SetKey(key, plain(v, depth+1))
		}
		return m
	case *value.List:
		l := value.ListOf()
		for _, v := range data.Items {
			l.Append(plain(v, depth+1))
		}
		return l
	}
	return data
}

func writeYAML(data value.Value, options *value.Map) (string, error) {
	return DumpYAML(plain(data, 0), yaml.DumpOptions{SortKeys: true}, options)
}

// DumpYAML writes data with the user's options over the defaults in o, and without the document's ending.
func DumpYAML(data value.Value, o yaml.DumpOptions, options *value.Map) (string, error) {
	for name, v := range options.Fields() {
		if err := o.Set(name, v); err != nil {
			return "", err
		}
	}
	text, err := yaml.Dump(data, o)
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n..."), err
}

func unsupported(format, option string, v value.Value) error {
	return fmt.Errorf("the %s option %s=%s is not supported", format, option, value.Repr(v))
}

func writeJSON(data value.Value, options *value.Map) (string, error) {
	o := value.JSONOptions{Indent: new(2), ItemSeparator: ",", KeySeparator: ": ", SortKeys: true}
	for name, v := range options.Fields() {
		number, isNumber := v.(value.Int)
		switch pair, _ := value.Items(v); {
		case name == "indent" && v == nil:
			o.Indent = nil
		case name == "indent" && isNumber:
			o.Indent = new(int(number))
		case name == "separators" && len(pair) == 2:
			o.ItemSeparator, o.KeySeparator = value.Str(pair[0]), value.Str(pair[1])
		case name == "sort_keys":
			o.SortKeys = value.Truthy(v)
		case name == "ensure_ascii":
			o.EnsureASCII = value.Truthy(v)
		default:
			return "", unsupported("JSON", name, v)
		}
	}
	return value.JSON(data, o)
}

func writePython(data value.Value, options *value.Map) (string, error) {
	indent := 1
	for name, v := range options.Fields() {
		number, isNumber := v.(value.Int)
		if name != "indent" || !isNumber {
			return "", unsupported("Python", name, v)
		}
		indent = int(number)
	}
	return value.Pretty(plain(data, 0), indent), nil
}
