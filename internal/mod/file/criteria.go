package file

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

// criteria are the arguments by which file.find chooses.
type criteria struct {
	Name   string `arg:"name" doc:"A shell pattern for the name."`
	IName  string `arg:"iname" doc:"The same, without regard to case."`
	Regex  string `arg:"regex" doc:"A regular expression for the start of the name or path."`
	IRegex string `arg:"iregex" doc:"The same, without regard to case."`
	Type   string `arg:"type" doc:"Letters for the types of file: a, b, c, d, f, l, p, s."`
	User   string `arg:"user,alias=owner" doc:"The owners, separated by commas."`
	Group  string `arg:"group" doc:"The groups, separated by commas."`
	Size   string `arg:"size" doc:"A size such as 10m; at least that with +, at most with -."`
	MTime  string `arg:"mtime" doc:"The least age, such as 1w2d; with -, the greatest."`
	Grep   string `arg:"grep" doc:"A regular expression that a line of the file matches."`
}

type criterion func(match) bool

// tests returns the criteria that were given, the cheapest first.
func (c criteria) tests(h host.Reader) (tests []criterion, _ error) {
	for _, kind := range []struct {
		given string
		build func(string) (criterion, error)
	}{
		{c.Name, func(pattern string) (criterion, error) { return byName(pattern, strings.Clone), nil }},
		{c.IName, func(pattern string) (criterion, error) { return byName(pattern, strings.ToLower), nil }},
		{c.Regex, func(pattern string) (criterion, error) { return byRegexp(pattern, 0) }},
		{c.IRegex, func(pattern string) (criterion, error) { return byRegexp(pattern, pyre.IgnoreCase) }},
		{c.Type, byType},
		{c.User, func(names string) (criterion, error) { return byOwner(h, names, true) }},
		{c.Group, func(names string) (criterion, error) { return byOwner(h, names, false) }},
		{c.Size, bySize},
		{c.MTime, byAge},
		{c.Grep, func(pattern string) (criterion, error) { return byContent(h, pattern) }},
	} {
		if kind.given != "" {
			test, err := kind.build(kind.given)
			if err != nil {
				return nil, err
			}
			tests = append(tests, test)
		}
	}
	return tests, nil
}

func byName(pattern string, fold func(string) string) criterion {
	pattern = fold(strings.ReplaceAll(pattern, "[^", "[!"))
	return func(m match) bool { return matchesBraces(pattern, fold(filepath.Base(m.path))) }
}

// matchesBraces is glob.Match with {a,b} for alternatives.
func matchesBraces(pattern, name string) bool {
	before, rest, _ := strings.Cut(pattern, "{")
	choices, after, found := strings.Cut(rest, "}")
	if !found {
		return glob.Match(pattern, name)
	}
	return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return matchesBraces(before+choice+after, name) })
}

func byRegexp(pattern string, flags pyre.Flags) (criterion, error) {
	compiled, err := pyre.Compile(pattern, flags)
	return func(m match) bool {
		name, _ := compiled.Match(filepath.Base(m.path))
		path, _ := compiled.Match(m.path)
		return name != nil || path != nil && strings.Contains(pattern, "/")
	}, err
}

func byType(letters string) (criterion, error) {
	if strings.Trim(letters, "abcdflps, ") != "" {
		return nil, fmt.Errorf("the type is '%s', but must be letters of abcdflps", letters)
	}
	return func(m match) bool { return hasType(m.entry, letters) || hasType(entry{Info: m.leadsTo}, letters) }, nil
}

func byOwner(h host.Reader, names string, users bool) (criterion, error) {
	var owners []perms
	for _, name := range words(names) {
		var given value.Value = value.String(name)
		if id, err := strconv.Atoi(name); err == nil {
			given = value.Int(id)
		}
		owner := ownerArgs{Group: given}
		if users {
			owner = ownerArgs{User: given}
		}
		p := owner.perms(h, mode{})
		if err := p.check(); err != nil {
			return nil, err
		}
		owners = append(owners, p)
	}
	return func(m match) bool {
		return slices.ContainsFunc(owners, func(p perms) bool { return p.drift(m.leadsTo).Len() == 0 })
	}, nil
}

func bySize(text string) (criterion, error) {
	var size byteSize
	err := size.Parse(value.String(strings.TrimLeft(text, "+-")))
	return func(m match) bool {
		switch text[0] {
		case '+':
			return m.leadsTo.Size >= size.bytes
		case '-':
			return m.leadsTo.Size <= size.bytes
		}
		return m.leadsTo.Size >= size.bytes && m.leadsTo.Size < size.bytes+size.unit
	}, err
}

// byAge reads an interval such as "1w 2d". A number without a unit counts days.
func byAge(text string) (criterion, error) {
	units := map[string]time.Duration{"w": 7 * day, "d": day, "": day, "h": time.Hour, "m": time.Minute, "s": time.Second}
	limit := time.Now()
	for rest := strings.ReplaceAll(strings.TrimLeft(strings.ToLower(text), "+-"), " ", ""); rest != ""; {
		after := strings.TrimLeft(rest, "0123456789.")
		count, err := strconv.ParseFloat(rest[:len(rest)-len(after)], 64)
		unit := after[:min(1, len(after))]
		if err != nil || units[unit] == 0 {
			return nil, fmt.Errorf("'%s' is not an interval such as 1w2d or -30m", text)
		}
		limit, rest = limit.Add(-time.Duration(count*float64(units[unit]))), after[len(unit):]
	}
	return func(m match) bool { return m.leadsTo.Modified.After(limit) == (text[0] == '-') }, nil
}

func byContent(h host.Reader, pattern string) (criterion, error) {
	compiled, err := pyre.Compile(pattern, 0)
	return func(m match) bool {
		found, _ := anyLineMatches(h, m.path, compiled, "")
		return found
	}, err
}
