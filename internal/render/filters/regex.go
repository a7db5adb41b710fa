package filters

import (
	"slices"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

func regexFilters() []filter {
	return []filter{
		def("regex_search", groupsOf((*pyre.Regexp).Search), regexParams()...),
		def("regex_match", groupsOf((*pyre.Regexp).Match), regexParams()...),
		def("regex_replace", regexReplace, slices.Insert(regexParams(), 1, required("val"))...),
		ofText("regex_escape", pyre.Escape),
		def("check_whitelist_blacklist", isPermitted, optional("whitelist", nil), optional("blacklist", nil)),
	}
}

func regexParams() []param {
	return []param{required("rgx"), optional("ignorecase", false), optional("multiline", false)}
}

func matchTest() filter {
	return def("match", func(c *call) (value.Value, error) {
		groups, err := groupsOf((*pyre.Regexp).Match)(c)
		return value.Bool(groups != nil), err
	}, regexParams()...)
}

func (c *call) regex() (*pyre.Regexp, error) {
	var flags pyre.Flags
	if c.flag("ignorecase") {
		flags |= pyre.IgnoreCase
	}
	if c.flag("multiline") {
		flags |= pyre.Multiline
	}
	return pyre.Compile(c.text(c.arg("rgx")), flags)
}

func groupsOf(find func(*pyre.Regexp, string) (*pyre.Match, error)) func(*call) (value.Value, error) {
	return func(c *call) (value.Value, error) {
		re, err := c.regex()
		if err != nil {
			return nil, err
		}
		match, err := find(re, c.text(c.subject))
		if match == nil {
			return nil, err
		}
		return value.TupleOf(match.Groups()...), nil
	}
}

func regexReplace(c *call) (value.Value, error) {
	re, err := c.regex()
	if err != nil {
		return nil, err
	}
	text, _, err := re.Sub(c.text(c.arg("val")), c.text(c.subject), 0)
	return value.String(text), err
}

func isPermitted(c *call) (value.Value, error) {
	listed := func(name string) bool {
		patterns := []value.Value{c.arg(name)}
		if !isText(patterns[0]) {
			patterns = c.items(patterns[0])
		}
		return slices.ContainsFunc(patterns, func(pattern value.Value) bool { return matchesSomehow(c.defined(c.subject), pattern) })
	}
	if c.flag("blacklist") && listed("blacklist") {
		return value.Bool(false), nil
	}
	return value.Bool(!c.flag("whitelist") || listed("whitelist")), nil
}

// matchesSomehow reports whether pattern equals v, or matches all of it as a glob or a regular expression.
func matchesSomehow(v, pattern value.Value) bool {
	return value.Equal(v, pattern) ||
		isText(v) && isText(pattern) && (glob.Match(value.Str(pattern), value.Str(v)) || pyre.Covers(value.Str(pattern), value.Str(v)))
}
