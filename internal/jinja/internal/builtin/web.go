package builtin

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

func toJSON(c *py.Call) value.Value {
	options := value.JSONOptions{SortKeys: true, EnsureASCII: true, Fallback: plainForJSON}
	if c.Args[0] != nil {
		options.Indent = new(c.Int(0))
	}
	c.Weigh(py.Defined(c.Self))
	text, err := value.JSON(c.Self, options)
	if err != nil {
		py.Throw(err)
	}
	for _, pair := range [...][2]string{{"<", `\u003c`}, {">", `\u003e`}, {"&", `\u0026`}, {"'", `\u0027`}} {
		text = c.Replace(text, pair[0], pair[1], -1)
	}
	return py.Markup(text)
}

func plainForJSON(v value.Value) (value.Value, error) {
	if sub, ok := v.(value.Subtype); ok {
		return sub.Plain(), nil
	}
	return nil, fmt.Errorf("Object of type %s is not JSON serializable", v.Type())
}

func urlEncode(c *py.Call) value.Value {
	quote := func(v value.Value) string {
		raw, isBytes := v.(value.Bytes)
		if !isBytes {
			raw = value.Bytes(c.Str(v))
		}
		c.SpendText(3 * len(raw))
		return url.QueryEscape(string(raw))
	}
	pairs := c.Self
	if _, isText := py.AsText(pairs); isText || !py.IsIterable(pairs) {
		return value.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(quote(pairs)))
	}
	if m, ok := pairs.(*value.Map); ok {
		pairs = py.ItemsOf(m)
	}
	var query py.Text
	for i, item := range c.Items(pairs) {
		if i > 0 {
			query.Add("&")
		}
		pair := c.Unpack(item, 2)
		query.Add(quote(pair[0]) + "=" + quote(pair[1]))
	}
	return value.String(query.String())
}

func xmlAttributes(c *py.Call) value.Value {
	var out py.Text
	for key, content := range subjectMap(c).All() {
		if c.Spend(1); content == nil || py.IsUndefined(content) {
			continue
		}
		if strings.ContainsAny(c.MustText(key), " \t\n\v\f\r/>=") {
			py.Raise("invalid character in attribute name: %s", c.Repr(key))
		}
		if out.Len() > 0 || c.Bool(0) {
			out.Add(" ")
		}
		out.Add(string(c.Escape(key) + `="` + c.Escape(content) + `"`))
	}
	return markupIfEscaping(c, out.String())
}

func markupIfEscaping(c *py.Call, html string) value.Value {
	if c.Eval.Autoescape() {
		return py.Markup(html)
	}
	return value.String(html)
}
