package source

import (
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/pyre"
)

// Patterns are an include_pat or exclude_pat argument: globs, or regular expressions after "E@".
type Patterns []string

// Match reports whether any of the patterns matches path.
func (p Patterns) Match(path string) (bool, error) {
	for _, pattern := range p {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			if glob.Match(pattern, path) {
				return true, nil
			}
			continue
		}
		compiled, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if match, err := compiled.Search(path); match != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// Selected reports whether path is included, as all paths are without patterns, and not excluded.
func Selected(path string, include, exclude Patterns) (bool, error) {
	if included, err := include.Match(path); len(include) > 0 && !included {
		return false, err
	}
	excluded, err := exclude.Match(path)
	return !excluded && err == nil, err
}
