package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

var errNotSections = errors.New("the configparser format needs a mapping of sections, each a mapping")

// writeINI writes as Python's configparser does, which lowers the case of keys.
func writeINI(data value.Value, options *value.Map) (string, error) {
	for name, v := range options.Fields() {
		return "", unsupported("configparser", name, v)
	}
	sections, ok := data.(*value.Map)
	if !ok {
		return "", errNotSections
	}
	var text strings.Builder
	for name := range sections.Fields() {
		if sections.Map(name) == nil {
			return "", errNotSections
		}
		fmt.Fprintf(&text, "[%s]\n", name)
		for key, v := range sections.Map(name).Fields() {
			fmt.Fprintf(&text, "%s = %s\n", strings.ToLower(key), strings.ReplaceAll(value.Str(v), "\n", "\n\t"))
		}
		text.WriteString("\n")
	}
	return text.String(), nil
}

func readINI(text string) (value.Value, error) {
	sections := value.NewMap()
	var section *value.Map
	var key string
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		body := strings.TrimSpace(line)
		switch separator := strings.IndexAny(body, "=:"); {
		case body == "" || body[0] == '#' || body[0] == ';':
		case key != "" && line[0] != body[0]:
			section.Set(key, value.String(section.Text(key)+"\n"+body))
		case body[0] == '[' && strings.HasSuffix(body, "]") && !sections.Has(body[1:len(body)-1]):
			section, key = value.NewMap(), ""
			sections.Set(body[1:len(body)-1], section)
		case section != nil && separator > 0:
			key = strings.ToLower(strings.TrimSpace(body[:separator]))
			section.Set(key, value.String(strings.TrimSpace(body[separator+1:])))
		default:
			return nil, fmt.Errorf("line %d is neither a new [section] nor a key = value in one", i+1)
		}
	}
	return sections, nil
}
