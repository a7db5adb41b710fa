package filters

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/value"
)

// toXML writes a dict's last key as the root element. Below it, a scalar is an
// attribute, a dict is an element, and a list is one element for each item.
func toXML(c *call) (value.Value, error) {
	document := c.mapping(c.data(c.subject))
	keys := document.Keys()
	if len(keys) == 0 {
		return nil, errors.New("expected a dict whose key names the root element")
	}
	w := xmlWriter{escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.WriteString("<?xml version=\"1.0\" ?>\n")
	root, _ := document.LookupKey(keys[len(keys)-1])
	err := w.element(value.Str(keys[len(keys)-1]), root, "")
	return jinja.Markup(w.String()), err
}

type xmlWriter struct {
	strings.Builder
	escaper *strings.Replacer
}

func (w *xmlWriter) element(name string, content value.Value, indent string) error {
	if _, isList := value.Items(content); isList {
		return fmt.Errorf("the element %s cannot be a list", name)
	}
	if len(indent) > value.MaxDepth || w.Len() > jinja.MaxText {
		return errors.New("the data is too large or too deeply nested")
	}
	w.WriteString(indent + "<" + name)
	if m, ok := content.(*value.Map); ok {
		return w.members(name, m, indent)
	}
	if text := value.Str(content); text != "" {
		w.WriteString(">" + w.escaper.Replace(text) + "</" + name + ">\n")
	} else {
		w.WriteString("/>\n")
	}
	return nil
}

func (w *xmlWriter) members(name string, m *value.Map, indent string) error {
	type child struct {
		name    string
		content value.Value
	}
	var children []child
	for key, v := range m.Fields() {
		if items, isList := value.Items(v); isList {
			for _, item := range items {
				children = append(children, child{key, item})
			}
		} else if _, isMap := v.(*value.Map); isMap {
			children = append(children, child{key, v})
		} else {
			w.WriteString(" " + key + `="` + w.escaper.Replace(value.Str(v)) + `"`)
		}
	}
	if len(children) == 0 {
		w.WriteString("/>\n")
		return nil
	}
	w.WriteString(">\n")
	for _, child := range children {
		if err := w.element(child.name, child.content, indent+" "); err != nil {
			return err
		}
	}
	w.WriteString(indent + "</" + name + ">\n")
	return nil
}
