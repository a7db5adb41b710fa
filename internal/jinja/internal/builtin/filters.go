// Package builtin holds Jinja's own filters, tests and globals. Like those of
// package py, its functions raise.
package builtin

import (
	"sync"

	"github.com/brine-cm/brine/internal/jinja/internal/py"
	"github.com/brine-cm/brine/internal/value"
)

// Filters returns the built-in filters. Do not change the table.
var Filters = sync.OnceValue(func() py.Table {
	def, variadic, required, optional := py.Def, py.Variadic, py.Required, py.Optional
	attribute, caseSensitive := optional("attribute", nil), optional("case_sensitive", false)
	fillWith, reverse := optional("fill_with", nil), optional("reverse", false)
	filters := py.Table{
		"attr":    def(attr, required("name")),
		"default": def(fallback, optional("default_value", ""), optional("boolean", false)),

		"abs":            def(abs),
		"filesizeformat": def(fileSize, optional("binary", false)),
		"float":          def(toFloat, optional("default", value.Float(0))),
		"int":            def(toInt, optional("default", 0), optional("base", 10)),
		"round":          def(round, optional("precision", 0), optional("method", "common")),

		"capitalize": def(stringMethod("capitalize")),
		"center":     def(stringMethod("center"), optional("width", 80)),
		"lower":      def(stringMethod("lower")),
		"trim":       def(stringMethod("strip"), optional("chars", nil)),
		"upper":      def(stringMethod("upper")),
		"format":     variadic(format),
		"indent":     def(indent, optional("width", 4), optional("first", false), optional("blank", false)),
		"pprint":     def(prettyPrint),
		"replace":    def(replace, required("old"), required("new"), optional("count", nil)),
		"string":     def(func(c *py.Call) value.Value { return c.SoftStr(c.Self) }),
		"title":      def(title),
		"truncate":   def(truncate, optional("length", 255), optional("killwords", false), optional("end", "..."), optional("leeway", nil)),
		"wordcount":  def(wordCount),
		"wordwrap": def(wordWrap, optional("width", 79), optional("break_long_words", true),
			optional("wrapstring", nil), optional("break_on_hyphens", true)),

		"escape":      def(func(c *py.Call) value.Value { return c.Escape(c.Self) }),
		"forceescape": def(func(c *py.Call) value.Value { return py.Markup(c.EscapeText(c.Str(c.Self))) }),
		"safe":        def(func(c *py.Call) value.Value { return py.Markup(c.Str(c.Self)) }),
		"striptags":   def(func(c *py.Call) value.Value { return c.Method(py.Markup(c.Str(c.Self)), "striptags") }),
		"tojson":      def(toJSON, optional("indent", nil)),
		"urlencode":   def(urlEncode),
		"urlize": def(urlize, optional("trim_url_limit", nil), optional("nofollow", false),
			optional("target", nil), optional("rel", nil), optional("extra_schemes", nil)),
		"xmlattr": def(xmlAttributes, optional("autospace", true)),

		"dictsort": def(dictSort, caseSensitive, optional("by", "key"), reverse),
		"first":    def(first),
		"groupby":  def(groupBy, required("attribute"), optional("default", nil), caseSensitive),
		"join":     def(join, optional("d", ""), attribute),
		"last":     def(last),
		"length":   def(func(c *py.Call) value.Value { return value.Int(c.Len(c.Self)) }),
		"list":     def(toList),
		"max":      def(extreme(">"), caseSensitive, attribute),
		"min":      def(extreme("<"), caseSensitive, attribute),
		"random":   def(random),
		"reverse":  def(reversed),
		"sort":     def(sorted, reverse, caseSensitive, attribute),
		"sum":      def(sum, attribute, optional("start", 0)),

		"batch":      def(lazy(batch), required("linecount"), fillWith),
		"items":      def(lazy(items)),
		"map":        variadic(lazy(mapped)),
		"reject":     variadic(lazy(selection{}.start)),
		"rejectattr": variadic(lazy(selection{byAttribute: true}.start)),
		"select":     variadic(lazy(selection{keep: true}.start)),
		"selectattr": variadic(lazy(selection{keep: true, byAttribute: true}.start)),
		"slice":      def(lazy(columns), required("slices"), fillWith),
		"unique":     def(lazy(unique), caseSensitive, attribute),
	}
	filters["d"], filters["e"], filters["count"] = filters["default"], filters["escape"], filters["length"]
	return filters
})

func fallback(c *py.Call) value.Value {
	if py.IsUndefined(c.Self) || c.Bool(1) && !py.Truth(c.Self) {
		return c.Args[0]
	}
	return c.Self
}

func attr(c *py.Call) value.Value {
	if found, ok := c.OwnAttr(c.Self, c.Text(0)); ok {
		return found
	}
	return c.Missing("'" + value.TypeOf(c.Self) + " object' has no attribute '" + c.Text(0) + "'")
}

// subject returns the text of a filter's subject, which must be a string.
func subject(c *py.Call) string {
	c.SpendOn(c.Self)
	return c.MustText(c.Self)
}

func subjectMap(c *py.Call) *value.Map {
	m, ok := c.Self.(*value.Map)
	if !ok {
		py.Raise("%s needs a mapping, not %s", c.Name, value.TypeOf(py.Defined(c.Self)))
	}
	return m
}
